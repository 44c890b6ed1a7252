-- SurveyHealth reads a row for each firmware image, and PostgreSQL's own counters.
-- name: SurveyHealth :one
SELECT (SELECT count(*) FROM (SELECT r.stopped FROM rollouts r ORDER BY r.id) images WHERE images.stopped) AS rollouts_stopped,
       coalesce(d.tup_returned, 0)::bigint AS rows_read,
       coalesce(d.tup_inserted + d.tup_updated + d.tup_deleted, 0)::bigint AS rows_written
FROM pg_catalog.pg_stat_database d WHERE d.datname = current_database();

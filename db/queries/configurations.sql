-- name: ConfigurationResults :many
SELECT id, findings, revision FROM configurations WHERE id = ANY (@ids::bigint[]);

-- name: ConfigurationMoveAdd :exec
INSERT INTO configuration_moves (moves) VALUES (@moves);

-- name: ConfigurationMoveTake :many
DELETE FROM configuration_moves RETURNING moves;

-- name: ConfigurationsHeld :many
SELECT cohort FROM configurations WHERE held_since IS NOT NULL ORDER BY held_since;

-- ConfigurationsBeside returns all of the given cohorts, and of the cohorts that the given configurations are in.
-- name: ConfigurationsBeside :many
SELECT * FROM configurations g WHERE g.cohort = ANY (@cohorts::bigint[] || ARRAY(
    SELECT c.cohort FROM configurations c WHERE c.id = ANY (@ids::bigint[])));

-- name: ConfigurationPut :exec
INSERT INTO configurations (id, cohort, profile, members, findings, revision, common, held_since)
SELECT unnest(@ids::bigint[]), unnest(@cohorts::bigint[]), unnest(@profiles::json[]), unnest(@members::json[]),
       unnest(@findings::json[]), unnest(@revisions::bigint[]), unnest(@commons::boolean[]),
       nullif(unnest(@held_sinces::timestamptz[]), '0001-01-01 00:00:00+00')
ON CONFLICT (id) DO UPDATE SET members = excluded.members, findings = excluded.findings, revision = excluded.revision,
    common = excluded.common, held_since = excluded.held_since;

-- name: ConfigurationDrop :exec
DELETE FROM configurations WHERE id = ANY (@ids::bigint[]);

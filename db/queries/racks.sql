-- name: RackPut :exec
INSERT INTO racks (id, entry) SELECT unnest(@ids::text[]), unnest(@entries::jsonb[])
ON CONFLICT (id) DO UPDATE SET entry = excluded.entry;

-- name: RackKeepOnly :exec
DELETE FROM racks WHERE id <> ALL (@ids::text[]);

-- SurveyPendingRacks digests the racks that have a row with no MAC.
-- name: SurveyPendingRacks :one
SELECT md5(coalesce(string_agg(DISTINCT p.rack, E'\n'), ''))::text FROM expected_pending p WHERE p.rack <> '';

-- RackPage counts the expected members of each rack, whether or not the rack has an entry of its own.
-- without_mac counts the rows that are not entries yet, since their MAC is not known.
-- name: RackPage :many
SELECT page.id::text AS id, (SELECT r.entry FROM racks r WHERE r.id = page.id)::jsonb AS entry,
       members.expected, members.created, members.ready,
       (SELECT count(*) FROM expected_pending w WHERE w.rack = page.id AND w.rack <> '') AS without_mac
FROM ((SELECT r.id FROM racks r WHERE r.id > @after::text ORDER BY r.id LIMIT @n)
      UNION (SELECT DISTINCT x.rack FROM expected x WHERE x.rack > @after::text AND x.rack <> '' ORDER BY x.rack LIMIT @n)
      UNION (SELECT DISTINCT p.rack FROM expected_pending p WHERE p.rack > @after::text AND p.rack <> '' ORDER BY p.rack LIMIT @n)
      ORDER BY id LIMIT @n) page,
     LATERAL (SELECT count(*) AS expected, count(m.id) AS created, count(m.ready_at) AS ready
              FROM expected x LEFT JOIN machines m ON m.bmc_mac = x.mac WHERE x.rack = page.id AND x.rack <> '') members
ORDER BY page.id;

-- name: InspectionsOf :many
SELECT mac, inspection, last_seen FROM inspections WHERE mac = ANY (@macs::macaddr[]);

-- InspectionPut takes each machine's serials as one text, with a line for each.
-- name: InspectionPut :exec
INSERT INTO inspections (mac, inspection, last_seen, serials)
SELECT n.mac, n.inspection, n.last_seen, string_to_array(n.serials, E'\n')
FROM (SELECT unnest(@macs::macaddr[]) AS mac, unnest(@inspections::json[]) AS inspection,
             unnest(@last_seens::json[]) AS last_seen, unnest(@serials::text[]) AS serials) n
ON CONFLICT (mac) DO UPDATE SET inspection = excluded.inspection, last_seen = excluded.last_seen, serials = excluded.serials;

-- InspectionFindPart returns the machines that have a part with this serial, in its normal form.
-- name: InspectionFindPart :many
SELECT found::macaddr AS mac FROM machines_with_part(@serial::text) found ORDER BY 1 LIMIT 20;

-- InspectionWork says for how long the oldest backlog row and the oldest held result have waited, or -1 where
-- there is none, and whether there are moves to fold.
-- name: InspectionWork :one
SELECT coalesce((SELECT greatest(extract(epoch FROM now() - at), 0) FROM inspection_backlog ORDER BY id LIMIT 1), -1)::float8 AS backlog_seconds,
       coalesce((SELECT greatest(extract(epoch FROM now() - held_since), 0) FROM configurations
                 WHERE held_since IS NOT NULL ORDER BY held_since LIMIT 1), -1)::float8 AS held_seconds,
       EXISTS (SELECT FROM configuration_moves) AS moved;

-- InspectionBacklogTake takes the oldest rows, until they hold n machines.
-- name: InspectionBacklogTake :many
DELETE FROM inspection_backlog WHERE id = ANY (ARRAY(
    SELECT w.id FROM (
        SELECT front.id, sum(front.size) OVER (ORDER BY front.id) - front.size AS before
        FROM (SELECT b.id, cardinality(b.macs) AS size FROM inspection_backlog b ORDER BY b.id LIMIT @n::bigint) front) w
    WHERE w.before < @n::bigint))
RETURNING macs;

-- InspectionsDue counts, up to n, the due rows that the inspector could take now.
-- name: InspectionsDue :one
SELECT count(*) FROM (
    (SELECT 1 FROM due t WHERE t.phase = 'inspection' AND t.cause <> 'event' AND t.at <= now()
       AND NOT EXISTS (SELECT FROM claims c WHERE c.mac = t.mac OFFSET 0) ORDER BY t.at LIMIT @n)
    UNION ALL
    (SELECT 1 FROM due e WHERE e.phase = 'inspection' AND e.cause = 'event' ORDER BY e.at LIMIT @n)) d;

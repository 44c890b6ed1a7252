-- name: OccupiedAdd :exec
INSERT INTO occupied_addresses (ip, segment, checked_at) SELECT unnest(@ips::inet[]), @segment, now()
ON CONFLICT (ip) DO NOTHING;

-- OccupiedClaim returns addresses whose next check is due, and keeps other replicas from repeating it.
-- name: OccupiedClaim :many
UPDATE occupied_addresses u SET checked_at = now() WHERE u.ip = ANY (ARRAY(
    SELECT o.ip FROM occupied_addresses o
    WHERE o.segment = @segment AND o.checked_at <= now() - make_interval(secs => @seconds::float8)
    ORDER BY o.checked_at LIMIT @n FOR UPDATE SKIP LOCKED))
RETURNING u.ip;

-- name: OccupiedCountSilences :many
UPDATE occupied_addresses SET silences = CASE WHEN ip = ANY (@answered::inet[]) THEN 0 ELSE silences + 1 END
WHERE ip = ANY (@ips::inet[]) RETURNING ip, silences;

-- name: OccupiedDrop :many
DELETE FROM occupied_addresses WHERE ip = ANY (@ips::inet[]) RETURNING ip;

-- name: OccupiedClear :exec
DELETE FROM occupied_addresses WHERE segment = @segment OR ip <<= @prefix::cidr;

-- SurveyOccupied counts each segment's occupied addresses, and gives the lowest n.
-- name: SurveyOccupied :many
SELECT segment, count(*) AS total, ((array_agg(ip ORDER BY ip))[1:sqlc.arg(n)::integer])::inet[] AS lowest
FROM occupied_addresses GROUP BY segment ORDER BY segment;

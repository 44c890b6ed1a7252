-- name: AdoptionAttempts :many
SELECT n, last_at FROM adoption_attempts WHERE ip = @ip;

-- name: AdoptionAttemptPut :exec
INSERT INTO adoption_attempts (ip, n, last_at) VALUES (@ip, @n, @last_at)
ON CONFLICT (ip) DO UPDATE SET n = excluded.n, last_at = excluded.last_at;

-- name: AdoptionAttemptTakeBack :exec
UPDATE adoption_attempts SET n = greatest(n - 1, 0) WHERE ip = @ip;

-- name: AdoptionAttemptDrop :exec
DELETE FROM adoption_attempts WHERE ip = @ip;

-- name: LoginsAndAdoptions :many
-- A BMC's login state, and in a row with no state, the logins that adoptions have lost at its address.
SELECT l.mac, l.state, 0::integer AS failures, 'epoch'::timestamptz AS last_at
FROM logins l WHERE l.mac = ANY (@macs::macaddr[])
UNION ALL
SELECT coalesce((SELECT a.mac FROM addresses a WHERE a.ip = t.ip), '00:00:00:00:00:00'), NULL, t.n, t.last_at
FROM adoption_attempts t WHERE t.ip = ANY (@ips::inet[]) AND t.n > 0;

-- name: LoginPut :exec
INSERT INTO logins (mac, state) SELECT unnest(@macs::macaddr[]), unnest(@states::json[])
ON CONFLICT (mac) DO UPDATE SET state = excluded.state;

-- name: LoginDrop :exec
DELETE FROM logins WHERE mac = ANY (@macs::macaddr[]);

-- LoginLose adds a try of the known login that got no verdict, as credentials.Attempt is stored.
-- name: LoginLose :exec
UPDATE logins SET state = jsonb_set(state::jsonb, '{attempts}', coalesce(state::jsonb -> 'attempts', '[]')
    || jsonb_build_object('id', state #>> '{known,id}', 'at', now(), 'lost', true))::json
WHERE mac = @mac AND state -> 'known' IS NOT NULL;

-- name: AdoptionAttempts :many
SELECT n, last_at FROM adoption_attempts WHERE ip = @ip;

-- name: AdoptionAttemptPut :exec
INSERT INTO adoption_attempts (ip, n, last_at) VALUES (@ip, @n, @last_at)
ON CONFLICT (ip) DO UPDATE SET n = excluded.n, last_at = excluded.last_at;

-- name: AdoptionAttemptTakeBack :exec
UPDATE adoption_attempts SET n = greatest(n - 1, 0) WHERE ip = @ip;

-- name: AdoptionAttemptDrop :exec
DELETE FROM adoption_attempts WHERE ip = @ip;

-- LoginsAndAdoptions returns each BMC's login state. A further row, with no state, counts the logins
-- by `expected adopt` that failed at the BMC's address.
-- name: LoginsAndAdoptions :many
SELECT l.mac, l.state, 0::integer AS failures, 'epoch'::timestamptz AS last_at
FROM logins l WHERE l.mac = ANY (@macs::macaddr[])
UNION ALL
SELECT coalesce((SELECT a.mac FROM addresses a WHERE a.ip = t.ip), '00:00:00:00:00:00'), NULL, t.n, t.last_at
FROM adoption_attempts t WHERE t.ip = ANY (@ips::inet[]) AND t.n > 0;

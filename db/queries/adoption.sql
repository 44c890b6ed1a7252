-- name: AdoptionAttempts :many
SELECT n, last_at FROM adoption_attempts WHERE ip = @ip;

-- name: AdoptionAttemptPut :exec
INSERT INTO adoption_attempts (ip, n, last_at) VALUES (@ip, @n, @last_at)
ON CONFLICT (ip) DO UPDATE SET n = excluded.n, last_at = excluded.last_at;

-- name: AdoptionAttemptTakeBack :exec
UPDATE adoption_attempts SET n = greatest(n - 1, 0) WHERE ip = @ip;

-- name: AdoptionAttemptDrop :exec
DELETE FROM adoption_attempts WHERE ip = @ip;

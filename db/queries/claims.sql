-- name: ClaimAdd :exec
INSERT INTO claims (mac, phase, token, expires_at) SELECT unnest(@macs::macaddr[]), @phase, @token, @expires_at;

-- name: ClaimRelease :many
DELETE FROM claims c USING (SELECT unnest(@macs::macaddr[]) AS mac, unnest(@tokens::uuid[]) AS token) r
WHERE c.mac = ANY (@macs::macaddr[]) AND c.mac = r.mac AND c.token = r.token
RETURNING c.mac, c.token;

-- name: ClaimRenew :exec
UPDATE claims SET expires_at = now() + make_interval(secs => @seconds::float8)
WHERE mac = ANY (ARRAY(
    SELECT c.mac FROM claims c
    WHERE c.mac = ANY (@macs::macaddr[]) AND c.token = ANY (@tokens::uuid[]) FOR UPDATE SKIP LOCKED));

-- name: ClaimConfirm :execrows
UPDATE claims SET expires_at = @expires_at WHERE mac = @mac AND token = @token;

-- name: ClaimExpire :many
DELETE FROM claims WHERE mac = ANY (ARRAY(SELECT c.mac FROM claims c WHERE c.expires_at < now() FOR UPDATE SKIP LOCKED))
RETURNING mac, phase;

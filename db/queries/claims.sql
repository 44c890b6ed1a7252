-- name: ClaimAdd :exec
INSERT INTO claims (mac, phase, token, expires_at) SELECT unnest(@macs::macaddr[]), @phase, @token, @expires_at;

-- name: ClaimRelease :many
DELETE FROM claims c WHERE c.mac = ANY (@macs::macaddr[])
  AND coalesce((c.mac, c.token) IN (SELECT unnest(@macs::macaddr[]), unnest(@tokens::uuid[])), false)
RETURNING c.mac, c.token;

-- ClaimRenew returns the claims that still hold. It does not extend a locked claim, which is being released.
-- name: ClaimRenew :many
WITH held AS MATERIALIZED (
    SELECT h.ctid::tid AS place, h.mac, h.token FROM claims h WHERE h.mac = ANY (@macs::macaddr[])
      AND coalesce((h.mac, h.token) IN (SELECT unnest(@macs::macaddr[]), unnest(@tokens::uuid[])), false)
), renewed AS (
    UPDATE claims SET expires_at = now() + make_interval(secs => @seconds::float8)
    WHERE claims.ctid = ANY (ARRAY(
        SELECT c.ctid FROM claims c WHERE c.ctid = ANY (ARRAY(SELECT held.place FROM held)) FOR UPDATE SKIP LOCKED))
)
SELECT held.mac, held.token FROM held;

-- name: ClaimsOf :many
SELECT mac, token, extract(epoch FROM expires_at - clock_timestamp())::float8 AS seconds_left FROM claims WHERE mac = ANY (@macs::macaddr[]);

-- name: ClaimExpire :many
DELETE FROM claims WHERE mac = ANY (ARRAY(SELECT c.mac FROM claims c WHERE c.expires_at < now() FOR UPDATE SKIP LOCKED))
RETURNING mac, phase;

-- FreeSpanLock locks the lowest spans that end at or after a value, and that no other transaction holds.
-- With each it gives the start of the lowest such span, held or not.
-- name: FreeSpanLock :many
SELECT s.first, s.last, s.listed_at,
       (SELECT l.first FROM free_spans l WHERE l.pool = @pool AND l.last >= @start ORDER BY l.last LIMIT 1)::bigint AS lowest
FROM free_spans s WHERE s.pool = @pool AND s.last >= @start ORDER BY s.last LIMIT @n FOR UPDATE OF s SKIP LOCKED;

-- FreeSpanAwait waits for the lowest span that ends at or after a value, and says whether there was one.
-- It may be gone by then, and only a new statement sees the spans that took its place.
-- name: FreeSpanAwait :many
SELECT EXISTS (SELECT FROM free_spans h WHERE h.pool = s.pool AND h.last = s.last FOR UPDATE)
FROM free_spans s WHERE s.pool = @pool AND s.last >= @start ORDER BY s.last LIMIT 1;

-- name: FreeSpanList :many
SELECT first, last, listed_at FROM free_spans WHERE pool = @pool AND last >= @start ORDER BY last LIMIT @n;

-- FreeSpansAround returns the ends of the spans that hold any of the values.
-- name: FreeSpansAround :many
SELECT DISTINCT s.last FROM (SELECT unnest(@vals::bigint[]) AS value) v,
LATERAL (SELECT f.first, f.last FROM free_spans f WHERE f.pool = @pool AND f.last >= v.value ORDER BY f.last LIMIT 1) s
WHERE s.first <= v.value ORDER BY s.last;

-- Given "pool = … AND last = ANY (…)", the planner may read the whole pool and filter it.
-- So the statements below find each span by a subquery, which leaves it no choice.
-- name: FreeSpanLockEach :many
SELECT s.first, s.last, s.listed_at FROM (SELECT unnest(@lasts::bigint[]) AS last) n,
LATERAL (SELECT f.first, f.last, f.listed_at FROM free_spans f WHERE f.pool = @pool AND f.last = n.last FOR UPDATE) s;

-- name: FreeSpanAdvance :exec
UPDATE free_spans u SET first = n.first
FROM (SELECT unnest(@firsts::bigint[]) AS first, unnest(@lasts::bigint[]) AS last) n
WHERE u.ctid = (SELECT f.ctid FROM free_spans f WHERE f.pool = @pool AND f.last = n.last);

-- name: FreeSpanDrop :exec
DELETE FROM free_spans d WHERE d.ctid = ANY (ARRAY(
    SELECT (SELECT f.ctid FROM free_spans f WHERE f.pool = @pool AND f.last = n.last)
    FROM (SELECT unnest(@lasts::bigint[]) AS last) n));

-- FreeSpanAdd allows for a value that is listed twice, as one can be that returns while its pool is reset.
-- name: FreeSpanAdd :exec
INSERT INTO free_spans AS s (pool, first, last, listed_at)
SELECT @pool, unnest(@firsts::bigint[]), unnest(@lasts::bigint[]), unnest(@sinces::timestamptz[])
ON CONFLICT (pool, last) DO UPDATE
SET first = least(s.first, excluded.first), listed_at = greatest(s.listed_at, excluded.listed_at);

-- name: FreeSpanClear :exec
DELETE FROM free_spans WHERE pool = @pool;

-- FreeExists looks from the top, because the spans that are used up lie at the bottom.
-- name: FreeExists :one
SELECT ((SELECT last FROM free_spans WHERE pool = @pool ORDER BY last DESC LIMIT 1) IS NOT NULL)::boolean;

-- name: PoolValuesUsed :many
SELECT value FROM pool_values WHERE pool = @pool ORDER BY value;

-- name: PoolValueAdd :exec
INSERT INTO pool_values (pool, value, machine_id) SELECT @pool, unnest(@vals::bigint[]), unnest(@machine_ids::uuid[]);

-- name: PoolValuesOf :many
SELECT * FROM pool_values WHERE machine_id = ANY (@machine_ids::uuid[]);

-- name: PoolValueDrop :many
DELETE FROM pool_values WHERE machine_id = ANY (@machine_ids::uuid[]) RETURNING pool, value;

-- name: LookupPoolValue :many
SELECT (SELECT m.bmc_mac FROM machines m WHERE m.id = v.machine_id)::macaddr AS bmc_mac
FROM pool_values v WHERE v.pool = ANY (@pools::text[]) AND v.value = @value;

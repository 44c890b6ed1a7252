-- Given "pool = … AND value = ANY (…)", the planner may read the whole pool and filter it.
-- Free values are never updated, so they can be deleted by ctid, which leaves the planner no choice.
-- name: FreeValueTake :many
DELETE FROM free_values d WHERE d.ctid = ANY (ARRAY(
    SELECT f.ctid FROM free_values f WHERE f.pool = @pool ORDER BY f.value LIMIT @n FOR UPDATE SKIP LOCKED))
RETURNING d.value;

-- name: FreeValueAdd :exec
INSERT INTO free_values (pool, value) SELECT @pool, unnest(@vals::bigint[]) ON CONFLICT DO NOTHING;

-- name: FreeValueDrop :exec
DELETE FROM free_values d WHERE d.ctid = ANY (ARRAY(
    SELECT (SELECT f.ctid FROM free_values f WHERE f.pool = @pool AND f.value = v.value)
    FROM (SELECT unnest(@vals::bigint[]) AS value) v));

-- name: FreeValueClear :exec
DELETE FROM free_values WHERE pool = @pool;

-- name: FreeSpanLowest :many
SELECT first, last FROM free_spans WHERE pool = @pool ORDER BY last LIMIT 1 FOR UPDATE;

-- name: FreeSpanExists :one
SELECT EXISTS (SELECT FROM free_spans WHERE pool = @pool);

-- FreeSpanTakeAround removes, for each value, the one span that could hold it.
-- name: FreeSpanTakeAround :many
DELETE FROM free_spans d WHERE d.pool = @pool AND d.last = ANY (ARRAY(
    SELECT (SELECT s.last FROM free_spans s WHERE s.pool = @pool AND s.last >= v.value ORDER BY s.last LIMIT 1)
    FROM (SELECT unnest(@vals::bigint[]) AS value) v))
RETURNING d.first, d.last;

-- name: FreeSpanAdvance :exec
UPDATE free_spans SET first = @first WHERE pool = @pool AND last = @last;

-- name: FreeSpanDrop :exec
DELETE FROM free_spans WHERE pool = @pool AND last = @last;

-- name: FreeSpanAdd :exec
INSERT INTO free_spans (pool, first, last) SELECT @pool, unnest(@firsts::bigint[]), unnest(@lasts::bigint[]);

-- name: FreeSpanClear :exec
DELETE FROM free_spans WHERE pool = @pool;

-- name: FreeExists :one
SELECT (EXISTS (SELECT FROM free_spans s WHERE s.pool = @pool) OR EXISTS (SELECT FROM free_values v WHERE v.pool = @pool))::boolean;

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

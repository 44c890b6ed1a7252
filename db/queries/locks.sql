-- LockAll takes the locks in the order given, and then reads the database's clock.
-- name: LockAll :one
SELECT clock_timestamp()::timestamptz
FROM (SELECT count(pg_advisory_xact_lock(k)) AS n FROM unnest(@keys::bigint[]) k) locks WHERE n >= 0;

-- name: LockTry :one
SELECT pg_try_advisory_xact_lock(@key::bigint)::boolean;

-- AllowPauses is for a transaction that holds no key, and does long work between its statements.
-- name: AllowPauses :exec
SELECT set_config('idle_in_transaction_session_timeout', '1min', true);

-- LockFree takes those of the locks that are free, and returns the others.
-- name: LockFree :one
SELECT clock_timestamp()::timestamptz AS now, busy::bigint[] AS busy
FROM (SELECT array_agg(k) FILTER (WHERE NOT pg_try_advisory_xact_lock(k)) AS busy FROM unnest(@keys::bigint[]) k) locks;

-- LockShares takes up to n more of the free shares of the lock table, and says how many shares there are in all.
-- Locks named by two integers never collide with locks named by a single integer.
-- name: LockShares :one
SELECT ARRAY(
    SELECT s FROM generate_series(1, t.total) s
    WHERE CASE WHEN s = ANY (@held::integer[]) THEN false ELSE pg_try_advisory_xact_lock(1, s) END
    LIMIT @n::integer)::integer[] AS taken, t.total::integer AS total
FROM (SELECT current_setting('max_locks_per_transaction')::integer * current_setting('max_connections')::integer
             / 2 / @size::integer AS total) t;

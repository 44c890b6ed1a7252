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

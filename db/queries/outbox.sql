-- name: OutboxAdd :exec
INSERT INTO outbox (subject, macs, machine_ids, at, wakes) VALUES (@subject, @macs, @machine_ids, @at, @wakes);

-- OutboxTake is undone unless its transaction commits. The lower bound only skips dead rows:
-- the relay also passes 0 every second, which finds late commits.
-- name: OutboxTake :many
DELETE FROM outbox WHERE id = ANY (ARRAY(
    SELECT o.id FROM outbox o WHERE o.id >= @from_id ORDER BY o.id LIMIT @n FOR UPDATE SKIP LOCKED))
RETURNING *;

-- name: OutboxAge :one
SELECT coalesce((SELECT extract(epoch FROM now() - at) FROM outbox ORDER BY id LIMIT 1), 0)::float8;

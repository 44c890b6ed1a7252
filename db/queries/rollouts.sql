-- name: RolloutsOf :many
SELECT * FROM rollouts WHERE id = ANY (@ids::text[]);

-- name: RolloutAll :many
SELECT * FROM rollouts ORDER BY description, id;

-- RolloutLock returns a roll-out, new if need be, and keeps others from writing it until the commit.
-- name: RolloutLock :one
INSERT INTO rollouts (id, description, successes, failures, last_error, stopped) VALUES (@id, @description, 0, 0, '', false)
ON CONFLICT (id) DO UPDATE SET description = excluded.description
RETURNING *;

-- name: RolloutPut :exec
UPDATE rollouts SET successes = @successes, failures = @failures, last_error = @last_error, stopped = @stopped,
    extra = @extra, typical_seconds = @typical_seconds
WHERE id = @id;

-- name: RolloutResume :execrows
UPDATE rollouts SET stopped = false, failures = 0 WHERE id = @id;

-- name: RolloutsOf :many
SELECT * FROM rollouts WHERE id = ANY (@ids::text[]);

-- name: RolloutAll :many
SELECT * FROM rollouts ORDER BY description, id;

-- A success does not restart a roll-out that has stopped: that is the operator's call.
-- name: RolloutSucceed :one
INSERT INTO rollouts AS r (id, description, successes, failures, last_error, stopped) VALUES (@id, @description, 1, 0, '', false)
ON CONFLICT (id) DO UPDATE SET successes = r.successes + 1, failures = CASE WHEN r.stopped THEN r.failures ELSE 0 END
RETURNING *;

-- name: RolloutFail :one
INSERT INTO rollouts AS r (id, description, successes, failures, last_error, stopped)
VALUES (@id, @description, 0, 1, @last_error, @failure_limit::integer <= 1)
ON CONFLICT (id) DO UPDATE SET failures = r.failures + 1, last_error = excluded.last_error,
    stopped = r.stopped OR r.failures + 1 >= @failure_limit::integer
RETURNING *;

-- name: RolloutResume :execrows
UPDATE rollouts SET stopped = false, failures = 0 WHERE id = @id;

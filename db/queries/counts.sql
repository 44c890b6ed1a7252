-- name: CountAll :many
SELECT scope, name, state, reason, sum(n)::bigint AS n
FROM (SELECT * FROM counts UNION ALL SELECT * FROM count_deltas) c
GROUP BY scope, name, state, reason HAVING sum(n) <> 0 ORDER BY scope, name, state, reason;

-- name: CountFold :exec
WITH folded AS (DELETE FROM count_deltas RETURNING *)
INSERT INTO counts AS c (scope, name, state, reason, n)
SELECT scope, name, state, reason, sum(n) FROM folded GROUP BY scope, name, state, reason
ON CONFLICT (scope, name, state, reason) DO UPDATE SET n = c.n + excluded.n;

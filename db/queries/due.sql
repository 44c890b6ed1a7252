-- name: DueAdd :exec
INSERT INTO due (phase, mac, at, cause, failures)
SELECT unnest(@phases::text[]), unnest(@macs::macaddr[]), unnest(@ats::timestamptz[]),
       unnest(@causes::text[]), unnest(@failures::integer[]);

-- DueTake deletes all rows, later timers too, of the keys that are due now. For a stage that talks to BMCs,
-- it leaves out the keys that are claimed.
-- name: DueTake :many
DELETE FROM due d WHERE d.ctid = ANY (ARRAY(
    SELECT unnest(array_agg(r.ctid)) FROM due r WHERE r.phase = @phase AND r.mac = ANY (@macs::macaddr[])
    GROUP BY r.mac
    HAVING min(r.at) <= @now::timestamptz AND NOT (@talks::boolean AND EXISTS (SELECT FROM claims c WHERE c.mac = r.mac OFFSET 0))))
RETURNING d.mac, d.failures;

-- DueDefer turns the rows of claimed keys into timers, since their events have been consumed.
-- name: DueDefer :exec
UPDATE due SET cause = 'timer' WHERE phase = @phase AND mac = ANY (@macs::macaddr[]) AND coalesce(cause = 'event', false);

-- DueSweep returns the keys whose timers have run out, and the keys whose events seem to be lost.
-- name: DueSweep :many
(SELECT t.mac, false AS lost FROM due t
 WHERE t.phase = @phase AND t.cause <> 'event' AND t.at <= now()
   AND NOT (@talks::boolean AND EXISTS (SELECT FROM claims c WHERE c.mac = t.mac OFFSET 0))
 ORDER BY t.at LIMIT @n)
UNION ALL
(SELECT e.mac, true AS lost FROM due e
 WHERE e.phase = @phase AND e.cause = 'event'
   AND e.at <= least(now(), sqlc.narg(horizon)::timestamptz) - make_interval(secs => @grace_seconds::float8)
 ORDER BY e.at LIMIT @n);

-- name: DueFailures :one
SELECT coalesce(max(failures), 0)::integer FROM due WHERE phase = @phase AND mac = @mac;

-- name: DueDrop :exec
DELETE FROM due WHERE phase = @phase AND mac = @mac;

-- Only probes are rechecks. Naming their phase keeps the index scan from the key's other rows.
-- name: DueDropRechecks :exec
DELETE FROM due WHERE ctid = ANY (ARRAY(
    SELECT d.ctid FROM due d WHERE d.mac = ANY (@macs::macaddr[]) AND d.phase = 'exploration'
      AND coalesce(d.cause = 'recheck', false) FOR UPDATE SKIP LOCKED));

-- name: DueOf :many
SELECT phase, min(at)::timestamptz AS at FROM due WHERE mac = @mac GROUP BY phase;

-- name: DueRechecks :many
SELECT mac, at FROM due WHERE mac = ANY (@macs::macaddr[]) AND phase = 'exploration' AND coalesce(cause = 'recheck', false);

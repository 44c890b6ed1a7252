-- The NOT EXISTS spares ProgressEnter a wait on rows that another transaction is changing.
-- name: ProgressEnter :exec
INSERT INTO progress (mac, phase, state, reason, entered_at, since)
SELECT n.mac, n.phase, 'pending', n.reason, @now::timestamptz, @now::timestamptz
FROM (SELECT unnest(@macs::macaddr[]) AS mac, unnest(@phases::text[]) AS phase, unnest(@reasons::text[]) AS reason) n
WHERE NOT EXISTS (SELECT FROM progress p WHERE p.mac = n.mac AND p.phase = n.phase OFFSET 0)
ON CONFLICT DO NOTHING;

-- ProgressSet returns the rows that have just become blocked, done or skipped.
-- A BMC's time in the dhcp phase starts with its first packet, not with the import that announced it.
-- name: ProgressSet :many
WITH changed AS (
INSERT INTO progress AS p (mac, phase, state, reason, detail, entered_at, started_at, left_at, since)
SELECT n.mac, n.phase, n.state, n.reason, n.detail, n.started, n.started,
       CASE WHEN n.state IN ('done', 'skipped') THEN @now::timestamptz END, @now::timestamptz
FROM (SELECT unnest(@macs::macaddr[]) AS mac, unnest(@phases::text[]) AS phase, unnest(@states::text[]) AS state,
             unnest(@reasons::text[]) AS reason, unnest(@details::text[]) AS detail,
             unnest(@starteds::timestamptz[]) AS started) n
ON CONFLICT (mac, phase) DO UPDATE SET
    state = excluded.state, reason = excluded.reason, detail = excluded.detail, left_at = excluded.left_at,
    entered_at = CASE WHEN p.phase = 'dhcp' AND p.started_at IS NULL THEN excluded.entered_at ELSE p.entered_at END,
    started_at = coalesce(p.started_at, excluded.started_at),
    since = CASE WHEN (p.state, p.reason) = (excluded.state, excluded.reason) THEN p.since ELSE excluded.since END
WHERE (p.state, p.reason, p.detail) <> (excluded.state, excluded.reason, excluded.detail) OR p.started_at IS NULL
RETURNING p.*)
SELECT c.mac, c.phase, c.state, c.reason, c.detail,
       date_part('epoch', c.started_at - c.entered_at)::float8 AS wait_seconds,
       date_part('epoch', c.since - c.started_at)::float8 AS work_seconds
FROM changed c WHERE c.since = @now::timestamptz AND c.state <> 'pending';

-- name: ProgressOf :many
SELECT * FROM progress WHERE mac = ANY (@macs::macaddr[]);

-- name: ProgressIn :many
SELECT * FROM progress WHERE mac = ANY (@macs::macaddr[]) AND phase = @phase;

-- name: ProgressPassed :many
SELECT mac FROM progress WHERE mac = ANY (@macs::macaddr[]) AND phase = @phase AND coalesce(state IN ('done', 'skipped'), false);

-- name: ProgressBlockedAmong :many
SELECT mac FROM progress WHERE mac = ANY (@macs::macaddr[]) AND coalesce(state = 'blocked', false);

-- name: ProgressDrop :exec
DELETE FROM progress
WHERE mac = ANY (@macs::macaddr[]) AND phase = ANY (@phases::text[]) AND (state <> 'done' OR @finished_too::boolean);

-- name: ProgressBlocked :many
SELECT mac FROM progress WHERE reason = @reason AND reason <> '' AND phase = @phase;

-- ProgressWithPrefix finds the keys that are blocked, or alerted, with a detail that starts with the prefix.
-- name: ProgressWithPrefix :many
SELECT p.mac FROM progress p
WHERE p.mac = ANY (@macs::macaddr[]) AND p.phase = @phase AND p.reason = @reason AND starts_with(p.detail, @prefix::text)
UNION ALL
SELECT a.mac FROM alerts a WHERE a.mac = ANY (@macs::macaddr[]) AND a.reason = @reason AND starts_with(a.detail, @prefix::text);

-- name: ProgressUnblock :exec
UPDATE progress SET state = 'pending', reason = '', detail = '', since = now()
WHERE mac = ANY (@macs::macaddr[]) AND phase = @phase AND reason = @reason;

-- ProgressTimings reads every row. It is for an operator's question, not for ingestion.
-- name: ProgressTimings :many
SELECT phase, count(*) AS done, min(entered_at)::timestamptz AS first_entered, max(left_at)::timestamptz AS last_left,
       (percentile_cont(ARRAY[0.5, 0.99]) WITHIN GROUP (ORDER BY greatest(0, extract(epoch FROM started_at - entered_at))))::float8[] AS wait,
       (percentile_cont(ARRAY[0.5, 0.99]) WITHIN GROUP (ORDER BY greatest(0, extract(epoch FROM left_at - started_at))))::float8[] AS work
FROM progress WHERE state = 'done' GROUP BY phase;

-- name: SurveyProgressKeys :many
SELECT mac FROM progress WHERE phase = @phase AND (state IN ('pending', 'blocked') OR @finished_too::boolean);

-- name: ProgressFirstBlocked :many
SELECT mac FROM progress WHERE reason = @reason AND reason <> '' ORDER BY mac LIMIT @n;

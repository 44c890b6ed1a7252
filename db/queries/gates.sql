-- name: GateFree :many
SELECT slot FROM gate_slots WHERE gate = @gate AND free_at <= @now AND slot < @size
ORDER BY free_at LIMIT @n FOR UPDATE SKIP LOCKED;

-- GateGrow makes slots only as they are needed, so a very high limit costs nothing.
-- name: GateGrow :many
INSERT INTO gate_slots (gate, slot, free_at)
SELECT @gate::text, s, @now::timestamptz
FROM (SELECT coalesce(max(g.slot) + 1, 0) AS next FROM gate_slots g WHERE g.gate = @gate::text) top,
     generate_series(top.next, least(top.next::bigint + @n::integer, @size::integer)::integer - 1) s
ON CONFLICT DO NOTHING RETURNING slot;

-- name: GateShrink :exec
DELETE FROM gate_slots WHERE gate = @gate AND slot >= @size AND holder IS NULL;

-- name: GateOccupy :exec
UPDATE gate_slots g SET holder = t.holder, free_at = @free_at
FROM (SELECT unnest(@slots::integer[]) AS slot, unnest(@holders::macaddr[]) AS holder) t
WHERE g.gate = @gate AND g.slot = ANY (@slots::integer[]) AND g.slot = t.slot;

-- name: GateHeld :many
SELECT gate, holder FROM gate_slots WHERE holder = ANY (@macs::macaddr[]);

-- name: GateRelease :exec
UPDATE gate_slots SET holder = NULL, free_at = now() WHERE holder = ANY (@macs::macaddr[]);

-- name: GateWait :exec
INSERT INTO gate_waiters (mac, phase, gate, since)
SELECT unnest(@macs::macaddr[]), @phase, @gate, @since
ON CONFLICT (mac, phase) DO UPDATE SET gate = excluded.gate;

-- GateCall takes as many waiters off each line as its gate has free slots.
-- name: GateCall :many
WITH RECURSIVE lines AS (
    SELECT min(w.gate) AS gate FROM gate_waiters w
    UNION ALL
    SELECT (SELECT min(w.gate) FROM gate_waiters w WHERE w.gate > l.gate) FROM lines l WHERE l.gate IS NOT NULL)
DELETE FROM gate_waiters WHERE ctid = ANY (ARRAY(
    SELECT called.id FROM lines l, LATERAL (
        SELECT w.ctid AS id FROM gate_waiters w WHERE w.gate = l.gate ORDER BY w.since
        LIMIT (SELECT count(*) FROM gate_slots s WHERE s.gate = l.gate AND s.free_at <= now())
        FOR UPDATE SKIP LOCKED) called))
RETURNING gate_waiters.mac, gate_waiters.phase;

-- name: GateAnyWaiting :one
SELECT ((SELECT min(gate) FROM gate_waiters) IS NOT NULL)::boolean;

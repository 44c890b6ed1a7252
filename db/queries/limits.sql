-- Site-wide limits. The schema's word for a limit is gate.

-- name: SlotsFree :many
SELECT slot FROM gate_slots WHERE gate = @gate AND free_at <= @now AND slot < @size
ORDER BY free_at LIMIT @n FOR UPDATE SKIP LOCKED;

-- SlotAdd makes slots only as they are needed, so a very high limit costs nothing.
-- name: SlotAdd :many
INSERT INTO gate_slots (gate, slot, free_at)
SELECT @gate::text, s, @now::timestamptz
FROM (SELECT coalesce(max(g.slot) + 1, 0) AS next FROM gate_slots g WHERE g.gate = @gate::text) top,
     generate_series(top.next, least(top.next::bigint + @n::integer, @size::integer)::integer - 1) s
ON CONFLICT DO NOTHING RETURNING slot;

-- name: SlotTake :exec
UPDATE gate_slots g SET holder = t.holder, phase = @phase, free_at = @free_at
FROM (SELECT unnest(@slots::integer[]) AS slot, unnest(@holders::macaddr[]) AS holder) t
WHERE g.gate = @gate AND g.slot = ANY (@slots::integer[]) AND g.slot = t.slot;

-- name: SlotsHeld :many
SELECT gate, holder FROM gate_slots WHERE holder = ANY (@macs::macaddr[]) AND phase = @phase;

-- name: SlotRelease :exec
UPDATE gate_slots SET holder = NULL, free_at = now() WHERE holder = ANY (@macs::macaddr[]);

-- name: WaiterAdd :exec
INSERT INTO gate_waiters (mac, phase, gate, size, since)
SELECT unnest(@macs::macaddr[]), @phase, @gate, @size, @since
ON CONFLICT (mac, phase) DO UPDATE SET gate = excluded.gate, size = excluded.size, called_at = NULL;

-- WaiterCall returns as many waiters from each limit's queue as the limit has room for. The room is the slots
-- that are free or not yet made, less one for each waiter that was woken lately and has not yet run.
-- name: WaiterCall :many
WITH RECURSIVE queues AS (
    (SELECT w.gate, w.size FROM gate_waiters w ORDER BY w.gate, w.since LIMIT 1)
    UNION ALL
    SELECT head.gate, head.size FROM queues l, LATERAL (
        SELECT w.gate, w.size FROM gate_waiters w WHERE w.gate > l.gate ORDER BY w.gate, w.since LIMIT 1) head)
UPDATE gate_waiters SET called_at = now() WHERE ctid = ANY (ARRAY(
    SELECT called.id FROM queues l, LATERAL (
        SELECT w.ctid AS id FROM gate_waiters w WHERE w.gate = l.gate AND w.called_at IS NULL ORDER BY w.since
        LIMIT greatest(0, l.size - (SELECT count(*) FROM gate_slots s WHERE s.gate = l.gate AND s.slot < l.size AND s.free_at > now())
            - (SELECT count(*) FROM (SELECT c.called_at FROM gate_waiters c WHERE c.gate = l.gate ORDER BY c.since LIMIT 2 * l.size::bigint) front
               WHERE front.called_at > now() - interval '30 seconds'))
        FOR UPDATE SKIP LOCKED) called))
RETURNING gate_waiters.mac, gate_waiters.phase;

-- name: WaiterExists :one
SELECT ((SELECT gate FROM gate_waiters ORDER BY gate LIMIT 1) IS NOT NULL)::boolean;

-- name: SlotReleaseIn :exec
UPDATE gate_slots SET holder = NULL, free_at = now() WHERE holder = ANY (@macs::macaddr[]) AND phase = @phase;

-- name: WaiterTakeAll :many
DELETE FROM gate_waiters WHERE ctid = ANY (ARRAY(SELECT w.ctid FROM gate_waiters w WHERE w.gate = @gate FOR UPDATE SKIP LOCKED))
RETURNING mac, phase;

-- name: WaiterDropCalled :exec
DELETE FROM gate_waiters WHERE mac = ANY (@macs::macaddr[]) AND phase = @phase AND called_at IS NOT NULL;

-- name: SlotReleaseOf :exec
UPDATE gate_slots SET holder = NULL, free_at = now() WHERE holder = ANY (@macs::macaddr[]) AND coalesce(gate = ANY (@gates::text[]), false);

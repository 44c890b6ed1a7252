-- Site-wide limits. The schema's word for a limit is gate.

-- The coalesce keeps SlotsFree from the primary key, by which it would read the slots that are taken too.
-- name: SlotsFree :many
SELECT slot FROM gate_slots WHERE gate = @gate AND free_at <= @now AND coalesce(slot < @size::integer, false)
ORDER BY free_at LIMIT @n FOR UPDATE SKIP LOCKED;

-- SlotAdd makes slots only as they are needed, so a very high limit costs nothing.
-- name: SlotAdd :many
INSERT INTO gate_slots (gate, slot, free_at)
SELECT @gate::text, s, @now::timestamptz
FROM (SELECT coalesce(max(g.slot) + 1, 0) AS next FROM gate_slots g WHERE g.gate = @gate::text) top,
     generate_series(top.next, least(top.next::bigint + @n::integer, @size::integer)::integer - 1) s
ON CONFLICT DO NOTHING RETURNING slot;

-- SlotTake only ever updates. As an UPDATE it could be planned to read every slot of the limit.
-- name: SlotTake :exec
INSERT INTO gate_slots (gate, phase, free_at, slot, holder)
SELECT @gate::text, @phase, @free_at::timestamptz, unnest(@slots::integer[]), unnest(@holders::macaddr[])
ON CONFLICT (gate, slot) DO UPDATE SET holder = excluded.holder, phase = excluded.phase, free_at = excluded.free_at;

-- name: SlotsHeld :many
SELECT gate, holder FROM gate_slots WHERE holder = ANY (@macs::macaddr[]) AND phase = @phase;

-- name: SlotRelease :exec
UPDATE gate_slots SET holder = NULL, free_at = now() WHERE holder = ANY (@macs::macaddr[]);

-- name: WaiterAdd :exec
WITH noted AS (INSERT INTO gate_changes (gates, at) VALUES (ARRAY(SELECT DISTINCT unnest(@gates::text[])), now()))
INSERT INTO gate_waiters (mac, phase, gate, size, since)
SELECT unnest(@macs::macaddr[]), unnest(@phases::text[]), unnest(@gates::text[]), unnest(@sizes::integer[]), @since
ON CONFLICT (mac, phase) DO UPDATE SET gate = excluded.gate, size = excluded.size, called_at = NULL;

-- GateChangeNext returns the seconds until a limit is next to be looked at, which are negative if one is overdue.
-- name: GateChangeNext :one
SELECT least(extract(epoch FROM (SELECT c.at FROM gate_changes c ORDER BY c.at LIMIT 1) - now())::float8, @longest::float8)::float8;

-- name: GateChangeTake :many
DELETE FROM gate_changes WHERE ctid = ANY (ARRAY(
    SELECT c.ctid FROM gate_changes c WHERE c.at <= now() ORDER BY c.at LIMIT 100 FOR UPDATE SKIP LOCKED))
RETURNING gates;

-- WaiterCall returns as many waiters from each of the limits' queues as that limit has room for. The room is the slots
-- that are free or not yet made, less one for each waiter that was woken lately and has not yet run. The limit is
-- looked at again when those calls lapse. An image's limit has the places that its roll-out has earned, too.
-- name: WaiterCall :many
WITH queues AS MATERIALIZED (
    SELECT g.gate, head.size + coalesce((SELECT r.extra FROM rollouts r WHERE r.id = substring(g.gate, '^image/(.*)')), 0) AS size
    FROM (SELECT DISTINCT unnest(@gates::text[]) AS gate) g, LATERAL (
        SELECT w.size FROM gate_waiters w WHERE w.gate = g.gate AND coalesce(w.called_at IS NULL, false) ORDER BY w.since LIMIT 1) head),
called AS (
    UPDATE gate_waiters SET called_at = now() WHERE ctid = ANY (ARRAY(
        SELECT front.id FROM queues l, LATERAL (
            SELECT w.ctid AS id FROM gate_waiters w WHERE w.gate = l.gate AND coalesce(w.called_at IS NULL, false) ORDER BY w.since
            LIMIT greatest(0,
                (SELECT count(*) FROM gate_slots s WHERE s.gate = l.gate AND s.free_at <= now() AND coalesce(s.slot < l.size, false))
                + greatest(0, l.size - (SELECT coalesce(max(m.slot) + 1, 0) FROM gate_slots m WHERE m.gate = l.gate))
                - (SELECT count(*) FROM gate_waiters c WHERE c.gate = l.gate AND c.called_at > now() - interval '30 seconds'))
            FOR UPDATE SKIP LOCKED) front))
    RETURNING gate_waiters.mac, gate_waiters.phase, gate_waiters.gate),
lapses AS (
    INSERT INTO gate_changes (gates, at)
    SELECT array_agg(DISTINCT called.gate), now() + interval '30 seconds' FROM called HAVING count(*) > 0)
SELECT called.mac, called.phase FROM called;

-- name: SlotReleaseIn :exec
UPDATE gate_slots SET holder = NULL, free_at = now() WHERE holder = ANY (@macs::macaddr[]) AND phase = @phase;

-- name: WaiterTakeAll :many
DELETE FROM gate_waiters WHERE ctid = ANY (ARRAY(SELECT w.ctid FROM gate_waiters w WHERE w.gate = @gate FOR UPDATE SKIP LOCKED))
RETURNING mac, phase;

-- name: WaiterDropCalled :exec
DELETE FROM gate_waiters WHERE mac = ANY (@macs::macaddr[]) AND phase = @phase AND coalesce(called_at IS NOT NULL, false);

-- name: SlotReleaseOf :exec
UPDATE gate_slots SET holder = NULL, free_at = now() WHERE holder = ANY (@macs::macaddr[]) AND coalesce(gate = ANY (@gates::text[]), false);

-- Firmware in widening waves, and queues that are looked at only when they change.

-- +goose Up
-- extra is how many BMCs may have the image at once, beyond the canaries. typical_seconds is 0 until a flash is timed.
ALTER TABLE rollouts ADD COLUMN extra integer NOT NULL DEFAULT 0, ADD COLUMN typical_seconds float8 NOT NULL DEFAULT 0;

-- An image that is doing well keeps the pace that it had, which was 16 at a time by default.
UPDATE rollouts SET extra = 4 * least(successes, 4) WHERE failures = 0 AND NOT stopped;

-- A row says that from a moment on, some gates may have room for a waiter. Both sides add one: whoever frees
-- a slot, and whoever joins the queue. So of two that cannot see each other, the later has the gate looked at.
-- One row holds all the gates of a statement, which keeps dead rows few.
CREATE TABLE gate_changes (
    gates text[] NOT NULL,
    at    timestamptz NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false,
        autovacuum_analyze_threshold = 500000, autovacuum_vacuum_insert_threshold = 500000);
ALTER TABLE gate_changes REPLICA IDENTITY FULL;
CREATE INDEX gate_changes_at ON gate_changes (at);

CREATE INDEX gate_waiters_called ON gate_waiters (gate, called_at) WHERE called_at IS NOT NULL;

-- +goose StatementBegin
CREATE FUNCTION note_gate_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    CASE TG_TABLE_NAME
    WHEN 'gate_slots' THEN INSERT INTO gate_changes
        SELECT array_agg(DISTINCT gate), free_at FROM new_rows WHERE holder IS NULL GROUP BY free_at;
    WHEN 'gate_waiters' THEN INSERT INTO gate_changes
        SELECT array_agg(DISTINCT gate),
               now() + CASE WHEN gate LIKE 'power/%' THEN interval '2 seconds' ELSE interval '0' END
        FROM old_rows WHERE called_at IS NOT NULL GROUP BY 2;
    WHEN 'rollouts' THEN INSERT INTO gate_changes VALUES (ARRAY['image/' || NEW.id], now());
    END CASE;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER slot_freed AFTER UPDATE ON gate_slots REFERENCING NEW TABLE AS new_rows
EXECUTE FUNCTION note_gate_change();

-- A waiter that was called may no longer want its slot, which then goes to the next. A turn to power on is taken
-- only after a conversation with the BMC, so it is given time: else each turn would call the rack's whole queue.
CREATE TRIGGER waiter_left AFTER DELETE ON gate_waiters REFERENCING OLD TABLE AS old_rows
EXECUTE FUNCTION note_gate_change();

CREATE TRIGGER wave_widened AFTER UPDATE ON rollouts FOR EACH ROW
WHEN (NEW.extra > OLD.extra) EXECUTE FUNCTION note_gate_change();

-- A switch or a shelf in mid-flash now holds the interlock of all of its kind in its rack.
UPDATE gate_slots g SET gate = moved.gate, slot = moved.slot
FROM (SELECT s.gate AS was, 'rack/' || x.kind || '/' || x.rack AS gate,
             row_number() OVER (PARTITION BY x.kind, x.rack ORDER BY x.mac) - 1 AS slot
      FROM gate_slots s JOIN expected x ON x.mac = s.holder
      WHERE s.gate LIKE 'host/%' AND x.kind IN ('switch', 'power_shelf')) moved
WHERE g.gate = moved.was;

-- The queues that exist already.
INSERT INTO gate_changes
SELECT ARRAY[w.gate], now() FROM gate_waiters w
UNION SELECT ARRAY[w.gate], w.called_at + interval '30 seconds' FROM gate_waiters w WHERE w.called_at IS NOT NULL
UNION SELECT ARRAY[s.gate], s.free_at FROM gate_slots s WHERE s.holder IS NULL AND s.free_at > now();

-- A BMC's step lists the images that it has yet to run. They are counted by id, state and description.
-- +goose StatementBegin
CREATE FUNCTION count_images() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_deltas
    SELECT 'images', image ->> 'id', image ->> 'state', image ->> 'description', sum(n)
    FROM (SELECT jsonb_array_elements(NEW.state #> '{state,images}'), 1
          UNION ALL SELECT jsonb_array_elements(OLD.state #> '{state,images}'), -1) d (image, n)
    GROUP BY 2, 3, 4 HAVING sum(n) <> 0;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER count_inserts AFTER INSERT ON steps FOR EACH ROW
WHEN (NEW.state #> '{state,images}' IS NOT NULL) EXECUTE FUNCTION count_images();
CREATE TRIGGER count_deletes AFTER DELETE ON steps FOR EACH ROW
WHEN (OLD.state #> '{state,images}' IS NOT NULL) EXECUTE FUNCTION count_images();
CREATE TRIGGER count_updates AFTER UPDATE ON steps FOR EACH ROW
WHEN (NEW.state #> '{state,images}' IS DISTINCT FROM OLD.state #> '{state,images}') EXECUTE FUNCTION count_images();

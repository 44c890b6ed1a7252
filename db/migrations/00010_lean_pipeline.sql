-- Less work for each BMC.

-- +goose Up
-- Muster's own consumers drop an event that wakes no stage.
ALTER TABLE outbox ADD COLUMN wakes boolean NOT NULL DEFAULT true;

-- With the phase in the index, a stage does not step over the rows that the stages before it have deleted.
DROP INDEX due_key;
CREATE INDEX due_key ON due (mac, phase);

-- Only the creator adds interfaces, and it holds their machine's row. The foreign key looked that row up for each port.
ALTER TABLE interfaces DROP CONSTRAINT interfaces_machine_id_fkey;

-- +goose StatementBegin
CREATE FUNCTION drop_interfaces() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM interfaces WHERE machine_id = ANY (ARRAY(SELECT id FROM old_rows));
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER drop_interfaces AFTER DELETE ON machines REFERENCING OLD TABLE AS old_rows
EXECUTE FUNCTION drop_interfaces();

-- A pool keeps its free values as spans alone, and a lease does no work for the counts.

-- +goose Up
-- A value that returns to its pool gets a new time, so a check from before it was taken does not count.
ALTER TABLE free_spans ADD COLUMN listed_at timestamptz NOT NULL DEFAULT now();
-- A span is updated for each batch that takes from it, and the room keeps those versions out of the index.
ALTER TABLE free_spans SET (fillfactor = 30, vacuum_truncate = false);

INSERT INTO free_spans (pool, first, last)
SELECT pool, min(value), max(value)
FROM (SELECT v.pool, v.value, v.value - row_number() OVER (PARTITION BY v.pool ORDER BY v.value) AS run
      FROM free_values v
      WHERE coalesce((SELECT s.first > v.value FROM free_spans s WHERE s.pool = v.pool AND s.last >= v.value
                      ORDER BY s.last LIMIT 1), true)) numbered
GROUP BY pool, run;
DROP TABLE free_values;

-- Addresses are counted by segment, which changes only when a segment is renamed.
DROP TRIGGER count_updates ON addresses;
-- +goose StatementBegin
CREATE FUNCTION count_renamed_address() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO count_deltas VALUES ('addresses', OLD.segment, '', '', -1), ('addresses', NEW.segment, '', '', 1);
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER count_updates AFTER UPDATE OF segment ON addresses FOR EACH ROW
WHEN (OLD.segment <> NEW.segment) EXECUTE FUNCTION count_renamed_address();

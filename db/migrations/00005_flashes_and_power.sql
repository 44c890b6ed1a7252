-- What keeps a flash from being cut, and a host from being left off.

-- +goose Up
-- Set by an operator's flash-ended, and taken by the next run.
ALTER TABLE steps ADD COLUMN flash_ended boolean NOT NULL DEFAULT false;

-- The system's power as a power action last found or left it; '' while that is not known.
-- It overrides the report's if power_at is later than explored_at.
ALTER TABLE endpoints ADD COLUMN power text NOT NULL DEFAULT '', ADD COLUMN power_at timestamptz;

-- The models that BMCs have reported, so that a table of host_models that matches none can be named.
CREATE TABLE models_seen (
    vendor text NOT NULL,
    model  text NOT NULL,
    PRIMARY KEY (vendor, model)
);

-- Status asks whether changes.labels matches an entry, and must not read them all to find out.
CREATE INDEX expected_labels ON expected USING gin ((entry -> 'labels') jsonb_path_ops) WHERE entry -> 'labels' IS NOT NULL;

-- This is a function for the sake of its setting: a GIN index needs a bitmap scan, which sessions turn off.
-- +goose StatementBegin
CREATE FUNCTION scope_has_entry(labels jsonb, racks text[]) RETURNS boolean LANGUAGE sql STABLE SET enable_bitmapscan = on AS $$
    SELECT EXISTS (
        SELECT FROM expected x
        WHERE x.entry -> 'labels' @> labels AND (cardinality(racks) = 0 OR x.rack = ANY (racks)))
$$;
-- +goose StatementEnd

-- A power cycle that is under way must remember that it has switched its host off.
UPDATE steps s SET state = jsonb_set(s.state, sequence.path || '{switched_off}', 'true')
FROM (VALUES ('{state,flash,activation}'::text[]), ('{state,cycle,power}'), ('{state,power}')) sequence (path)
WHERE (s.phase = 'preingestion' OR s.state -> 'state' ->> 'rebooted' IS NOT NULL)
  AND (s.state #> sequence.path #>> '{actions,0}' IN ('drain', 'power_on')
       OR s.state #> sequence.path #>> '{actions,0}' = 'power_off' AND s.state #> sequence.path ->> 'sends' IS NOT NULL);

-- A DPU that fell silent in mid-flash had given up the claim that it shares with its host.
INSERT INTO gate_slots AS g (gate, slot, holder, phase, free_at)
SELECT DISTINCT ON (claim.mac) 'host/' || claim.mac, 0, s.mac, s.phase, '9999-01-01 00:00:00+00'
FROM steps s
JOIN endpoints e ON e.mac = s.mac AND e.kind = 'dpu'
JOIN serial_index claim ON claim.serial = e.serial AND claim.role = 'claim'
WHERE s.state #>> '{state,flash,late}' = 'true' AND s.state #>> '{state,flash,silent}' IS NOT NULL
ON CONFLICT (gate, slot) DO UPDATE SET holder = excluded.holder, phase = excluded.phase, free_at = excluded.free_at
WHERE g.holder IS NULL;

-- Every BMC is checked against its baseline again, which raises the alerts for what cannot be checked.
INSERT INTO due (phase, mac, at, cause) SELECT p.phase, p.mac, now(), 'timer' FROM progress p WHERE p.phase = 'preingestion';

-- What each machine is made of, and whether it can be signed for.

-- +goose Up
-- Machines that wait for their first inspection. One row holds all that one statement created,
-- so creation pays next to nothing. The inspector turns the rows into due rows once the site is quiet.
CREATE TABLE inspection_backlog (
    id   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    macs macaddr[] NOT NULL,
    at   timestamptz NOT NULL DEFAULT now()
);

-- +goose StatementBegin
CREATE FUNCTION queue_inspections() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO inspection_backlog (macs) SELECT array_agg(bmc_mac) FROM new_rows HAVING count(*) > 0;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER queue_inspections AFTER INSERT ON machines REFERENCING NEW TABLE AS new_rows
EXECUTE FUNCTION queue_inspections();

INSERT INTO inspection_backlog (macs)
SELECT array_agg(m.bmc_mac) FROM (SELECT bmc_mac, row_number() OVER () / 256 AS chunk FROM machines) m GROUP BY m.chunk;

-- The latest reading of each machine's parts.
CREATE TABLE inspections (
    mac        macaddr PRIMARY KEY REFERENCES machines (bmc_mac) ON DELETE CASCADE ON UPDATE CASCADE,
    inspection json NOT NULL,
    -- The parts as they were last seen for certain, where the latest reading may hide some.
    last_seen  json,
    -- The parts' serials, in the form that is compared.
    serials    text[] COLLATE "C" NOT NULL
) WITH (autovacuum_analyze_threshold = 500000, autovacuum_vacuum_insert_threshold = 500000);
CREATE INDEX inspections_serials ON inspections USING gin (serials);

-- This is a function for the sake of its setting: a GIN index needs a bitmap scan, which sessions turn off.
-- +goose StatementBegin
CREATE FUNCTION machines_with_part(wanted text) RETURNS SETOF macaddr LANGUAGE sql STABLE SET enable_bitmapscan = on AS $$
    SELECT i.mac FROM inspections i WHERE i.serials @> ARRAY[wanted]
$$;
-- +goose StatementEnd

-- A machine has no row until the inspector has first looked at it.
CREATE TABLE verdicts (
    mac                macaddr PRIMARY KEY REFERENCES machines (bmc_mac) ON DELETE CASCADE ON UPDATE CASCADE,
    kind               text NOT NULL,
    verdict            text NOT NULL CHECK (verdict IN ('accepted', 'rejected', 'unverified', 'pending')),
    findings           json NOT NULL,
    -- The checks that had nothing to go by, such as sku for an entry that names none.
    unchecked          json NOT NULL,
    -- When the verdict or its findings last changed, and when the stored inspection began.
    judged_at          timestamptz NOT NULL,
    read_at            timestamptz,
    -- What it is counted under, with commas between: see record.TallyMachine.
    tallies            text NOT NULL,
    -- A reading that began before this does not count.
    reread_after       timestamptz,
    -- The inspector's own notes, and what a routine probe needs for its check of health.
    state              json NOT NULL,
    watch              json NOT NULL,
    -- The configurations that it counts in, or 0, and the revision of each that it was judged by.
    rack               text NOT NULL,
    hardware           bigint NOT NULL,
    hardware_revision  bigint NOT NULL,
    placement          bigint NOT NULL,
    placement_revision bigint NOT NULL
) WITH (fillfactor = 80, autovacuum_analyze_threshold = 500000, autovacuum_vacuum_insert_threshold = 500000);
CREATE INDEX verdicts_hardware ON verdicts (hardware, hardware_revision) WHERE hardware <> 0;
CREATE INDEX verdicts_placement ON verdicts (placement, placement_revision) WHERE placement <> 0;
CALL count_rows('verdicts', 'kind', 'verdict', $$unnest(string_to_array(tallies, ','))$$);

-- A cohort is the machines that are compared with one another: like machines, or the machines of a rack.
-- A configuration is those among them that agree in all that is compared. Only the comparison writes here.
CREATE TABLE configurations (
    id         bigint PRIMARY KEY,
    cohort     bigint NOT NULL,
    profile    json NOT NULL,
    -- How many members it has in each rack.
    members    json NOT NULL,
    -- What the comparison found, and a digest of that, which is 0 before the first result.
    findings   json NOT NULL,
    revision   bigint NOT NULL,
    -- Set if it is so common that the machines still to be read cannot make a defect of it.
    common     boolean NOT NULL,
    -- Set while a new result is held back, because like machines are still being read.
    held_since timestamptz
) WITH (fillfactor = 50, autovacuum_analyze_threshold = 500000);
CREATE INDEX configurations_cohort ON configurations (cohort);
CREATE INDEX configurations_held ON configurations (held_since) WHERE held_since IS NOT NULL;

-- The machines that one transaction moved into or out of configurations. They are appended here and
-- folded in the background, so that no writer waits for another.
CREATE TABLE configuration_moves (
    id    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    moves json NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, autovacuum_analyze_threshold = 500000);

-- +goose StatementBegin
CREATE FUNCTION leave_configurations() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO configuration_moves (moves)
    SELECT json_agg(json_build_object('configuration', c.id, 'rack', o.rack, 'n', -1))
    FROM old_rows o, unnest(ARRAY[o.hardware, o.placement]) c (id) WHERE c.id <> 0 HAVING count(*) > 0;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER leave_configurations AFTER DELETE ON verdicts REFERENCING OLD TABLE AS old_rows
EXECUTE FUNCTION leave_configurations();

-- Every machine's verdict as an operator is to see it: pending for as long as work in hand may change it.
CREATE VIEW machine_verdicts AS
SELECT m.bmc_mac AS mac,
       (CASE WHEN v.mac IS NULL
               OR EXISTS (SELECT FROM due d WHERE d.mac = v.mac
                          AND coalesce(d.phase = 'inspection' AND (d.at <= now() OR d.failures > 0), false))
               OR EXISTS (SELECT FROM claims c WHERE c.mac = v.mac AND c.phase = 'inspection')
               OR v.verdict = 'accepted' AND EXISTS (
                   SELECT FROM configurations g WHERE g.id = v.hardware AND NOT g.common
                     AND (coalesce(g.held_since IS NOT NULL, false) OR EXISTS (SELECT FROM configuration_moves)))
             THEN 'pending' ELSE v.verdict END)::text AS verdict,
       coalesce(v.findings, '[]')::json AS findings, coalesce(v.unchecked, '[]')::json AS unchecked,
       v.judged_at, v.read_at
FROM machines m LEFT JOIN verdicts v ON v.mac = m.bmc_mac;

CREATE TABLE skus (
    name text PRIMARY KEY,
    sku  jsonb NOT NULL
);

-- A waiver outlives its machine, which has the same id if it is ingested again.
CREATE TABLE waivers (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    machine_id  uuid NOT NULL,
    -- The finding that it accepts, and that finding's key.
    finding     jsonb NOT NULL,
    finding_key text NOT NULL,
    who         text NOT NULL,
    why         text NOT NULL,
    at          timestamptz NOT NULL,
    -- Set once the finding has gone, so that the waiver does not cover its return.
    ended_at    timestamptz
);
CREATE UNIQUE INDEX waivers_current ON waivers (machine_id, finding_key) WHERE ended_at IS NULL;

-- What the operator expects, what was found, and the machines made from both.

-- +goose Up
CREATE TABLE expected (
    mac      macaddr PRIMARY KEY,
    kind     text NOT NULL,
    serial   text NOT NULL,
    name     text NOT NULL,
    rack     text NOT NULL,
    entry    jsonb NOT NULL,
    username text NOT NULL,
    -- Sealed with the site's key.
    password bytea NOT NULL,
    -- Set by `machines pause`, and kept through imports.
    paused   boolean NOT NULL DEFAULT false
);
CREATE INDEX expected_serial ON expected (serial);
CREATE INDEX expected_name ON expected (name) WHERE name <> '';
CREATE INDEX expected_rack ON expected (rack) WHERE rack <> '';
CALL count_rows('expected', 'kind', $$''$$, $$''$$);

-- The logins that a host's entry gives for its DPUs' BMCs.
CREATE TABLE expected_dpus (
    mac      macaddr PRIMARY KEY,
    -- The entry that gives it.
    host     macaddr NOT NULL,
    username text NOT NULL,
    -- Sealed with the site's key.
    password bytea NOT NULL
);
CREATE INDEX expected_dpus_host ON expected_dpus (host);

CREATE TABLE racks (
    id    text PRIMARY KEY,
    entry jsonb NOT NULL
);

-- What a segment or pool has left is free_values plus free_spans. Spans are cut into
-- values a chunk at a time, so neither size nor fill costs an allocation anything.
CREATE TABLE free_spans (
    pool  text NOT NULL,
    first bigint NOT NULL,
    last  bigint NOT NULL,
    PRIMARY KEY (pool, last)
);

CREATE TABLE free_values (
    pool  text NOT NULL,
    value bigint NOT NULL,
    PRIMARY KEY (pool, value)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, vacuum_truncate = false);

CREATE TABLE endpoints (
    mac                 macaddr PRIMARY KEY,
    -- From the last good report, which a failed probe leaves alone.
    kind                text NOT NULL DEFAULT '',
    serial              text NOT NULL DEFAULT '',
    oob_mac             macaddr,
    -- Documents that are read whole are json, which PostgreSQL stores and returns as it is.
    report              json,
    -- Apart from the report, because only one stage reads it.
    firmware            json,
    digest              bytea,
    -- When the probe behind that report began.
    explored_at         timestamptz,
    -- Failed probes since then.
    failures            integer NOT NULL DEFAULT 0,
    -- Routine re-exploration takes the oldest first.
    routine_at          timestamptz,
    -- The accepted certificate's SHA-256, and that of another which the BMC has shown since.
    certificate         text NOT NULL DEFAULT '',
    offered_certificate text NOT NULL DEFAULT '',
    -- Until then Muster's own reset explains an absence or a new certificate.
    disturbed_until     timestamptz
) WITH (fillfactor = 80, toast_tuple_target = 6000); -- compressing a usual report costs more than it saves
CREATE INDEX endpoints_serial ON endpoints (serial) WHERE serial <> '';
CREATE INDEX endpoints_oob ON endpoints (oob_mac) WHERE oob_mac IS NOT NULL;
CREATE INDEX endpoints_routine ON endpoints (routine_at) WHERE routine_at IS NOT NULL;

-- A row outlives its endpoint: it may hold the only copy of a password, and the failed logins still count.
CREATE TABLE logins (
    mac   macaddr PRIMARY KEY,
    -- The passwords inside are sealed with the site's key.
    state json NOT NULL
) WITH (fillfactor = 70);

-- Logins that have not worked, of `expected adopt` or of an entry that has gone.
-- By address, since a BMC shows its MAC only after a login.
CREATE TABLE adoption_attempts (
    ip      inet PRIMARY KEY,
    n       integer NOT NULL,
    last_at timestamptz NOT NULL
);

-- What pairing knows about each endpoint. It changes only under the locks of its serials.
CREATE TABLE pairing_facts (
    mac   macaddr PRIMARY KEY,
    facts json NOT NULL
) WITH (fillfactor = 70);

CREATE TABLE serial_index (
    serial text NOT NULL,
    -- The kind of the endpoint whose own serial this is, or 'claim' for a host that lists it.
    role   text NOT NULL,
    mac    macaddr NOT NULL,
    PRIMARY KEY (serial, role, mac)
);

-- One row for each explored host, switch and shelf. It is identified when reason is empty.
CREATE TABLE explored_managed_hosts (
    mac     macaddr PRIMARY KEY,
    reason  text NOT NULL,
    pairing jsonb NOT NULL
) WITH (fillfactor = 70);

CREATE TABLE machines (
    id         uuid PRIMARY KEY,
    kind       text NOT NULL,
    serial     text NOT NULL,
    bmc_mac    macaddr NOT NULL UNIQUE REFERENCES endpoints,
    host_id    uuid REFERENCES machines,
    name       text NOT NULL,
    rack       text NOT NULL,
    details    jsonb NOT NULL,
    created_at timestamptz NOT NULL,
    ready_at   timestamptz,
    CHECK (host_id IS NULL OR kind = 'dpu')
) WITH (fillfactor = 70);
CREATE UNIQUE INDEX machines_serial ON machines (serial, kind) WHERE serial <> '';
CREATE INDEX machines_host ON machines (host_id) WHERE host_id IS NOT NULL;
CREATE INDEX machines_name ON machines (name) WHERE name <> '';
CREATE INDEX machines_rack ON machines (rack) WHERE rack <> '';
CALL count_rows('machines', 'kind', $$CASE WHEN ready_at IS NULL THEN 'created' ELSE 'ready' END$$, $$''$$);

CREATE TABLE interfaces (
    machine_id uuid NOT NULL REFERENCES machines ON DELETE CASCADE,
    mac        macaddr NOT NULL,
    -- dormant: the host port of a DPU other than the primary.
    role       text NOT NULL CHECK (role IN ('bmc', 'oob', 'boot', 'data', 'dormant')),
    PRIMARY KEY (machine_id, mac)
);
CREATE INDEX interfaces_mac ON interfaces (mac);

CREATE TABLE addresses (
    ip           inet PRIMARY KEY,
    mac          macaddr NOT NULL,
    segment      text NOT NULL,
    -- set_aside: no longer this MAC's, and not yet safe to hand to another.
    state        text NOT NULL CHECK (state IN ('dynamic', 'reserved', 'set_aside')),
    -- The entry that reserves it, and the host whose admin address it is.
    reserved_by  macaddr,
    machine_id   uuid REFERENCES machines,
    offered_at   timestamptz NOT NULL,
    -- The last ACK other than a renewal, and the end of the last acknowledged lease.
    leased_at    timestamptz,
    expires_at   timestamptz,
    -- When to see whether it can go back to the pool.
    reclaim_at   timestamptz,
    vendor_class text NOT NULL DEFAULT '',
    circuit_id   text NOT NULL DEFAULT '',
    CHECK ((state = 'reserved') = (reserved_by IS NOT NULL))
);
CREATE UNIQUE INDEX addresses_mac ON addresses (mac) WHERE state <> 'set_aside';
CREATE INDEX addresses_aside ON addresses (mac, offered_at) WHERE state = 'set_aside';
CREATE INDEX addresses_reclaim ON addresses (reclaim_at) WHERE reclaim_at IS NOT NULL;
CREATE INDEX addresses_untaken ON addresses (segment, offered_at) WHERE state = 'dynamic' AND leased_at IS NULL AND machine_id IS NULL;
CREATE INDEX addresses_reserved ON addresses (reserved_by) WHERE reserved_by IS NOT NULL;
CREATE UNIQUE INDEX addresses_machine ON addresses (machine_id) WHERE machine_id IS NOT NULL;
CALL count_rows('addresses', 'segment', $$''$$, $$''$$);

CREATE TABLE pool_values (
    pool       text NOT NULL,
    value      bigint NOT NULL,
    machine_id uuid NOT NULL REFERENCES machines,
    PRIMARY KEY (pool, value),
    UNIQUE (machine_id, pool)
);
CALL count_rows('pool_values', 'pool', $$''$$, $$''$$);

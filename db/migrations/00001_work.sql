-- What every stage shares: events, due times, claims, limits and progress.

-- +goose Up
CREATE TABLE settings (
    name  text PRIMARY KEY,
    value text NOT NULL
);

-- One row holds all of a transaction's events on one subject, which keeps dead rows few.
CREATE TABLE outbox (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    subject     text NOT NULL,
    macs        macaddr[] NOT NULL,
    machine_ids uuid[] NOT NULL,
    at          timestamptz NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false);

-- A key has no unique row here: marking it due is a plain insert, which never waits for
-- the stage that is working on it. A run deletes the marks that it can see before it
-- reads anything else, so a later mark causes one more run.
CREATE TABLE due (
    phase    text NOT NULL,
    mac      macaddr NOT NULL,
    at       timestamptz NOT NULL,
    -- event: a message is on its way. timer: none is. recheck: a timer that may be called off.
    cause    text NOT NULL CHECK (cause IN ('event', 'timer', 'recheck')),
    failures integer NOT NULL DEFAULT 0
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, vacuum_truncate = false);
CREATE INDEX due_key ON due (mac);
CREATE INDEX due_events ON due (phase, at) WHERE cause = 'event';
CREATE INDEX due_timers ON due (phase, at) WHERE cause <> 'event';
ALTER TABLE due REPLICA IDENTITY FULL;

-- The right to talk to a BMC. A claim that runs out turns back into a due mark.
CREATE TABLE claims (
    mac        macaddr PRIMARY KEY,
    phase      text NOT NULL,
    token      uuid NOT NULL,
    expires_at timestamptz NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, vacuum_truncate = false);
CREATE INDEX claims_expiry ON claims (expires_at);

-- A gate is a site-wide limit, with one row per place so that takers do not queue on one row.
CREATE TABLE gate_slots (
    gate    text NOT NULL,
    slot    integer NOT NULL,
    -- Who has it until further notice, and in which phase.
    holder  macaddr,
    phase   text NOT NULL DEFAULT '',
    free_at timestamptz NOT NULL,
    PRIMARY KEY (gate, slot)
);
CREATE INDEX gate_slots_free ON gate_slots (gate, free_at);
CREATE INDEX gate_slots_holder ON gate_slots (holder) WHERE holder IS NOT NULL;

CREATE TABLE gate_waiters (
    mac   macaddr NOT NULL,
    phase text NOT NULL,
    gate  text NOT NULL,
    -- The gate's size, as this waiter found it.
    size  integer NOT NULL,
    since timestamptz NOT NULL,
    -- When it was marked due for its turn. The row goes when its key runs.
    called_at timestamptz,
    PRIMARY KEY (mac, phase)
);
CREATE INDEX gate_waiters_line ON gate_waiters (gate, since);

CREATE TABLE progress (
    mac        macaddr NOT NULL,
    phase      text NOT NULL,
    state      text NOT NULL CHECK (state IN ('pending', 'blocked', 'done', 'skipped')),
    reason     text NOT NULL DEFAULT '',
    detail     text NOT NULL DEFAULT '',
    entered_at timestamptz NOT NULL,
    started_at timestamptz,
    left_at    timestamptz,
    -- When state or reason last changed.
    since      timestamptz NOT NULL,
    PRIMARY KEY (mac, phase),
    CHECK (state <> 'blocked' OR reason <> '')
) WITH (fillfactor = 80);
CREATE INDEX progress_reason ON progress (reason, mac) WHERE reason <> '';

-- Trouble that does not hold a machine back.
CREATE TABLE alerts (
    mac    macaddr NOT NULL,
    reason text NOT NULL,
    detail text NOT NULL,
    since  timestamptz NOT NULL,
    PRIMARY KEY (mac, reason)
);
-- The condition always holds. It keeps the index from queries that look for a MAC.
CREATE INDEX alerts_reason ON alerts (reason, mac) WHERE reason <> '';

CREATE TABLE history (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    mac    macaddr NOT NULL,
    at     timestamptz NOT NULL,
    phase  text NOT NULL,
    what   text NOT NULL,
    detail text NOT NULL
);
CREATE INDEX history_mac ON history (mac, id);

-- A count is its row in counts plus its rows in count_deltas. Triggers append the deltas,
-- so no code path can forget one and no writer waits for another.
CREATE TABLE counts (
    scope  text NOT NULL,
    name   text NOT NULL,
    state  text NOT NULL,
    reason text NOT NULL,
    n      bigint NOT NULL,
    PRIMARY KEY (scope, name, state, reason)
) WITH (fillfactor = 50);

CREATE TABLE count_deltas (LIKE counts)
    WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
ALTER TABLE count_deltas REPLICA IDENTITY FULL;

-- count_rows('t', 'name_column', 'state_expression', 'reason_expression') keeps counts of t.
-- It writes the trigger function out, because dynamic SQL would be planned on every call.
-- +goose StatementBegin
CREATE PROCEDURE count_rows(tab text, name_sql text, state_sql text, reason_sql text) LANGUAGE plpgsql AS $proc$
DECLARE
    head    text := format('INSERT INTO count_deltas SELECT %L, a, b, c, sum(n) FROM (', tab);
    tail    text := ') d (a, b, c, n) GROUP BY a, b, c HAVING sum(n) <> 0;';
    added   text := format('SELECT %s, %s::text, %s::text, 1 FROM new_rows', name_sql, state_sql, reason_sql);
    removed text := format('SELECT %s, %s::text, %s::text, -1 FROM old_rows', name_sql, state_sql, reason_sql);
    fn      text := 'count_' || tab;
BEGIN
    EXECUTE format('CREATE FUNCTION %I() RETURNS trigger LANGUAGE plpgsql AS %L', fn, format(
        'BEGIN IF TG_OP = ''INSERT'' THEN %s ELSIF TG_OP = ''DELETE'' THEN %s ELSE %s END IF; RETURN NULL; END',
        head || added || tail, head || removed || tail, head || added || ' UNION ALL ' || removed || tail));
    EXECUTE format('CREATE TRIGGER count_inserts AFTER INSERT ON %I REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION %I()', tab, fn);
    EXECUTE format('CREATE TRIGGER count_deletes AFTER DELETE ON %I REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION %I()', tab, fn);
    EXECUTE format('CREATE TRIGGER count_updates AFTER UPDATE ON %I REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION %I()', tab, fn);
END
$proc$;
-- +goose StatementEnd

CALL count_rows('progress', 'phase', 'state', 'reason');
CALL count_rows('alerts', $$''$$, $$''$$, 'reason');

-- What rates and times left are worked out from.
-- How many BMCs had passed a phase, and how many were pending, at each of the last 64 times that
-- the first number changed, oldest first. That is two minutes of a fast phase and hours of a
-- slow one. A site at rest writes nothing.
CREATE TABLE paces (
    phase   text PRIMARY KEY,
    ats     timestamptz[] NOT NULL,
    passed  bigint[] NOT NULL,
    pending bigint[] NOT NULL
) WITH (fillfactor = 20);

-- +goose StatementBegin
CREATE FUNCTION sample_pace() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO paces AS p
    SELECT NEW.name, ARRAY[now()], ARRAY[sum(c.n) FILTER (WHERE c.state IN ('done', 'skipped'))::bigint],
           ARRAY[coalesce(sum(c.n) FILTER (WHERE c.state = 'pending'), 0)::bigint]
    FROM counts c WHERE c.scope = 'progress' AND c.name = NEW.name
    ON CONFLICT (phase) DO UPDATE SET
        ats = p.ats[greatest(1, cardinality(p.ats) - 62):] || excluded.ats,
        passed = p.passed[greatest(1, cardinality(p.passed) - 62):] || excluded.passed,
        pending = p.pending[greatest(1, cardinality(p.pending) - 62):] || excluded.pending
    WHERE p.passed[cardinality(p.passed)] <> excluded.passed[1];
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- Only the fold writes to counts, so ingestion pays nothing for this.
CREATE TRIGGER sample_pace AFTER INSERT OR UPDATE ON counts FOR EACH ROW
WHEN (NEW.scope = 'progress' AND NEW.state IN ('done', 'skipped')) EXECUTE FUNCTION sample_pace();

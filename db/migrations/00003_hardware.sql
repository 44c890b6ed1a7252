-- Changes to hardware that are under way.

-- +goose Up
-- Where a BMC stands in a phase's state machine. There is a row only while it is in mid-change.
CREATE TABLE steps (
    mac     macaddr NOT NULL,
    phase   text NOT NULL,
    state   jsonb NOT NULL,
    -- Set by an operator's clear-error, and taken by the next run.
    cleared boolean NOT NULL DEFAULT false,
    PRIMARY KEY (mac, phase)
) WITH (fillfactor = 50);

-- How each firmware image has fared.
CREATE TABLE rollouts (
    id          text PRIMARY KEY,
    description text NOT NULL,
    successes   integer NOT NULL,
    -- Endpoints that failed it since the last success.
    failures    integer NOT NULL,
    last_error  text NOT NULL,
    stopped     boolean NOT NULL
);

-- No plan here rests on statistics. By default a growing table is analysed at every 10% and
-- vacuumed at every 20%, which costs a sixth of the server's time during a bring-up.
-- +goose StatementBegin
DO $$
DECLARE
    tab text;
BEGIN
    FOREACH tab IN ARRAY ARRAY['outbox', 'due', 'claims', 'gate_slots', 'gate_waiters', 'progress', 'alerts', 'history', 'counts',
        'count_deltas', 'expected', 'free_spans', 'free_values', 'endpoints', 'logins', 'pairing_facts', 'serial_index',
        'explored_managed_hosts', 'machines', 'interfaces', 'addresses', 'pool_values', 'steps'] LOOP
        EXECUTE format('ALTER TABLE %I SET (autovacuum_analyze_threshold = 500000, autovacuum_vacuum_insert_threshold = 500000)', tab);
    END LOOP;
END
$$;
-- +goose StatementEnd

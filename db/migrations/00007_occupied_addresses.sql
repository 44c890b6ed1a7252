-- Addresses are checked for a device that already uses them before they are leased.

-- +goose Up
-- Addresses that answered although nobody has a lease on them. They are out of the pool until they fall silent.
CREATE TABLE occupied_addresses (
    ip         inet PRIMARY KEY,
    segment    text NOT NULL,
    -- How many checks in a row have had no answer.
    silences   integer NOT NULL DEFAULT 0,
    checked_at timestamptz NOT NULL
) WITH (autovacuum_analyze_threshold = 500000, autovacuum_vacuum_insert_threshold = 500000);
CREATE INDEX occupied_addresses_due ON occupied_addresses (segment, checked_at);

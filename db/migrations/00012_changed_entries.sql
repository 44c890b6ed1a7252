-- Entries that changed before their BMCs had been probed.

-- +goose Up
-- One row holds all of a transaction's MACs. It is taken as soon as that transaction has committed.
CREATE TABLE changed_entries (
    macs macaddr[] NOT NULL
) WITH (autovacuum_analyze_threshold = 500000, autovacuum_vacuum_insert_threshold = 500000);
ALTER TABLE changed_entries REPLICA IDENTITY FULL;

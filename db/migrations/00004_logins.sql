-- What decides where a password may go.

-- +goose Up
-- The value of disturbed_until under which a new certificate was last trusted. A reset explains one change.
ALTER TABLE endpoints ADD COLUMN renewed_under timestamptz;

-- Hosts within [changes] that may be waiting for a DPU. A probe adds its host, and a reader
-- checks a row before it relies on it and deletes the row if it is out of date.
CREATE TABLE waiting_hosts (
    mac macaddr PRIMARY KEY
);

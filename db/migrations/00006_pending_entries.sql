-- Entries that have no MAC yet, and MACs that the operator has corrected.

-- +goose Up
-- A device that a sheet lists before its BMC's MAC is known. Its rack is not complete.
CREATE TABLE expected_pending (
    -- What identifies it meanwhile: its serial, or else its rack and slot, or else its name.
    key    text PRIMARY KEY,
    kind   text NOT NULL,
    serial text NOT NULL,
    name   text NOT NULL,
    rack   text NOT NULL,
    entry  jsonb NOT NULL,
    -- Its own login and its DPUs', as one document that is sealed with the site's key.
    logins bytea NOT NULL
);
CREATE INDEX expected_pending_rack ON expected_pending (rack) WHERE rack <> '';

-- The MACs that `expected set --mac` replaced, so that an old sheet does not bring them back.
CREATE TABLE expected_corrections (
    former macaddr PRIMARY KEY,
    mac    macaddr NOT NULL
);
CREATE INDEX expected_corrections_mac ON expected_corrections (mac);

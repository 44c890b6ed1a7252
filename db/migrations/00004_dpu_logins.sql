-- The logins that a host's entry gives for its DPUs' BMCs.

-- +goose Up
CREATE TABLE expected_dpus (
    mac      macaddr PRIMARY KEY,
    -- The entry that gives it.
    host     macaddr NOT NULL,
    username text NOT NULL,
    -- Sealed with the site's key.
    password bytea NOT NULL
);
CREATE INDEX expected_dpus_host ON expected_dpus (host);

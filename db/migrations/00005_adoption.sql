-- Logins that `expected adopt` has sent, and that have not worked.

-- +goose Up
-- By address, since a BMC shows its MAC only after a login.
CREATE TABLE adoption_attempts (
    ip      inet PRIMARY KEY,
    n       integer NOT NULL,
    last_at timestamptz NOT NULL
);

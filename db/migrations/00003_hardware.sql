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

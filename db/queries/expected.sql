-- name: ExpectedOf :many
SELECT * FROM expected WHERE mac = ANY (@macs::macaddr[]);

-- name: ExpectedAmong :many
SELECT mac FROM expected WHERE mac = ANY (@macs::macaddr[]);

-- name: ExpectedOfKinds :many
SELECT mac FROM expected WHERE kind = ANY (@kinds::text[]) ORDER BY mac;

-- name: ExpectedPage :many
SELECT * FROM expected WHERE mac > coalesce(@after::macaddr, '00:00:00:00:00:00') ORDER BY mac LIMIT @n;

-- name: ExpectedPut :exec
INSERT INTO expected (mac, kind, serial, name, rack, entry, username, password)
SELECT unnest(@macs::macaddr[]), unnest(@kinds::text[]), unnest(@serials::text[]), unnest(@names::text[]),
       unnest(@racks::text[]), unnest(@entries::jsonb[]), unnest(@usernames::text[]), unnest(@passwords::bytea[])
ON CONFLICT (mac) DO UPDATE SET kind = excluded.kind, serial = excluded.serial, name = excluded.name,
    rack = excluded.rack, entry = excluded.entry, username = excluded.username, password = excluded.password;

-- name: ExpectedDrop :exec
DELETE FROM expected WHERE mac = ANY (@macs::macaddr[]);

-- ExpectedOutstanding names, for each entry that has not passed the phase, its BMC or else
-- that of a DPU which lags. It reads the whole list: it is for an operator's question.
-- name: ExpectedOutstanding :many
SELECT lagging.mac, count(*) OVER () AS total FROM (
    SELECT (CASE
        WHEN NOT EXISTS (SELECT FROM progress p WHERE p.mac = x.mac AND p.phase = @phase AND p.state = 'done' OFFSET 0) THEN x.mac
        ELSE (SELECT d.bmc_mac FROM machines d WHERE d.host_id = (SELECT h.id FROM machines h WHERE h.bmc_mac = x.mac)
              AND NOT EXISTS (SELECT FROM progress q WHERE q.mac = d.bmc_mac AND q.phase = @phase AND q.state = 'done' OFFSET 0)
              LIMIT 1)
        END)::macaddr AS mac
    FROM expected x OFFSET 0) lagging
WHERE lagging.mac IS NOT NULL ORDER BY lagging.mac LIMIT @n;

-- name: ExpectedPause :execrows
UPDATE expected SET paused = @paused WHERE mac = @mac;

-- name: ExpectedDPUsAt :many
SELECT * FROM expected_dpus WHERE mac = ANY (@macs::macaddr[]);

-- name: ExpectedDPUsOf :many
SELECT * FROM expected_dpus WHERE host = ANY (@hosts::macaddr[]);

-- name: ExpectedDPUDrop :exec
DELETE FROM expected_dpus WHERE host = ANY (@hosts::macaddr[]);

-- name: ExpectedDPUPut :exec
INSERT INTO expected_dpus (mac, host, username, password)
SELECT unnest(@macs::macaddr[]), unnest(@hosts::macaddr[]), unnest(@usernames::text[]), unnest(@passwords::bytea[]);

-- name: SurveyRacksOtherThan :many
SELECT id FROM racks WHERE id <> ALL (@ids::text[]) ORDER BY id;

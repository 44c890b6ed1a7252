-- name: ExpectedOf :many
SELECT * FROM expected WHERE mac = ANY (@macs::macaddr[]);

-- name: ExpectedAmong :many
SELECT mac FROM expected WHERE mac = ANY (@macs::macaddr[]);

-- name: ExpectedOfKinds :many
SELECT mac FROM expected WHERE kind = ANY (@kinds::text[]) ORDER BY mac;

-- name: ExpectedPage :many
SELECT * FROM expected WHERE mac > coalesce(@after::macaddr, '00:00:00:00:00:00') ORDER BY mac LIMIT @n;

-- name: ExpectedAdd :copyfrom
INSERT INTO expected (mac, kind, serial, name, rack, entry, username, password) VALUES ($1, $2, $3, $4, $5, $6, $7, $8);

-- name: ExpectedPut :exec
INSERT INTO expected (mac, kind, serial, name, rack, entry, username, password)
SELECT unnest(@macs::macaddr[]), unnest(@kinds::text[]), unnest(@serials::text[]), unnest(@names::text[]),
       unnest(@racks::text[]), unnest(@entries::jsonb[]), unnest(@usernames::text[]), unnest(@passwords::bytea[])
ON CONFLICT (mac) DO UPDATE SET kind = excluded.kind, serial = excluded.serial, name = excluded.name,
    rack = excluded.rack, entry = excluded.entry, username = excluded.username, password = excluded.password;

-- name: ExpectedDrop :exec
DELETE FROM expected WHERE mac = ANY (@macs::macaddr[]);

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

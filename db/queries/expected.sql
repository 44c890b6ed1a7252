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

-- ExpectedOutstanding reads the whole list. It is for an operator's question, not for ingestion.
-- name: ExpectedOutstanding :many
SELECT x.mac, count(*) OVER () AS total FROM expected x
WHERE NOT EXISTS (SELECT FROM progress p WHERE p.mac = x.mac AND p.phase = @phase AND p.state = 'done' OFFSET 0)
ORDER BY x.mac LIMIT @n;

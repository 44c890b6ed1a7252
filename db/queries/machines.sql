-- name: MachinesByID :many
SELECT * FROM machines WHERE id = ANY (@ids::uuid[]);

-- name: MachinesByBMC :many
SELECT * FROM machines WHERE bmc_mac = ANY (@macs::macaddr[]);

-- uuid_send sorts as the id does, but gives the planner no reason to walk the primary key.
-- name: MachinesByHost :many
SELECT * FROM machines WHERE host_id = ANY (@ids::uuid[]) ORDER BY uuid_send(id);

-- MachinesMatching finds, and locks, whatever may be the same hardware.
-- name: MachinesMatching :many
SELECT m.* FROM machines m WHERE m.id = ANY (@ids::uuid[] || ARRAY(
    SELECT b.id FROM machines b WHERE b.bmc_mac = ANY (@macs::macaddr[])
    UNION ALL
    SELECT s.id FROM machines s WHERE s.serial = ANY (@serials::text[]) AND s.serial <> ''))
ORDER BY m.id FOR NO KEY UPDATE;

-- name: MachineAdd :exec
INSERT INTO machines (id, kind, serial, bmc_mac, host_id, name, rack, details, created_at, ready_at)
SELECT n.id, n.kind, n.serial, n.mac, nullif(n.host_id, '00000000-0000-0000-0000-000000000000'), n.name, n.rack, n.details,
       @now::timestamptz, CASE WHEN n.ready THEN @now::timestamptz END
FROM (SELECT unnest(@ids::uuid[]) AS id, unnest(@kinds::text[]) AS kind, unnest(@serials::text[]) AS serial,
             unnest(@macs::macaddr[]) AS mac, unnest(@host_ids::uuid[]) AS host_id, unnest(@names::text[]) AS name,
             unnest(@racks::text[]) AS rack, unnest(@details::jsonb[]) AS details, unnest(@ready::boolean[]) AS ready) n;

-- name: MachineUpdate :exec
UPDATE machines SET serial = @serial, bmc_mac = @bmc_mac, host_id = @host_id, name = @name, rack = @rack, details = @details
WHERE id = @id;

-- name: MachineReady :many
UPDATE machines SET ready_at = @now::timestamptz WHERE id = ANY (@ids::uuid[]) AND ready_at IS NULL RETURNING id, bmc_mac;

-- name: MachineDrop :exec
DELETE FROM machines WHERE id = ANY (@ids::uuid[]);

-- name: MachinesLockByHost :many
SELECT * FROM machines WHERE host_id = ANY (@ids::uuid[]) ORDER BY uuid_send(id) FOR NO KEY UPDATE;

-- name: MachineUnready :exec
UPDATE machines SET ready_at = NULL WHERE id = ANY (@ids::uuid[]);

-- name: MachineDropBootMAC :execrows
UPDATE machines SET details = details - 'boot_mac' WHERE id = @id AND (details ->> 'boot_mac')::macaddr = @mac::macaddr;

-- name: MachineSerialsReady :many
SELECT serial FROM machines WHERE serial = ANY (@serials::text[]) AND serial <> '' AND ready_at IS NOT NULL;

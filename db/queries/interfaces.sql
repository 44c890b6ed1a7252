-- name: InterfacesOf :many
SELECT * FROM interfaces WHERE machine_id = ANY (@machine_ids::uuid[]) ORDER BY machine_id, mac;

-- name: InterfacesAt :many
SELECT i.mac, i.role, (SELECT m.bmc_mac FROM machines m WHERE m.id = i.machine_id)::macaddr AS bmc_mac
FROM interfaces i WHERE i.mac = ANY (@macs::macaddr[]);

-- name: InterfaceAdd :exec
INSERT INTO interfaces (machine_id, mac, role)
SELECT unnest(@machine_ids::uuid[]), unnest(@macs::macaddr[]), unnest(@roles::text[]);

-- name: InterfaceDrop :exec
DELETE FROM interfaces WHERE machine_id = ANY (@machine_ids::uuid[]);

-- name: InterfaceDropOne :exec
DELETE FROM interfaces WHERE machine_id = @machine_id AND mac = @mac;

-- InterfacesAbandoned returns those of a deleted machine's ports that have an address, and belong to nothing else.
-- name: InterfacesAbandoned :many
SELECT a.mac FROM addresses a WHERE a.mac = ANY (@macs::macaddr[]) AND a.state <> 'set_aside'
  AND NOT EXISTS (SELECT FROM interfaces i WHERE i.mac = a.mac OFFSET 0)
  AND NOT EXISTS (SELECT FROM expected x WHERE x.mac = a.mac OFFSET 0)
  AND NOT EXISTS (SELECT FROM endpoints e WHERE e.mac = a.mac AND e.report IS NOT NULL OFFSET 0);

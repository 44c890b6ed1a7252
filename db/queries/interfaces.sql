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

-- name: FactsOf :many
SELECT * FROM pairing_facts WHERE mac = ANY (@macs::macaddr[]);

-- name: FactsPut :exec
INSERT INTO pairing_facts (mac, facts) SELECT unnest(@macs::macaddr[]), unnest(@facts::json[])
ON CONFLICT (mac) DO UPDATE SET facts = excluded.facts;

-- name: FactsDrop :exec
DELETE FROM pairing_facts WHERE mac = ANY (@macs::macaddr[]);

-- name: SerialAdd :exec
INSERT INTO serial_index (serial, role, mac)
SELECT unnest(@serials::text[]), unnest(@roles::text[]), unnest(@macs::macaddr[]) ON CONFLICT DO NOTHING;

-- name: SerialDrop :exec
DELETE FROM serial_index WHERE ctid = ANY (ARRAY(
    SELECT (SELECT s.ctid FROM serial_index s WHERE s.serial = d.serial AND s.role = d.role AND s.mac = d.mac)
    FROM (SELECT unnest(@serials::text[]) AS serial, unnest(@roles::text[]) AS role, unnest(@macs::macaddr[]) AS mac) d));

-- SerialHolders returns the first n holders of each serial in each role. The bound keeps
-- a filler serial that a whole fleet shares from costing more than any other.
-- name: SerialHolders :many
SELECT h.serial, h.role, h.mac
FROM (SELECT unnest(@serials::text[]) AS serial, unnest(@roles::text[]) AS role) w,
     LATERAL (SELECT s.* FROM serial_index s WHERE s.serial = w.serial AND s.role = w.role ORDER BY s.mac LIMIT @n) h;

-- SerialClaimants returns up to two hosts that list each DPU's serial, unless another DPU has that serial too.
-- It looks on either side of the DPU's own row, which it has no need to read.
-- name: SerialClaimants :many
SELECT w.mac::macaddr AS mac, c.mac AS host
FROM (SELECT unnest(@serials::text[]) AS serial, unnest(@macs::macaddr[]) AS mac) w,
     LATERAL (SELECT s.mac FROM serial_index s WHERE s.serial = w.serial AND s.role = 'claim' ORDER BY s.mac LIMIT 2) c
WHERE NOT EXISTS (SELECT FROM serial_index b WHERE b.serial = w.serial AND b.role = 'dpu' AND b.mac < w.mac OFFSET 0)
  AND NOT EXISTS (SELECT FROM serial_index a WHERE a.serial = w.serial AND a.role = 'dpu' AND a.mac > w.mac OFFSET 0);

-- name: PairingsOf :many
SELECT * FROM explored_managed_hosts WHERE mac = ANY (@macs::macaddr[]);

-- name: PairingPut :exec
INSERT INTO explored_managed_hosts (mac, reason, pairing)
SELECT unnest(@macs::macaddr[]), unnest(@reasons::text[]), unnest(@pairings::jsonb[])
ON CONFLICT (mac) DO UPDATE SET reason = excluded.reason, pairing = excluded.pairing;

-- name: PairingDrop :exec
DELETE FROM explored_managed_hosts WHERE mac = ANY (@macs::macaddr[]);

-- PairingMembers rereads the facts of each endpoint on which a pairing rests.
-- name: PairingMembers :many
SELECT e.mac, e.kind, e.serial,
       (EXISTS (SELECT FROM progress p WHERE p.mac = e.mac AND p.phase = 'preingestion' AND p.state = 'done' OFFSET 0)
        OR EXISTS (SELECT FROM machines m WHERE m.bmc_mac = e.mac OFFSET 0))::boolean AS passed
FROM endpoints e WHERE e.mac = ANY (@macs::macaddr[]);

-- name: SurveyFactKeys :many
SELECT mac FROM pairing_facts;

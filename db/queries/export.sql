-- SurveyNames lists all machines, the oldest first: a name must not depend on an export's filter.
-- A machine is listed if it has an entry, or is a DPU of a host that has one.
-- name: SurveyNames :many
SELECT m.id, m.kind, m.serial, m.name, (x.mac IS NOT NULL)::boolean AS listed
FROM machines m
LEFT JOIN machines h ON h.id = m.host_id
LEFT JOIN expected x ON x.mac = coalesce(h.bmc_mac, m.bmc_mac)
ORDER BY m.created_at, m.id;

-- name: SurveyAssets :many
SELECT m.id, m.kind, m.serial, m.bmc_mac, m.host_id, m.rack, m.details, m.ready_at,
       b.ip AS bmc_ip, a.ip AS admin_ip, e.explored_at, e.failures,
       coalesce(x.entry ->> 'slot', '')::text AS slot,
       (CASE WHEN e.power_at > e.explored_at THEN e.power ELSE coalesce(e.report ->> 'power', '') END)::text AS power,
       coalesce(e.report ->> 'system_path', '')::text AS system_path,
       coalesce(e.report ->> 'bmc_firmware', '')::text AS bmc_firmware,
       (x.mac IS NOT NULL)::boolean AS listed
FROM machines m
JOIN endpoints e ON e.mac = m.bmc_mac
LEFT JOIN machines h ON h.id = m.host_id
LEFT JOIN expected x ON x.mac = coalesce(h.bmc_mac, m.bmc_mac)
LEFT JOIN addresses b ON b.mac = m.bmc_mac AND b.state <> 'set_aside' AND (b.leased_at IS NOT NULL OR b.state = 'reserved')
LEFT JOIN addresses a ON a.machine_id = m.id
WHERE m.kind = ANY (@kinds::text[]) AND (cardinality(@racks::text[]) = 0 OR m.rack = ANY (@racks::text[]));

-- name: SurveyUncreated :many
SELECT x.mac, x.name, x.rack FROM expected x
WHERE x.kind = ANY (@kinds::text[]) AND (cardinality(@racks::text[]) = 0 OR x.rack = ANY (@racks::text[]))
  AND NOT EXISTS (SELECT FROM machines m WHERE m.bmc_mac = x.mac)
ORDER BY x.mac;

-- name: SurveyRacksUnknown :many
SELECT n.id::text FROM unnest(@racks::text[]) n (id)
WHERE NOT EXISTS (SELECT FROM expected x WHERE x.rack = n.id AND x.rack <> '')
  AND NOT EXISTS (SELECT FROM machines m WHERE m.rack = n.id AND m.rack <> '')
  AND NOT EXISTS (SELECT FROM expected_pending p WHERE p.rack = n.id AND p.rack <> '')
  AND NOT EXISTS (SELECT FROM racks r WHERE r.id = n.id);

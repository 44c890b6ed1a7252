-- CompareUnseen returns the entries from which neither a DHCP packet nor a TLS handshake has come.
-- name: CompareUnseen :many
SELECT x.mac FROM expected x WHERE x.mac = ANY (@macs::macaddr[])
  AND NOT EXISTS (SELECT FROM endpoints e WHERE e.mac = x.mac AND coalesce(e.report IS NOT NULL OR e.certificate <> '' OR e.offered_certificate <> '', false) OFFSET 0)
  AND NOT EXISTS (SELECT FROM addresses a WHERE a.mac = x.mac AND a.state <> 'set_aside' AND coalesce(a.state = 'dynamic' OR a.leased_at IS NOT NULL, false) OFFSET 0)
  AND NOT EXISTS (SELECT FROM progress p WHERE p.mac = x.mac
      AND coalesce(p.phase = 'dhcp' AND p.state = 'blocked' OR p.reason IN ('legacy_tls', 'not_redfish'), false) OFFSET 0);

-- CompareUnlisted returns the MACs that answer as a BMC, are not a DPU's, and have no entry.
-- name: CompareUnlisted :many
SELECT DISTINCT p.mac FROM progress p WHERE p.mac = ANY (@macs::macaddr[])
  AND coalesce(p.reason IN ('missing_credentials', 'not_expected'), false)
  AND NOT EXISTS (SELECT FROM expected x WHERE x.mac = p.mac OFFSET 0);

-- SurveyBeside returns the n entries on each side of a MAC.
-- name: SurveyBeside :many
(SELECT b.mac FROM expected b WHERE b.mac < @mac ORDER BY b.mac DESC LIMIT @n)
UNION ALL
(SELECT a.mac FROM expected a WHERE a.mac > @mac ORDER BY a.mac LIMIT @n);

-- CompareSerials returns the expected and the reported serials of the BMCs that have the alert serial_mismatch.
-- name: CompareSerials :many
SELECT e.mac, coalesce((SELECT x.entry ->> 'serial' FROM expected x WHERE x.mac = e.mac), '')::text AS written,
       (ARRAY[coalesce(e.report ->> 'serial', ''), coalesce(e.report ->> 'chassis_serial', ''), coalesce(e.report ->> 'sku', '')]
        || ARRAY(SELECT json_array_elements_text(e.report -> 'other_serials')))::text[] AS reported
FROM endpoints e WHERE e.mac = ANY (@macs::macaddr[])
  AND EXISTS (SELECT FROM alerts a WHERE a.mac = e.mac AND coalesce(a.reason = 'serial_mismatch', false) OFFSET 0);

-- CompareListers returns up to two entries for each serial, which is enough to tell that it is shared.
-- name: CompareListers :many
SELECT h.serial, h.mac FROM unnest(@serials::text[]) w (serial),
     LATERAL (SELECT x.serial, x.mac FROM expected x WHERE x.serial = w.serial LIMIT 2) h;

-- name: SurveyEntryKeys :many
SELECT mac FROM expected ORDER BY mac;

-- SurveyUnlisted returns the leases that are no entry, no DPU with a report, and no known port.
-- name: SurveyUnlisted :many
SELECT p.mac FROM progress p WHERE p.phase = 'dhcp' AND p.state = 'done'
EXCEPT SELECT x.mac FROM expected x
EXCEPT SELECT e.mac FROM endpoints e WHERE e.kind = 'dpu'
EXCEPT SELECT e.oob_mac FROM endpoints e WHERE e.oob_mac IS NOT NULL
EXCEPT SELECT i.mac FROM interfaces i WHERE i.role <> 'bmc'
EXCEPT SELECT (jsonb_array_elements(x.entry -> 'nics') ->> 'mac')::macaddr FROM expected x;

-- name: SurveyWithReasons :many
SELECT p.mac, p.reason FROM progress p WHERE p.reason <> '' AND p.reason = ANY (@reasons::text[])
UNION SELECT a.mac, a.reason FROM alerts a WHERE a.reason <> '' AND a.reason = ANY (@reasons::text[]);

-- name: CompareRackKnown :one
SELECT (EXISTS (SELECT FROM expected x WHERE x.rack = @rack AND x.rack <> '')
     OR EXISTS (SELECT FROM expected_pending p WHERE p.rack = @rack AND p.rack <> ''))::boolean;

-- SurveyUnidentified returns the entries that have not passed identification, and the DPUs that have not reached it.
-- name: SurveyUnidentified :many
(SELECT x.mac FROM expected x
 EXCEPT SELECT p.mac FROM progress p WHERE p.phase = 'identification' AND p.state IN ('done', 'skipped'))
UNION
(SELECT e.mac FROM endpoints e WHERE e.kind = 'dpu'
 EXCEPT SELECT p.mac FROM progress p WHERE p.phase = 'identification');

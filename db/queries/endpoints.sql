-- name: EndpointStates :many
SELECT mac, kind, serial, digest, explored_at, failures, certificate, offered_certificate, disturbed_until, renewed_under
FROM endpoints WHERE mac = ANY (@macs::macaddr[]);

-- name: EndpointReports :many
SELECT mac, report, explored_at FROM endpoints WHERE mac = ANY (@macs::macaddr[]) AND report IS NOT NULL;

-- name: EndpointFirmware :many
SELECT mac, firmware FROM endpoints WHERE mac = ANY (@macs::macaddr[]) AND firmware IS NOT NULL;

-- EndpointsExplored is the three above in one read.
-- name: EndpointsExplored :many
SELECT mac, kind, serial, digest, explored_at, failures, certificate, offered_certificate, disturbed_until, renewed_under,
       (CASE WHEN @with_report::boolean THEN report END)::json AS report,
       (CASE WHEN @with_firmware::boolean THEN firmware END)::json AS firmware,
       power, coalesce(power_at > explored_at, false)::boolean AS power_is_newer
FROM endpoints WHERE mac = ANY (@macs::macaddr[]) AND endpoints.report IS NOT NULL;

-- EndpointReport keeps the stored report where the new report is null.
-- name: EndpointReport :exec
INSERT INTO endpoints AS e (mac, kind, serial, oob_mac, report, firmware, digest, explored_at, certificate, offered_certificate, routine_at)
SELECT unnest(@macs::macaddr[]), unnest(@kinds::text[]), unnest(@serials::text[]), unnest(@oob_macs::macaddr[]),
       unnest(@reports::json[]), unnest(@firmwares::json[]), unnest(@digests::bytea[]),
       unnest(@explored_ats::timestamptz[]), unnest(@certificates::text[]), unnest(@offered::text[]), @now::timestamptz
ON CONFLICT (mac) DO UPDATE SET kind = excluded.kind, serial = excluded.serial, oob_mac = excluded.oob_mac,
    report = coalesce(excluded.report, e.report), firmware = coalesce(excluded.firmware, e.firmware),
    digest = excluded.digest, explored_at = excluded.explored_at, routine_at = excluded.routine_at,
    certificate = excluded.certificate, offered_certificate = excluded.offered_certificate, failures = 0;

-- EndpointFail also stops an endpoint's routine probes, since it now has a backoff of its own.
-- name: EndpointFail :exec
INSERT INTO endpoints AS e (mac, failures, certificate, offered_certificate)
SELECT unnest(@macs::macaddr[]), unnest(@failures::integer[]), unnest(@certificates::text[]), unnest(@offered::text[])
ON CONFLICT (mac) DO UPDATE SET failures = excluded.failures, routine_at = NULL,
    certificate = excluded.certificate, offered_certificate = excluded.offered_certificate;

-- name: EndpointResetFailures :exec
UPDATE endpoints SET failures = 0 WHERE mac = ANY (@macs::macaddr[]);

-- name: EndpointsByOOB :many
SELECT mac, oob_mac FROM endpoints WHERE oob_mac = ANY (@macs::macaddr[]);

-- name: EndpointRoutine :many
UPDATE endpoints SET routine_at = now() WHERE mac = ANY (ARRAY(
    SELECT e.mac FROM endpoints e WHERE e.routine_at < @before::timestamptz ORDER BY e.routine_at LIMIT @n FOR NO KEY UPDATE SKIP LOCKED))
RETURNING mac;

-- name: EndpointDrop :exec
DELETE FROM endpoints WHERE mac = ANY (@macs::macaddr[]);

-- EndpointPage lists every MAC that has entered the first phase.
-- name: EndpointPage :many
SELECT mac FROM progress WHERE mac > coalesce(@after::macaddr, '00:00:00:00:00:00') AND phase = 'dhcp' ORDER BY mac LIMIT @n;

-- name: EndpointPageByReason :many
(SELECT DISTINCT p.mac FROM progress p WHERE p.reason = @reason AND p.reason <> '' AND p.mac > coalesce(@after::macaddr, '00:00:00:00:00:00') ORDER BY p.mac LIMIT @n)
UNION
(SELECT a.mac FROM alerts a WHERE a.reason = @reason AND a.reason <> '' AND a.mac > coalesce(@after::macaddr, '00:00:00:00:00:00') ORDER BY a.mac LIMIT @n)
ORDER BY mac LIMIT @n;

-- name: EndpointFind :many
SELECT e.mac FROM endpoints e WHERE e.serial = @serial AND e.serial <> ''
UNION SELECT x.mac FROM expected x WHERE x.serial = @serial AND x.serial <> ''
UNION SELECT x.mac FROM expected x WHERE x.name = @name AND x.name <> ''
UNION SELECT m.bmc_mac FROM machines m WHERE m.name = @name AND m.name <> ''
ORDER BY mac LIMIT 20;

-- name: EndpointAcceptCertificate :execrows
UPDATE endpoints SET certificate = offered_certificate, offered_certificate = '' WHERE mac = @mac AND offered_certificate <> '';

-- name: EndpointDisturb :exec
UPDATE endpoints SET disturbed_until = @until::timestamptz WHERE mac = @mac;

-- EndpointMoveDisturbance moves the end of the same reset or flash, which still explains only one certificate.
-- name: EndpointMoveDisturbance :exec
UPDATE endpoints SET disturbed_until = @until::timestamptz,
    renewed_under = CASE WHEN renewed_under = disturbed_until THEN @until::timestamptz END
WHERE mac = @mac;

-- name: EndpointRenewCertificate :exec
UPDATE endpoints SET certificate = @certificate, offered_certificate = '', renewed_under = disturbed_until WHERE mac = @mac;

-- EndpointsKnown returns those of the MACs that belong to an entry, or to a BMC that has been probed.
-- name: EndpointsKnown :many
SELECT x.mac FROM expected x WHERE x.mac = ANY (@macs::macaddr[])
UNION SELECT d.mac FROM expected_dpus d WHERE d.mac = ANY (@macs::macaddr[])
UNION SELECT e.mac FROM endpoints e WHERE e.mac = ANY (@macs::macaddr[]) AND (e.certificate <> '' OR e.report IS NOT NULL)
  AND NOT EXISTS (SELECT FROM progress p WHERE p.mac = e.mac AND p.phase = 'exploration' AND p.state = 'skipped' OFFSET 0)
ORDER BY mac;

-- name: PowerPut :exec
UPDATE endpoints e SET power = n.power, power_at = @now::timestamptz
FROM (SELECT unnest(@macs::macaddr[]) AS mac, unnest(@powers::text[]) AS power) n
WHERE e.mac = ANY (@macs::macaddr[]) AND e.mac = n.mac;

-- PowerSinceReport returns the power of each BMC that Muster has read or switched since its last report.
-- name: PowerSinceReport :many
SELECT mac, power FROM endpoints WHERE mac = ANY (@macs::macaddr[]) AND coalesce(power_at > explored_at, false);

-- SurveyAcceptanceKeys lists what is signed for: the entries of some racks or of all, and their hosts' DPUs.
-- name: SurveyAcceptanceKeys :many
SELECT x.mac FROM expected x WHERE cardinality(@racks::text[]) = 0 OR x.rack = ANY (@racks::text[])
UNION
SELECT d.bmc_mac FROM machines d JOIN machines h ON h.id = d.host_id JOIN expected e ON e.mac = h.bmc_mac
WHERE cardinality(@racks::text[]) = 0 OR e.rack = ANY (@racks::text[]);

-- name: AcceptanceMoment :one
SELECT now()::timestamptz;

-- AcceptanceVerdicts also gives the detail of a phase or an alert that has this reason, if one has.
-- name: AcceptanceVerdicts :many
SELECT v.mac, v.verdict, v.findings, v.unchecked, v.read_at,
       coalesce((SELECT p.detail FROM progress p WHERE p.mac = v.mac AND coalesce(p.reason = @held_for::text, false)
                 LIMIT 1),
                (SELECT a.detail FROM alerts a WHERE a.mac = v.mac AND coalesce(a.reason = @held_for::text, false)),
                '')::text AS held,
       coalesce((SELECT t.tallies FROM verdicts t WHERE t.mac = v.mac), '')::text AS tallies
FROM (SELECT unnest(@macs::macaddr[]) AS mac) wanted,
     LATERAL (SELECT o.mac, o.verdict, o.findings, o.unchecked, o.read_at FROM machine_verdicts o
              WHERE o.mac = wanted.mac OFFSET 0) v;

-- AcceptanceReports describes BMCs that are no machines yet.
-- name: AcceptanceReports :many
SELECT e.mac, e.serial, coalesce(e.report ->> 'vendor', '')::text AS vendor,
       coalesce(e.report ->> 'model', '')::text AS model
FROM endpoints e WHERE e.mac = ANY (@macs::macaddr[]);

-- AcceptanceInHand returns those of the BMCs that a stage is working on, or is due to.
-- name: AcceptanceInHand :many
SELECT d.mac FROM due d WHERE d.mac = ANY (@macs::macaddr[]) AND coalesce(d.at <= now(), false)
UNION SELECT c.mac FROM claims c WHERE c.mac = ANY (@macs::macaddr[]);

-- name: AcceptanceHardware :many
SELECT e.mac, e.firmware, coalesce(e.report ->> 'bmc_firmware', '')::text AS bmc_firmware,
       (e.report ->> 'firmware_incomplete' IS NOT NULL)::boolean AS firmware_incomplete,
       (SELECT i.inspection FROM inspections i WHERE i.mac = e.mac)::json AS inspection,
       (SELECT i.last_seen FROM inspections i WHERE i.mac = e.mac)::json AS last_seen
FROM endpoints e WHERE e.mac = ANY (@macs::macaddr[]);

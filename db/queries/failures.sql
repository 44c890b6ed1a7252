-- SurveyFailures lists what keeps machines from counting as ready: a blocked phase, one of the given alerts, or a DPU
-- that is not ready in a host that is.
-- A unit is the machine itself, or a DPU's host. Its rack is empty if it has no entry.
-- name: SurveyFailures :many
SELECT m.bmc_mac AS mac, t.state::text AS state, t.reason::text AS why,
       coalesce(h.bmc_mac, m.bmc_mac)::macaddr AS unit, coalesce(x.rack, '')::text AS rack,
       (x.mac IS NOT NULL AND CASE WHEN h.id IS NULL THEN m.ready_at ELSE h.ready_at END IS NOT NULL)::boolean AS unit_was_ready
FROM (SELECT p.mac, 'blocked' AS state, p.reason FROM progress p WHERE p.reason <> '' AND p.state = 'blocked'
      UNION ALL SELECT a.mac, 'unreachable', a.reason FROM alerts a WHERE a.reason <> '' AND a.reason = ANY (@alerts::text[])
      UNION ALL SELECT d.bmc_mac, 'created', '' FROM machines d JOIN machines o ON o.id = d.host_id
                WHERE d.ready_at IS NULL AND o.ready_at IS NOT NULL) t
JOIN machines m ON m.bmc_mac = t.mac
LEFT JOIN machines h ON h.id = m.host_id
LEFT JOIN expected x ON x.mac = coalesce(h.bmc_mac, m.bmc_mac)
ORDER BY m.bmc_mac, t.reason;

-- FailuresInRacks is SurveyFailures for the entries of some racks that have passed init. It reads only those racks.
-- name: FailuresInRacks :many
SELECT member.mac::macaddr AS mac, t.state::text AS state, t.reason::text AS why,
       x.mac AS unit, x.rack::text AS rack, true AS unit_was_ready
FROM expected x,
     LATERAL (SELECT m.bmc_mac AS mac, true AS ready FROM machines m WHERE m.bmc_mac = x.mac AND m.ready_at IS NOT NULL
              UNION ALL SELECT d.bmc_mac, d.ready_at IS NOT NULL FROM machines d
                        WHERE d.host_id = (SELECT h.id FROM machines h WHERE h.bmc_mac = x.mac AND h.ready_at IS NOT NULL)
             ) member,
     LATERAL (SELECT 'blocked' AS state, p.reason FROM progress p WHERE p.mac = member.mac AND p.state = 'blocked'
              UNION ALL SELECT 'unreachable', a.reason FROM alerts a
                        WHERE a.mac = member.mac AND coalesce(a.reason = ANY (@alerts::text[]), false)
              UNION ALL SELECT 'created', '' WHERE NOT member.ready) t
WHERE x.rack = ANY (@racks::text[]) AND x.rack <> ''
ORDER BY member.mac, t.reason;

-- SurveyRemovedMachines counts the machines that have the alert for a removed entry, and their DPUs.
-- name: SurveyRemovedMachines :many
SELECT gone.kind::text AS kind, count(*) AS created, count(gone.ready_at) AS ready
FROM alerts a, LATERAL (
    SELECT m.kind, m.ready_at FROM machines m WHERE m.bmc_mac = a.mac AND m.kind <> 'dpu'
    UNION ALL SELECT d.kind, d.ready_at FROM machines d WHERE d.host_id = (SELECT h.id FROM machines h WHERE h.bmc_mac = a.mac)) gone
WHERE a.reason = @alert::text AND a.reason <> ''
GROUP BY gone.kind;

-- SurveySetbacks lists what keeps machines from counting as ready: a blocked phase, one of the given alerts, or a DPU
-- that is not ready in a host that is.
-- A unit is the machine itself, or a DPU's host. Its rack is empty if it has no entry.
-- name: SurveySetbacks :many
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

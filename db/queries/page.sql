-- The status page's surveys. Each reads the whole site, so the API shares their results.

-- SurveyUnits lists each entry or machine that is no DPU, and folds the state of its DPUs into it.
-- Any of the given alerts counts as a block.
-- name: SurveyUnits :many
SELECT u.mac::macaddr AS mac, u.rack::text AS rack,
       coalesce(t.blocked, false)::boolean AS blocked, coalesce(t.unseen, false)::boolean AS unseen,
       (u.unready OR coalesce(t.unready, false))::boolean AS unready, coalesce(t.alerted, false)::boolean AS alerted
FROM (SELECT coalesce(x.mac, m.bmc_mac) AS mac, coalesce(x.rack, m.rack) AS rack, m.ready_at IS NULL AS unready
      FROM expected x FULL JOIN machines m ON m.bmc_mac = x.mac WHERE m.host_id IS NULL) u
LEFT JOIN (
    SELECT coalesce(h.bmc_mac, k.mac) AS mac, bool_or(k.flag = 'blocked') AS blocked, bool_or(k.flag = 'unseen') AS unseen,
           bool_or(k.flag = 'unready') AS unready, bool_or(k.flag = 'alerted') AS alerted
    FROM (SELECT p.mac, CASE WHEN p.state = 'blocked' THEN 'blocked' ELSE 'unseen' END AS flag
          FROM progress p WHERE p.reason <> '' AND (p.state = 'blocked' OR p.reason = 'awaiting_dhcp')
          UNION ALL SELECT a.mac, CASE WHEN a.reason = ANY (@blocking::text[]) THEN 'blocked' ELSE 'alerted' END FROM alerts a
          UNION ALL SELECT n.bmc_mac, 'unready' FROM machines n WHERE n.host_id IS NOT NULL AND n.ready_at IS NULL) k
    LEFT JOIN machines d ON d.bmc_mac = k.mac LEFT JOIN machines h ON h.id = d.host_id
    GROUP BY 1) t ON t.mac = u.mac;

-- name: SurveyDPUHosts :many
SELECT d.bmc_mac AS mac, h.bmc_mac AS host_mac FROM machines d JOIN machines h ON h.id = d.host_id;

-- SurveyCurveSpan has no row until some BMC has passed a phase.
-- name: SurveyCurveSpan :many
SELECT min(entered_at)::timestamptz AS first, max(left_at)::timestamptz AS last
FROM progress WHERE state = 'done' HAVING count(*) > 0;

-- SurveyCurveSteps counts the BMCs that passed each phase in each step of time. Step 0 has all before the start.
-- name: SurveyCurveSteps :many
SELECT phase, greatest(0, ceil(date_part('epoch', left_at - @start::timestamptz) / @step_seconds::float8))::integer AS step, count(*) AS n
FROM progress WHERE state = 'done' GROUP BY 1, 2;

-- name: SurveyKeys :many
SELECT p.mac, m.id, concat_ws(E'\n', host(a.ip), e.serial, nullif(x.serial, e.serial), coalesce(x.name, m.name), a.circuit_id)::text AS keys
FROM progress p
LEFT JOIN addresses a ON a.mac = p.mac AND a.state <> 'set_aside'
LEFT JOIN endpoints e ON e.mac = p.mac
LEFT JOIN expected x ON x.mac = p.mac
LEFT JOIN machines m ON m.bmc_mac = p.mac
WHERE p.phase = 'dhcp';

-- These read whole tables, in a snapshot. Each check returns what is wrong, as a subject and a detail.
-- What constraints forbid is checked too: a restore can lose a constraint, and a disk can break an index.

-- name: VerifyPairingKeys :many
SELECT k.mac, (k.mac IN (SELECT d.mac FROM due d WHERE d.phase = 'identification'))::boolean AS due
FROM (SELECT e.mac FROM endpoints e UNION SELECT f.mac FROM pairing_facts f UNION SELECT h.mac FROM explored_managed_hosts h) k
ORDER BY k.mac;

-- name: VerifySerialIndex :many
SELECT * FROM serial_index;

-- name: VerifyLoginKeys :many
SELECT x.mac FROM expected x UNION SELECT l.mac FROM logins l;

-- Short free spans may be many, so this check and the next spell them out, and join them by value.
-- name: VerifyAddresses :many
SELECT host(a.ip)::text AS subject, ('held by ' || string_agg(a.mac::text, ' and '))::text AS detail
FROM addresses a GROUP BY host(a.ip) HAVING count(*) > 1
UNION ALL
SELECT a.mac::text, 'has the addresses ' || string_agg(host(a.ip), ' and ')
FROM addresses a WHERE a.state <> 'set_aside' GROUP BY a.mac::text HAVING count(*) > 1
UNION ALL
SELECT host(a.ip), 'held by ' || a.mac || ', and also listed as free'
FROM addresses a JOIN (SELECT s.pool, generate_series(s.first, s.last) AS value FROM free_spans s WHERE s.last - s.first < 32) f
  ON f.pool = 'networks.' || a.segment AND f.value = a.ip - '0.0.0.0'::inet
UNION ALL
SELECT host(a.ip), 'held by ' || a.mac || ', and also listed as free'
FROM free_spans s JOIN addresses a ON a.ip BETWEEN '0.0.0.0'::inet + s.first AND '0.0.0.0'::inet + s.last
WHERE s.pool = 'networks.' || a.segment AND s.last - s.first >= 32;

-- name: VerifyPoolValues :many
SELECT (v.pool || ' ' || v.value)::text AS subject, ('held by ' || string_agg(v.machine_id::text, ' and '))::text AS detail
FROM pool_values v GROUP BY v.pool || ' ' || v.value HAVING count(*) > 1
UNION ALL
SELECT v.pool || ' ' || v.value, 'held by ' || v.machine_id || ', and also listed as free'
FROM pool_values v JOIN (SELECT s.pool, generate_series(s.first, s.last) AS value FROM free_spans s WHERE s.last - s.first < 32) f
  ON f.pool = 'pools.' || v.pool AND f.value = v.value
UNION ALL
SELECT v.pool || ' ' || v.value, 'held by ' || v.machine_id || ', and also listed as free'
FROM free_spans s JOIN pool_values v ON v.pool = substr(s.pool, 7) AND v.value BETWEEN s.first AND s.last
WHERE s.pool LIKE 'pools.%' AND s.last - s.first >= 32;

-- name: VerifyDPUs :many
SELECT (d.dpu ->> 'bmc_mac')::text AS subject, ('paired with the hosts ' || string_agg(d.mac::text, ' and '))::text AS detail
FROM (SELECT h.mac, jsonb_array_elements(h.pairing -> 'dpus') AS dpu FROM explored_managed_hosts h
      WHERE h.mac NOT IN (SELECT w.mac FROM due w WHERE w.phase = 'identification')) d
GROUP BY d.dpu ->> 'bmc_mac' HAVING count(*) > 1
UNION ALL
SELECT m.kind || ' ' || m.serial, 'is the machines ' || string_agg(m.id::text, ' and ')
FROM machines m WHERE m.serial <> '' GROUP BY m.kind || ' ' || m.serial HAVING count(*) > 1;

-- VerifyMachines looks at the hosts that the creator is done with.
-- name: VerifyMachines :many
WITH settled AS (
    SELECT m.id, m.bmc_mac, coalesce(h.pairing -> 'dpus', '[]') AS dpus, (h.pairing ->> 'boot_mac')::macaddr AS boot_mac,
           h.pairing -> 'partial' IS NOT NULL AS partial
    FROM machines m
    JOIN explored_managed_hosts h ON h.mac = m.bmc_mac AND h.reason = ''
    JOIN progress p ON p.mac = m.bmc_mac AND p.phase = 'creation' AND p.state = 'done'
    WHERE m.bmc_mac NOT IN (SELECT w.mac FROM due w WHERE w.phase IN ('identification', 'creation')))
SELECT s.id::text AS subject, 'its DPU machines are not those of its pairing'::text AS detail FROM settled s
-- A host that is not running keeps the DPUs that it does not list.
WHERE ARRAY(SELECT d.bmc_mac FROM machines d WHERE d.host_id = s.id
            AND (NOT s.partial OR s.dpus @> jsonb_build_array(jsonb_build_object('bmc_mac', d.bmc_mac))) ORDER BY 1)
   <> ARRAY(SELECT (dpu ->> 'bmc_mac')::macaddr FROM jsonb_array_elements(s.dpus) dpu ORDER BY 1)
UNION ALL
SELECT d.id::text, 'has no value from pool ' || wanted
FROM settled s JOIN machines d ON d.host_id = s.id, unnest(@pools::text[]) wanted
WHERE NOT EXISTS (SELECT FROM pool_values v WHERE v.machine_id = d.id AND v.pool = wanted)
UNION ALL
SELECT s.id::text, 'has no admin address' FROM settled s
WHERE @admin_addresses::boolean AND jsonb_array_length(s.dpus) > 0 AND s.boot_mac NOT IN (SELECT a.mac FROM addresses a)
UNION ALL
SELECT m.id::text, 'has no interface for its BMC' FROM machines m
WHERE NOT EXISTS (SELECT FROM interfaces i WHERE i.machine_id = m.id AND i.mac = m.bmc_mac)
UNION ALL
SELECT i.mac::text, 'is an interface of no machine' FROM interfaces i
WHERE NOT EXISTS (SELECT FROM machines m WHERE m.id = i.machine_id)
UNION ALL
SELECT p.mac::text, 'is done with creation, and has no machine' FROM progress p
WHERE p.phase = 'creation' AND p.state = 'done' AND NOT EXISTS (SELECT FROM machines m WHERE m.bmc_mac = p.mac)
UNION ALL
SELECT p.mac::text, 'is done with init, and has no ready machine' FROM progress p
WHERE p.phase = 'init' AND p.state = 'done' AND NOT EXISTS (SELECT FROM machines m WHERE m.bmc_mac = p.mac AND m.ready_at IS NOT NULL);

-- VerifyUnfinished finds the BMCs that are stuck with no work pending. A DPU's creation is its host's work,
-- and a BMC that waits for another key or phase has a reason in place of a due row.
-- name: VerifyUnfinished :many
WITH owed AS (SELECT d.mac FROM due d UNION SELECT c.mac FROM claims c UNION SELECT g.mac FROM gate_waiters g),
covered AS (
    SELECT o.mac FROM owed o
    UNION SELECT (jsonb_array_elements(h.pairing -> 'dpus') ->> 'bmc_mac')::macaddr FROM explored_managed_hosts h JOIN owed o ON o.mac = h.mac)
SELECT p.mac::text AS subject, ('is pending in ' || p.phase || ', and nothing is due')::text AS detail FROM progress p
WHERE p.state = 'pending' AND NOT EXISTS (SELECT FROM covered c WHERE c.mac = p.mac)
  AND (p.reason = '' OR p.phase IN ('exploration', 'preingestion', 'init') AND p.reason <> 'awaiting_preingestion')
UNION ALL
SELECT p.mac::text, 'is done with ' || p.phase || ', and never entered ' || steps.next
FROM progress p
JOIN (SELECT unnest(ARRAY['exploration', 'preingestion', 'creation']) AS phase, unnest(ARRAY['preingestion', 'identification', 'init']) AS next) steps
  ON steps.phase = p.phase
WHERE p.state = 'done' AND NOT EXISTS (SELECT FROM progress n WHERE n.mac = p.mac AND n.phase = steps.next)
  AND NOT EXISTS (SELECT FROM covered c WHERE c.mac = p.mac)
UNION ALL
SELECT g.holder::text, 'holds a place at ' || g.gate || ' with no change under way, and nothing is due' FROM gate_slots g
WHERE g.holder IS NOT NULL AND NOT EXISTS (SELECT FROM steps s WHERE s.mac = g.holder)
  AND NOT EXISTS (SELECT FROM covered c WHERE c.mac = g.holder);

-- name: VerifyCounts :many
SELECT concat_ws(' ', c.scope, nullif(c.name, ''), nullif(c.state, ''), nullif(c.reason, ''))::text AS subject,
       ('counted as ' || sum(c.counted) || ', but there are ' || sum(c.actual))::text AS detail
FROM (
    SELECT k.scope, k.name, k.state, k.reason, k.n AS counted, 0 AS actual FROM counts k
    UNION ALL SELECT d.scope, d.name, d.state, d.reason, d.n, 0 FROM count_deltas d
    UNION ALL SELECT 'progress', p.phase, p.state, p.reason, 0, 1 FROM progress p
    UNION ALL SELECT 'alerts', '', '', a.reason, 0, 1 FROM alerts a
    UNION ALL SELECT 'expected', x.kind, '', '', 0, 1 FROM expected x
    UNION ALL SELECT 'machines', m.kind, CASE WHEN m.ready_at IS NULL THEN 'created' ELSE 'ready' END, '', 0, 1 FROM machines m
    UNION ALL SELECT 'verdicts', j.kind, j.verdict, unnest(string_to_array(j.tallies, ',')), 0, 1 FROM verdicts j
    UNION ALL SELECT 'images', due.image ->> 'id', due.image ->> 'state', due.image ->> 'description', 0, 1
              FROM (SELECT jsonb_array_elements(s.state #> '{state,images}') AS image FROM steps s) due
    UNION ALL SELECT 'addresses', i.segment, '', '', 0, 1 FROM addresses i
    UNION ALL SELECT 'pool_values', v.pool, '', '', 0, 1 FROM pool_values v) c
GROUP BY c.scope, c.name, c.state, c.reason HAVING sum(c.counted) <> sum(c.actual);

-- name: VerifyVerdicts :many
WITH owed AS (
    SELECT unnest(b.macs) AS mac FROM inspection_backlog b
    UNION SELECT d.mac FROM due d WHERE d.phase = 'inspection' UNION SELECT c.mac FROM claims c WHERE c.phase = 'inspection')
SELECT m.bmc_mac::text AS subject, 'has no verdict, and no inspection is due'::text AS detail FROM machines m
WHERE NOT EXISTS (SELECT FROM verdicts v WHERE v.mac = m.bmc_mac) AND NOT EXISTS (SELECT FROM owed o WHERE o.mac = m.bmc_mac)
UNION ALL
SELECT v.mac::text, 'is accepted, and has no inspection' FROM verdicts v
WHERE v.verdict = 'accepted' AND NOT EXISTS (SELECT FROM inspections i WHERE i.mac = v.mac)
UNION ALL
SELECT 'configuration ' || c.id, 'is counted with ' || sum(c.counted) || ' members, but has ' || sum(c.actual)
FROM (
    SELECT g.id, (SELECT coalesce(sum(r.value::bigint), 0) FROM json_each_text(g.members) r) AS counted, 0 AS actual FROM configurations g
    UNION ALL SELECT (w.move ->> 'configuration')::bigint, (w.move ->> 'n')::bigint, 0
              FROM (SELECT json_array_elements(moves) AS move FROM configuration_moves) w
    UNION ALL SELECT unnest(ARRAY[j.hardware, j.placement]), 0, 1 FROM verdicts j) c
WHERE c.id <> 0 GROUP BY c.id HAVING sum(c.counted) <> sum(c.actual);

-- SurveyPaces gives each phase's samples, as ages, and how long the front of its queue has been due.
-- name: SurveyPaces :many
SELECT w.phase::text AS name,
       ARRAY(SELECT extract(epoch FROM now() - unnest(p.ats)) FROM paces p WHERE p.phase = w.phase)::float8[] AS ages,
       ARRAY(SELECT unnest(p.passed) FROM paces p WHERE p.phase = w.phase)::bigint[] AS passed,
       ARRAY(SELECT unnest(p.pending) FROM paces p WHERE p.phase = w.phase)::bigint[] AS pending,
       coalesce(extract(epoch FROM now() - least(
           (SELECT e.at FROM due e WHERE e.phase = w.phase AND e.cause = 'event' ORDER BY e.at LIMIT 1),
           (SELECT t.at FROM due t WHERE t.phase = w.phase AND t.cause <> 'event' AND t.at <= now()
              AND NOT EXISTS (SELECT FROM claims c WHERE c.mac = t.mac OFFSET 0) ORDER BY t.at LIMIT 1))), 0)::float8 AS overdue_seconds
FROM (SELECT unnest(@phases::text[]) AS phase) w;

-- SurveyClaims counts up to n of a phase's running jobs. The table is as large as the stages' slots, whatever the fleet.
-- name: SurveyClaims :one
SELECT count(*) FROM (SELECT 1 FROM claims c WHERE c.phase = @phase ORDER BY c.expires_at LIMIT @n) held;

-- SurveyExamples gives the first n BMCs with each reason, and the first n with each alert.
-- name: SurveyExamples :many
SELECT w.label::text AS label, e.mac::macaddr AS mac, e.stage::text AS stage, e.state::text AS state
FROM (SELECT unnest(@reasons::text[]) AS label) w, LATERAL (
    (SELECT p.mac, p.phase AS stage, p.state FROM progress p WHERE p.reason = w.label AND p.reason <> '' ORDER BY p.mac LIMIT @n)
    UNION ALL
    (SELECT a.mac, '', '' FROM alerts a WHERE a.reason = w.label AND a.reason <> '' ORDER BY a.mac LIMIT @n)) e;

-- SurveyRackEndpoints pages through the racks' entries and machines, and the DPUs that their hosts list.
-- name: SurveyRackEndpoints :many
SELECT member.mac::macaddr AS mac FROM (
    SELECT x.mac FROM expected x WHERE x.rack = ANY (@racks::text[]) AND x.rack <> ''
    UNION
    SELECT m.bmc_mac FROM machines m WHERE m.rack = ANY (@racks::text[]) AND m.rack <> ''
    UNION
    SELECT unnest(ARRAY(
        SELECT d.mac FROM endpoints d WHERE d.serial <> '' AND d.kind = 'dpu' AND d.serial = ANY (ARRAY(
            SELECT upper(btrim(jsonb_array_elements_text(jsonb_path_query_array(h.entry, '$.fallback_dpu_serials[*]') || coalesce(
                (SELECT jsonb_path_query_array(e.report::jsonb, '$.dpus[*].serial') FROM endpoints e WHERE e.mac = h.mac), '[]'))))))))
    FROM expected h WHERE h.rack = ANY (@racks::text[]) AND h.rack <> '') member
WHERE member.mac > coalesce(@after::macaddr, '00:00:00:00:00:00') AND (@why::text = ''
    OR EXISTS (SELECT FROM progress p WHERE p.mac = member.mac AND p.reason = @why::text OFFSET 0)
    OR EXISTS (SELECT FROM alerts a WHERE a.mac = member.mac AND a.reason = @why::text OFFSET 0))
ORDER BY member.mac LIMIT @n;

-- name: StatusHavingReason :many
SELECT p.mac FROM progress p WHERE p.mac = ANY (@macs::macaddr[]) AND coalesce(p.reason = @why::text, false)
UNION
SELECT a.mac FROM alerts a WHERE a.mac = ANY (@macs::macaddr[]) AND coalesce(a.reason = @why::text, false);

-- name: SurveyMachinePage :many
SELECT m.* FROM machines m WHERE m.id > @after AND m.kind = ANY (@kinds::text[])
  AND (coalesce(cardinality(@racks::text[]), 0) = 0 OR m.rack = ANY (@racks::text[])) AND (@why::text = ''
    OR EXISTS (SELECT FROM progress p WHERE p.mac = m.bmc_mac AND p.reason = @why::text OFFSET 0)
    OR EXISTS (SELECT FROM alerts a WHERE a.mac = m.bmc_mac AND a.reason = @why::text OFFSET 0))
ORDER BY m.id LIMIT @n;

-- name: SurveyRackEntries :many
SELECT x.rack, count(*) AS entries FROM expected x WHERE x.rack = ANY (@racks::text[]) AND x.rack <> '' GROUP BY x.rack;

-- SurveyOutstanding returns, for each entry that has not passed the phase, its BMC or else that of a DPU
-- which lags, with the reason from its first unfinished phase. With no racks it reads the whole list.
-- name: SurveyOutstanding :many
SELECT lagging.mac, coalesce((
    SELECT r.reason FROM progress r WHERE r.mac = lagging.mac AND r.state <> 'done'
    ORDER BY array_position(@phases::text[], r.phase) LIMIT 1), '')::text AS why
FROM (
    SELECT (CASE
        WHEN NOT EXISTS (SELECT FROM progress p WHERE p.mac = x.mac AND p.phase = @goal::text AND p.state = 'done' OFFSET 0) THEN x.mac
        ELSE (SELECT d.bmc_mac FROM machines d WHERE d.host_id = (SELECT h.id FROM machines h WHERE h.bmc_mac = x.mac)
              AND NOT EXISTS (SELECT FROM progress q WHERE q.mac = d.bmc_mac AND q.phase = @goal::text AND q.state = 'done' OFFSET 0)
              LIMIT 1)
        END)::macaddr AS mac
    FROM (SELECT a.mac FROM expected a WHERE coalesce(cardinality(@racks::text[]), 0) = 0
          UNION ALL
          SELECT b.mac FROM expected b WHERE b.rack = ANY (@racks::text[]) AND b.rack <> '') x OFFSET 0) lagging
WHERE lagging.mac IS NOT NULL ORDER BY lagging.mac;

-- SurveyUnreadLeases finds, among the first n BMCs with each reason, those that have no entry and are stuck in exploration.
-- name: SurveyUnreadLeases :many
SELECT f.mac::macaddr AS mac
FROM (SELECT unnest(@reasons::text[]) AS label) w, LATERAL (
    SELECT p.mac, p.phase FROM progress p WHERE p.reason = w.label AND p.reason <> '' ORDER BY p.mac LIMIT @n) f
WHERE f.phase = 'exploration' AND NOT EXISTS (SELECT FROM expected x WHERE x.mac = f.mac OFFSET 0);

-- SurveyPrefix gives the next n MACs in a range, and the next n serials and names from a prefix on.
-- name: SurveyPrefix :many
(SELECT p.mac::text AS key FROM progress p
 WHERE p.mac BETWEEN CAST(sqlc.arg(low)::text AS macaddr) AND CAST(sqlc.arg(high)::text AS macaddr) AND p.phase = 'dhcp' ORDER BY p.mac LIMIT @n)
UNION (SELECT e.serial FROM endpoints e WHERE e.serial >= upper(@prefix::text) AND e.serial <> '' ORDER BY e.serial LIMIT @n)
UNION (SELECT x.serial FROM expected x WHERE x.serial >= upper(@prefix::text) ORDER BY x.serial LIMIT @n)
UNION (SELECT y.name FROM expected y WHERE y.name >= @prefix::text AND y.name <> '' ORDER BY y.name LIMIT @n);

-- SurveyDetails counts the details among the first n BMCs with a reason, the most frequent first.
-- name: SurveyDetails :many
SELECT f.detail, count(*) AS total
FROM (SELECT p.detail FROM progress p WHERE p.reason = @reason AND p.reason <> '' ORDER BY p.mac LIMIT @n) f
GROUP BY f.detail ORDER BY total DESC, f.detail;

-- SurveyHealth reads a row for each firmware image, and PostgreSQL's own counters.
-- name: SurveyHealth :one
SELECT (SELECT count(*) FROM (SELECT r.stopped FROM rollouts r ORDER BY r.id) images WHERE images.stopped) AS rollouts_stopped,
       coalesce(d.tup_returned, 0)::bigint AS rows_read,
       coalesce(d.tup_inserted + d.tup_updated + d.tup_deleted, 0)::bigint AS rows_written
FROM pg_catalog.pg_stat_database d WHERE d.datname = current_database();

-- SurveyInHand gives up to n BMCs of each kind that a stage is talking to, or is due to look at now.
-- name: SurveyInHand :many
(SELECT c.mac FROM claims c ORDER BY c.expires_at LIMIT @n)
UNION
SELECT d.mac FROM (SELECT unnest(@phases::text[]) AS phase) w, LATERAL (
    (SELECT e.mac FROM due e WHERE e.phase = w.phase AND e.cause = 'event' ORDER BY e.at LIMIT @n)
    UNION ALL
    (SELECT t.mac FROM due t WHERE t.phase = w.phase AND t.cause <> 'event' AND t.at <= now() ORDER BY t.at LIMIT @n)) d;

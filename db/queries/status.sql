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

-- SurveyClaims counts up to n of a phase's conversations. The slots bound the table, not the fleet.
-- name: SurveyClaims :one
SELECT count(*) FROM (SELECT 1 FROM claims c WHERE c.phase = @phase ORDER BY c.expires_at LIMIT @n) held;

-- SurveyExamples gives the first n BMCs with each reason, and the first n with each alert.
-- name: SurveyExamples :many
SELECT w.label::text AS label, e.mac::macaddr AS mac, e.stage::text AS stage, e.standing::text AS standing
FROM (SELECT unnest(@reasons::text[]) AS label) w, LATERAL (
    (SELECT p.mac, p.phase AS stage, p.state AS standing FROM progress p WHERE p.reason = w.label AND p.reason <> '' ORDER BY p.mac LIMIT @n)
    UNION ALL
    (SELECT a.mac, '', '' FROM alerts a WHERE a.reason = w.label AND a.reason <> '' ORDER BY a.mac LIMIT @n)) e;

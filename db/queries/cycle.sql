-- Only the benchmark's cycle engine uses these queries. They read whole tables, as the system that it models does.

-- name: SurveyCycleEndpoints :many
SELECT e.mac, e.kind, e.failures, (CASE WHEN @with_reports::boolean THEN e.report END)::jsonb AS report,
       coalesce(p.state = 'done', false)::boolean AS complete, coalesce(p.reason = 'awaiting_login', false)::boolean AS flagged
FROM endpoints e LEFT JOIN progress p ON p.mac = e.mac AND p.phase = 'preingestion'
WHERE p.state = 'done' OR NOT @complete_only::boolean ORDER BY e.mac;

-- name: SurveyCycleEntries :many
SELECT mac, entry FROM expected;

-- name: SurveyCycleAddresses :many
SELECT * FROM addresses WHERE state <> 'set_aside' ORDER BY mac;

-- name: SurveyCyclePairings :many
SELECT * FROM explored_managed_hosts ORDER BY mac;

-- SurveyCyclePreingesting leaves out the BMCs that have an exploration error, or that wait for a fresh report.
-- name: SurveyCyclePreingesting :many
SELECT p.mac FROM progress p JOIN endpoints e ON e.mac = p.mac
WHERE p.phase = 'preingestion' AND p.state <> 'done' AND e.failures = 0 AND (p.reason <> 'awaiting_report' OR e.explored_at >= p.since)
UNION SELECT s.mac FROM steps s JOIN progress p ON p.mac = s.mac AND p.phase = s.phase WHERE s.phase = 'preingestion' AND p.state = 'done'
UNION SELECT h.mac FROM explored_managed_hosts h WHERE h.reason = 'changing_dpu_mode'
UNION SELECT (jsonb_array_elements(h.pairing -> 'wrong_mode') ->> 'bmc_mac')::macaddr FROM explored_managed_hosts h WHERE h.reason = 'changing_dpu_mode';

-- name: SurveyCycleManagedHosts :many
SELECT id FROM machines WHERE host_id IS NULL AND (ready_at IS NULL OR @ready_too::boolean);

-- name: SurveyCycleManagedHost :many
SELECT h.bmc_mac, h.ready_at FROM machines h WHERE h.id = @id
UNION ALL SELECT d.bmc_mac, d.ready_at FROM machines d WHERE d.host_id = @id;

-- SurveyCycleTakeInit says of each due row whether it asks for a step at once.
-- name: SurveyCycleTakeInit :many
DELETE FROM due WHERE mac = ANY (@macs::macaddr[]) AND coalesce(phase = 'init', false) RETURNING (at <= clock_timestamp())::boolean AS now;

-- name: SurveyCycleDropDue :exec
DELETE FROM due WHERE phase <> 'init';

-- name: SurveyCycleProgress :many
SELECT phase, state, entered_at, started_at, left_at FROM progress;

-- name: VerdictsOf :many
SELECT * FROM verdicts WHERE mac = ANY (@macs::macaddr[]);

-- name: VerdictWatches :many
SELECT mac, watch, read_at, reread_after FROM verdicts WHERE mac = ANY (@macs::macaddr[]);

-- VerdictConfirm dates the stored inspections anew, once a probe has read the same parts again.
-- name: VerdictConfirm :exec
UPDATE verdicts SET read_at = @now::timestamptz WHERE mac = ANY (@macs::macaddr[]);

-- name: VerdictPut :exec
INSERT INTO verdicts (mac, kind, verdict, findings, unchecked, judged_at, read_at, tallies, state, watch, rack,
                      hardware, hardware_revision, placement, placement_revision)
SELECT unnest(@macs::macaddr[]), unnest(@kinds::text[]), unnest(@verdicts::text[]), unnest(@findings::json[]),
       unnest(@uncheckeds::json[]), unnest(@judged_ats::timestamptz[]),
       nullif(unnest(@read_ats::timestamptz[]), '0001-01-01 00:00:00+00'),
       unnest(@tallies::text[]), unnest(@states::json[]), unnest(@watches::json[]), unnest(@racks::text[]),
       unnest(@hardwares::bigint[]), unnest(@hardware_revisions::bigint[]),
       unnest(@placements::bigint[]), unnest(@placement_revisions::bigint[])
ON CONFLICT (mac) DO UPDATE SET kind = excluded.kind, verdict = excluded.verdict, findings = excluded.findings,
    unchecked = excluded.unchecked, judged_at = excluded.judged_at, read_at = excluded.read_at, tallies = excluded.tallies,
    state = excluded.state, watch = excluded.watch, rack = excluded.rack,
    hardware = excluded.hardware, hardware_revision = excluded.hardware_revision,
    placement = excluded.placement, placement_revision = excluded.placement_revision;

-- name: VerdictReread :exec
UPDATE verdicts SET reread_after = @now::timestamptz WHERE mac = ANY (@macs::macaddr[]);

-- VerdictWake wakes the inspector for those of the machines that it has begun on. The others are in its backlog.
-- name: VerdictWake :exec
INSERT INTO due (phase, mac, at, cause)
SELECT 'inspection', begun.mac, @now, 'timer' FROM (
    SELECT v.mac FROM verdicts v WHERE v.mac = ANY (@macs::macaddr[])
    UNION SELECT c.mac FROM claims c WHERE c.mac = ANY (@macs::macaddr[]) AND c.phase = 'inspection') begun;

-- VerdictsJudgedBy returns the members of each configuration that were judged by the revision beside it.
-- name: VerdictsJudgedBy :many
SELECT member.mac FROM (SELECT unnest(@ids::bigint[]) AS id, unnest(@revisions::bigint[]) AS revision) stale,
LATERAL (
    SELECT h.mac FROM verdicts h WHERE h.hardware = stale.id AND h.hardware_revision = stale.revision AND h.hardware <> 0
    UNION ALL
    SELECT p.mac FROM verdicts p WHERE p.placement = stale.id AND p.placement_revision = stale.revision AND p.placement <> 0
    OFFSET 0) member;

-- name: SurveyMachineKeys :many
SELECT bmc_mac FROM machines;

-- SurveySKUKeys returns the entries that name one of these SKUs, or one that is not stored.
-- name: SurveySKUKeys :many
SELECT x.mac FROM expected x
WHERE x.entry ->> 'sku' = ANY (@names::text[]) OR x.entry ->> 'sku' <> ALL (ARRAY(SELECT s.name FROM skus s)) AND x.entry ->> 'sku' <> '';

-- name: VerdictSKUs :many
SELECT * FROM skus WHERE name = ANY (@names::text[]);

-- name: VerdictAnySKU :one
SELECT EXISTS (SELECT FROM skus);

-- name: VerdictWaivers :many
SELECT id, machine_id, finding, who, why, at FROM waivers WHERE machine_id = ANY (@ids::uuid[]) AND ended_at IS NULL;

-- name: VerdictEndWaivers :exec
UPDATE waivers SET ended_at = @now::timestamptz WHERE id = ANY (@ids::bigint[]) AND coalesce(ended_at IS NULL, false);

-- LeaksBeyondVerdicts counts the BMCs that have this reason or alert, and whose verdict lacks this tally.
-- name: LeaksBeyondVerdicts :one
SELECT count(*) FROM (
    SELECT p.mac FROM progress p WHERE p.reason = @why::text AND p.reason <> ''
    UNION SELECT a.mac FROM alerts a WHERE a.reason = @why::text AND a.reason <> '') wet
WHERE NOT coalesce((SELECT @tally::text = ANY (string_to_array(v.tallies, ',')) FROM verdicts v WHERE v.mac = wet.mac), false);

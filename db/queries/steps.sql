-- name: StepsOf :many
SELECT * FROM steps WHERE mac = ANY (@macs::macaddr[]) AND phase = @phase;

-- name: StepsAmong :many
SELECT mac FROM steps WHERE mac = ANY (@macs::macaddr[]);

-- name: StepPut :exec
INSERT INTO steps (mac, phase, state) SELECT unnest(@macs::macaddr[]), @phase, unnest(@states::jsonb[])
ON CONFLICT (mac, phase) DO UPDATE SET state = excluded.state, cleared = false, flash_ended = false;

-- StepUpdate does not bring back the row of an endpoint that was deleted meanwhile.
-- name: StepUpdate :many
UPDATE steps s SET state = n.state
FROM (SELECT unnest(@macs::macaddr[]) AS mac, unnest(@states::jsonb[]) AS state) n
WHERE s.mac = ANY (@macs::macaddr[]) AND s.phase = @phase AND s.mac = n.mac
RETURNING s.mac, s.cleared;

-- name: StepDrop :exec
DELETE FROM steps WHERE mac = ANY (@macs::macaddr[]) AND phase = @phase;

-- StepFinish drops the rows that an operator has not cleared, and returns their MACs.
-- name: StepFinish :many
DELETE FROM steps WHERE mac = ANY (@macs::macaddr[]) AND phase = @phase AND NOT cleared RETURNING mac;

-- name: StepDropAll :exec
DELETE FROM steps WHERE mac = ANY (@macs::macaddr[]);

-- name: StepClear :exec
UPDATE steps SET cleared = true WHERE mac = ANY (@macs::macaddr[]);

-- name: StepEndFlash :exec
UPDATE steps SET flash_ended = true WHERE mac = @mac AND phase = @phase;

-- name: SurveyStepKeys :many
SELECT phase, mac FROM steps;

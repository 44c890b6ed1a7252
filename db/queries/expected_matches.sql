-- name: CorrectionsOf :many
SELECT * FROM expected_corrections WHERE former = ANY (@macs::macaddr[]);

-- name: CorrectionPut :exec
INSERT INTO expected_corrections (former, mac) VALUES (@former, @mac)
ON CONFLICT (former) DO UPDATE SET mac = excluded.mac;

-- name: CorrectionsFollow :exec
UPDATE expected_corrections SET mac = @mac WHERE mac = @former;

-- name: CorrectionsDropFrom :exec
DELETE FROM expected_corrections WHERE former = ANY (@macs::macaddr[]);

-- name: CorrectionsDropTo :exec
DELETE FROM expected_corrections WHERE mac = ANY (@macs::macaddr[]);

-- SurveySharing returns the entries that have one of the serials or names, or are in one of the racks.
-- Each IN becomes a hash table, where ANY would search its whole list for every row.
-- name: SurveySharing :many
SELECT x.mac, x.kind, x.serial, x.name, x.rack, coalesce(x.entry ->> 'slot', '')::text AS slot FROM expected x
WHERE x.mac NOT IN (SELECT unnest(@without::macaddr[]))
  AND (x.serial IN (SELECT unnest(@serials::text[]))
       OR lower(x.name) IN (SELECT lower(unnest(@names::text[])))
       OR x.rack IN (SELECT unnest(@racks::text[])))
ORDER BY x.mac;

-- name: ExploredAmong :many
SELECT mac FROM endpoints WHERE mac = ANY (@macs::macaddr[]) AND coalesce(report IS NOT NULL, false);

-- name: ExpectedPausedAmong :many
SELECT mac FROM expected WHERE mac = ANY (@macs::macaddr[]) AND paused;

-- name: ExpectedPauseAll :exec
UPDATE expected SET paused = true WHERE mac = ANY (@macs::macaddr[]);

-- ExpectedSendQueued does nothing. It has a result, so the transaction sends its queued writes with it.
-- name: ExpectedSendQueued :one
SELECT true;

-- SurveyRackNames returns every rack's name, the most used first.
-- name: SurveyRackNames :many
SELECT named.rack FROM (
    SELECT x.rack FROM expected x WHERE x.rack <> ''
    UNION ALL SELECT p.rack FROM expected_pending p WHERE p.rack <> ''
    UNION ALL SELECT r.id FROM racks r
) named GROUP BY named.rack ORDER BY count(*) DESC, named.rack;

-- name: RackEntriesOf :many
SELECT id, entry FROM racks WHERE id = ANY (@ids::text[]);

-- name: ExpectedSerialsOf :many
SELECT mac, serial FROM expected WHERE mac = ANY (@macs::macaddr[]);

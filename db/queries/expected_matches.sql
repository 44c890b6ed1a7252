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

-- ExpectedSharing returns the entries that have one of the serials or names, or are in one of the racks.
-- name: ExpectedSharing :many
SELECT x.mac, x.kind, x.serial, x.name, x.rack, coalesce(x.entry ->> 'slot', '')::text AS slot
FROM expected x WHERE x.serial = ANY (@serials::text[])
UNION
SELECT x.mac, x.kind, x.serial, x.name, x.rack, coalesce(x.entry ->> 'slot', '')::text
FROM expected x WHERE lower(x.name) = ANY (@names::text[]) AND x.name <> ''
UNION
SELECT x.mac, x.kind, x.serial, x.name, x.rack, coalesce(x.entry ->> 'slot', '')::text
FROM expected x WHERE x.rack = ANY (@racks::text[]) AND x.rack <> ''
ORDER BY mac LIMIT @n;

-- SurveyRackNames returns every rack's name, the most used first.
-- name: SurveyRackNames :many
SELECT named.rack FROM (
    SELECT x.rack FROM expected x WHERE x.rack <> ''
    UNION ALL SELECT p.rack FROM expected_pending p WHERE p.rack <> ''
    UNION ALL SELECT r.id FROM racks r
) named GROUP BY named.rack ORDER BY count(*) DESC, named.rack;

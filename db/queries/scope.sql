-- name: ModelsSeenAdd :exec
INSERT INTO models_seen (vendor, model)
SELECT DISTINCT n.vendor, n.model FROM (SELECT unnest(@vendors::text[]) AS vendor, unnest(@models::text[]) AS model) n
ORDER BY n.vendor, n.model
ON CONFLICT DO NOTHING;

-- name: SurveyModelsSeen :many
SELECT vendor, model FROM models_seen ORDER BY vendor, model;

-- name: SurveyRacksWithoutEntries :many
SELECT n.id::text FROM unnest(@racks::text[]) n (id)
WHERE NOT EXISTS (SELECT FROM expected x WHERE x.rack = n.id AND x.rack <> '');

-- SurveyScopeHasEntry reports whether an entry carries all of the labels, in one of the racks if any are given.
-- name: SurveyScopeHasEntry :one
SELECT scope_has_entry(@labels::jsonb, @racks::text[]) AS found;

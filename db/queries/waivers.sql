-- name: WaiverAdd :one
INSERT INTO waivers (machine_id, finding, finding_key, who, why, at)
VALUES (@machine_id, @finding, @finding_key, @who, @why, @at) RETURNING id;

-- name: WaiverByID :many
SELECT * FROM waivers WHERE id = @id;

-- name: SurveyWaiverPage :many
SELECT * FROM waivers WHERE id > @after AND (@ended_too::boolean OR ended_at IS NULL) ORDER BY id LIMIT @n;

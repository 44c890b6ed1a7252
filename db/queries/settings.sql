-- name: SettingGet :one
SELECT coalesce((SELECT value FROM settings WHERE name = @name), '')::text;

-- SettingSet affects one row if the value is new, and none otherwise.
-- name: SettingSet :execrows
INSERT INTO settings (name, value) VALUES (@name, @value)
ON CONFLICT (name) DO UPDATE SET value = excluded.value WHERE settings.value <> excluded.value;

-- SettingInit returns the stored value, which is the given one only on first use.
-- name: SettingInit :one
INSERT INTO settings (name, value) VALUES (@name, @value)
ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value;

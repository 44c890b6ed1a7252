-- name: SurveyPendingPage :many
SELECT key, entry FROM expected_pending WHERE key > @after::text ORDER BY key LIMIT @n;

-- name: PendingOf :many
SELECT * FROM expected_pending WHERE key = ANY (@keys::text[]);

-- name: PendingPut :exec
INSERT INTO expected_pending (key, kind, serial, name, rack, entry, logins)
SELECT unnest(@keys::text[]), unnest(@kinds::text[]), unnest(@serials::text[]), unnest(@names::text[]),
       unnest(@racks::text[]), unnest(@entries::jsonb[]), unnest(@logins::bytea[])
ON CONFLICT (key) DO UPDATE SET kind = excluded.kind, serial = excluded.serial, name = excluded.name,
    rack = excluded.rack, entry = excluded.entry, logins = excluded.logins;

-- name: PendingDrop :exec
DELETE FROM expected_pending WHERE key = ANY (@keys::text[]);

-- name: SurveyPending :many
SELECT key, kind, serial, name, rack, coalesce(entry ->> 'slot', '')::text AS slot FROM expected_pending ORDER BY key;

-- name: SurveyPendingInRacks :many
SELECT key, kind, serial, name, rack, coalesce(entry ->> 'slot', '')::text AS slot FROM expected_pending
WHERE rack = ANY (@racks::text[]) AND rack <> '' ORDER BY rack, key;

-- name: SurveyPendingKinds :many
SELECT kind, count(*) AS n FROM expected_pending GROUP BY kind;

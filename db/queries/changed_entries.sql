-- name: ChangedEntriesAdd :exec
INSERT INTO changed_entries (macs) VALUES (@macs);

-- name: ChangedEntriesTake :many
DELETE FROM changed_entries RETURNING macs;

-- ChangedEntriesProbed returns those of the BMCs whose first probe has begun.
-- name: ChangedEntriesProbed :many
SELECT e.mac FROM endpoints e WHERE e.mac = ANY (@macs::macaddr[])
UNION SELECT c.mac FROM claims c WHERE c.mac = ANY (@macs::macaddr[]);

-- name: ChangedEntriesAddressed :many
SELECT mac FROM addresses WHERE mac = ANY (@macs::macaddr[]) AND state <> 'set_aside';

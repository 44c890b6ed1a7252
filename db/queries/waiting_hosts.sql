-- WaitingHostAdd leaves out a host that is identified, unless its report has changed.
-- name: WaitingHostAdd :exec
INSERT INTO waiting_hosts (mac)
SELECT n.mac FROM (SELECT unnest(@macs::macaddr[]) AS mac, unnest(@changed::boolean[]) AS changed) n
WHERE n.changed OR NOT EXISTS (SELECT FROM explored_managed_hosts h WHERE h.mac = n.mac AND h.reason = '' OFFSET 0)
ORDER BY n.mac
ON CONFLICT DO NOTHING;

-- name: WaitingHostPage :many
SELECT mac FROM waiting_hosts WHERE mac > coalesce(@after::macaddr, '00:00:00:00:00:00') ORDER BY mac LIMIT @n;

-- name: WaitingHostDrop :execrows
DELETE FROM waiting_hosts WHERE ctid = ANY (ARRAY(
    SELECT w.ctid FROM waiting_hosts w WHERE w.mac = ANY (@macs::macaddr[]) FOR UPDATE SKIP LOCKED));

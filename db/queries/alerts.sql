-- name: AlertRaise :many
INSERT INTO alerts AS a (mac, reason, detail, since)
SELECT unnest(@macs::macaddr[]), unnest(@reasons::text[]), unnest(@details::text[]), @now
ON CONFLICT (mac, reason) DO UPDATE SET detail = excluded.detail WHERE a.detail <> excluded.detail
RETURNING a.*;

-- name: AlertClear :many
DELETE FROM alerts a WHERE a.mac = ANY (@macs::macaddr[])
  AND coalesce((a.mac, a.reason) IN (SELECT unnest(@macs::macaddr[]), unnest(@reasons::text[])), false)
RETURNING a.*;

-- name: AlertsOf :many
SELECT * FROM alerts WHERE mac = ANY (@macs::macaddr[]) ORDER BY mac, reason;

-- name: AlertDrop :exec
DELETE FROM alerts WHERE mac = ANY (@macs::macaddr[]);

-- name: AlertedAmong :many
SELECT mac FROM alerts WHERE mac = ANY (@macs::macaddr[]) AND coalesce(reason = @reason::text, false);

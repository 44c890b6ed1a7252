-- name: PowerPut :exec
UPDATE endpoints e SET power = n.power, power_at = @now::timestamptz
FROM (SELECT unnest(@macs::macaddr[]) AS mac, unnest(@powers::text[]) AS power) n
WHERE e.mac = ANY (@macs::macaddr[]) AND e.mac = n.mac;

-- PowerSinceReport returns the power of each BMC that Muster has read or switched since its last report.
-- name: PowerSinceReport :many
SELECT mac, power FROM endpoints WHERE mac = ANY (@macs::macaddr[]) AND coalesce(power_at > explored_at, false);

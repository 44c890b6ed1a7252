-- AddressLock keeps the rows from being reclaimed or reserved during the transaction.
-- name: AddressLock :many
SELECT * FROM addresses WHERE mac = ANY (@macs::macaddr[]) AND state <> 'set_aside' FOR UPDATE;

-- AddressClients is AddressLock with all else that DHCP asks of a MAC, which it names by its place in the list, from 1.
-- A MAC of which nothing is known has no row, and a port that two machines list has two.
-- name: AddressClients :many
SELECT n.place::integer AS place, a.ip::inet AS ip, coalesce(a.segment, '')::text AS segment,
       coalesce(a.state = 'reserved', false)::boolean AS reserved, a.machine_id,
       coalesce(a.offered_at, now())::timestamptz AS offered_at, a.leased_at, coalesce(a.circuit_id, '')::text AS circuit_id,
       (p.state IS NOT NULL)::boolean AS tracked, coalesce(p.state <> 'done', false)::boolean AS awaited,
       coalesce(i.role, '')::text AS port_role, (SELECT m.bmc_mac FROM machines m WHERE m.id = i.machine_id)::macaddr AS bmc_mac
FROM (SELECT unnest(@macs::macaddr[]) AS mac, generate_series(1, cardinality(@macs::macaddr[])) AS place) n
LEFT JOIN LATERAL (SELECT ip, segment, state, machine_id, offered_at, leased_at, circuit_id FROM addresses
                   WHERE mac = n.mac AND state <> 'set_aside' FOR UPDATE) a ON true
LEFT JOIN LATERAL (SELECT state FROM progress WHERE mac = n.mac AND phase = 'dhcp' OFFSET 0) p ON true
LEFT JOIN LATERAL (SELECT role, machine_id FROM interfaces WHERE mac = n.mac OFFSET 0) i ON true
WHERE a.ip IS NOT NULL OR p.state IS NOT NULL OR i.role IS NOT NULL;

-- name: AddressesOf :many
SELECT * FROM addresses WHERE mac = ANY (@macs::macaddr[]) AND state <> 'set_aside';

-- name: AddressesAt :many
SELECT * FROM addresses WHERE ip = ANY (@ips::inet[]);

-- AddressesLockAt keeps an offer from becoming a lease during the transaction.
-- name: AddressesLockAt :many
SELECT * FROM addresses WHERE ip = ANY (@ips::inet[]) FOR UPDATE;

-- name: AddressAdd :exec
INSERT INTO addresses (ip, mac, segment, state, offered_at, reclaim_at)
SELECT unnest(@ips::inet[]), unnest(@macs::macaddr[]), @segment, 'dynamic', @now, @reclaim_at::timestamptz;

-- AddressOffer is AddressAdd that passes over any address that is in use, and returns those that it could give.
-- name: AddressOffer :many
INSERT INTO addresses (ip, mac, segment, state, offered_at, reclaim_at)
SELECT unnest(@ips::inet[]), unnest(@macs::macaddr[]), @segment, 'dynamic', @now, @reclaim_at::timestamptz
ON CONFLICT (ip) DO NOTHING RETURNING ip, mac;

-- AddressesUntaken locks the oldest offers that unlisted devices have not taken up. It goes by the
-- first offer, so that a client cannot keep an address by asking again and again.
-- name: AddressesUntaken :many
SELECT a.ip FROM addresses a
WHERE a.segment = @segment AND a.state = 'dynamic' AND a.leased_at IS NULL AND a.machine_id IS NULL
  AND a.offered_at >= @since AND a.offered_at <= @before
  AND coalesce(a.reclaim_at IS NOT NULL AND a.mac <> ALL (@spared::macaddr[]), false)
  AND NOT EXISTS (SELECT FROM progress p WHERE p.mac = a.mac OFFSET 0)
  AND NOT EXISTS (SELECT FROM interfaces i WHERE i.mac = a.mac OFFSET 0)
ORDER BY a.offered_at LIMIT @n FOR UPDATE OF a SKIP LOCKED;

-- name: AddressHold :exec
UPDATE addresses SET reclaim_at = @until::timestamptz WHERE ip = ANY (@ips::inet[]) AND coalesce(reclaim_at < @until::timestamptz, false);

-- AddressLease joins by ctid, or the planner may go through all the arrays for each row. The rows must be locked.
-- name: AddressLease :exec
UPDATE addresses a SET
    leased_at = CASE WHEN n.fresh THEN @now::timestamptz ELSE a.leased_at END,
    expires_at = greatest(a.expires_at, @expires_at::timestamptz),
    reclaim_at = CASE WHEN a.state = 'dynamic' THEN greatest(a.expires_at, @expires_at::timestamptz) END,
    vendor_class = coalesce(nullif(n.vendor_class, ''), a.vendor_class),
    circuit_id = coalesce(nullif(n.circuit_id, ''), a.circuit_id)
FROM (SELECT unnest(@ips::inet[]) AS ip, unnest(@fresh::boolean[]) AS fresh,
             unnest(@vendor_classes::text[]) AS vendor_class, unnest(@circuit_ids::text[]) AS circuit_id) n
WHERE a.ctid = (SELECT o.ctid FROM addresses o WHERE o.ip = n.ip);

-- name: AddressRelease :exec
UPDATE addresses SET expires_at = @now::timestamptz, reclaim_at = CASE WHEN state = 'dynamic' THEN @now::timestamptz END
WHERE ip = ANY (@ips::inet[]) AND leased_at IS NOT NULL;

-- AddressSetAside takes addresses from their holders, and keeps them at least until the lease ends.
-- name: AddressSetAside :exec
UPDATE addresses SET state = 'set_aside', reserved_by = NULL, machine_id = NULL,
                     reclaim_at = greatest(expires_at, @until::timestamptz)
WHERE ip = ANY (@ips::inet[]);

-- AddressLimitSetAside lets all but each MAC's newest set-aside addresses be reclaimed as soon as their leases end.
-- name: AddressLimitSetAside :exec
UPDATE addresses SET reclaim_at = greatest(expires_at, @now::timestamptz) WHERE ip = ANY (ARRAY(
    SELECT unnest(ARRAY(SELECT o.ip FROM addresses o WHERE o.mac = m.mac AND o.state = 'set_aside'
                        ORDER BY o.offered_at DESC OFFSET @keep::integer))
    FROM (SELECT unnest(@macs::macaddr[]) AS mac) m));

-- AddressAssign finds its rows as AddressLease does.
-- name: AddressAssign :exec
UPDATE addresses a SET machine_id = n.machine_id, reclaim_at = NULL
FROM (SELECT unnest(@ips::inet[]) AS ip, unnest(@machine_ids::uuid[]) AS machine_id) n
WHERE a.ctid = (SELECT o.ctid FROM addresses o WHERE o.ip = n.ip);

-- name: AddressesAssigned :many
SELECT * FROM addresses WHERE machine_id = ANY (@machine_ids::uuid[]);

-- name: AddressesLockAssigned :many
SELECT * FROM addresses WHERE machine_id = ANY (@machine_ids::uuid[]) FOR UPDATE;

-- name: AddressUnassign :exec
UPDATE addresses SET machine_id = NULL WHERE ip = ANY (@ips::inet[]);

-- name: AddressesOverdue :many
SELECT mac FROM addresses WHERE reclaim_at <= now() ORDER BY reclaim_at LIMIT @n;

-- AddressesToReclaim says of each overdue address whether its holder is known hardware,
-- and whether it has moved on to another address.
-- name: AddressesToReclaim :many
SELECT a.ip, a.mac, a.state, (a.leased_at IS NOT NULL)::boolean AS leased,
       EXISTS (SELECT FROM addresses o WHERE o.mac = a.mac AND o.state <> 'set_aside' AND o.ip <> a.ip OFFSET 0) AS has_another,
       (a.machine_id IS NOT NULL
        OR EXISTS (SELECT FROM expected x WHERE x.mac = a.mac OFFSET 0)
        OR EXISTS (SELECT FROM endpoints e WHERE e.mac = a.mac AND e.report IS NOT NULL OFFSET 0)
        OR EXISTS (SELECT FROM interfaces i WHERE i.mac = a.mac AND i.role <> 'dormant' OFFSET 0))::boolean AS known
FROM addresses a WHERE a.reclaim_at <= now() AND a.mac = ANY (@macs::macaddr[])
ORDER BY a.reclaim_at LIMIT @n FOR UPDATE OF a SKIP LOCKED;

-- name: AddressKeep :exec
UPDATE addresses SET reclaim_at = NULL WHERE ip = ANY (@ips::inet[]);

-- AddressReconsider undoes AddressKeep, for holders that may no longer be known.
-- name: AddressReconsider :exec
UPDATE addresses SET reclaim_at = expires_at
WHERE mac = ANY (@macs::macaddr[]) AND state <> 'set_aside' AND reserved_by IS NULL AND reclaim_at IS NULL;

-- name: AddressDrop :exec
DELETE FROM addresses WHERE ip = ANY (@ips::inet[]);

-- name: AddressesReserved :many
SELECT * FROM addresses WHERE reserved_by = ANY (@macs::macaddr[]) FOR UPDATE;

-- AddressReserve keeps the lease of a MAC that already has the address, and never takes another's.
-- name: AddressReserve :execrows
INSERT INTO addresses AS a (ip, mac, segment, reserved_by, state, offered_at)
SELECT unnest(@ips::inet[]), unnest(@macs::macaddr[]), unnest(@segments::text[]), unnest(@owners::macaddr[]), 'reserved', @now
ON CONFLICT (ip) DO UPDATE SET state = 'reserved', reserved_by = excluded.reserved_by, reclaim_at = NULL
WHERE a.mac = excluded.mac;

-- name: AddressesWithin :many
SELECT ip FROM addresses WHERE ip <<= @prefix::cidr ORDER BY ip;

-- name: AddressRename :exec
UPDATE addresses SET segment = @segment WHERE ip <<= @prefix::cidr AND segment <> @segment;

-- name: AddressUnreserve :exec
UPDATE addresses SET state = 'dynamic', reserved_by = NULL, reclaim_at = expires_at WHERE ip = ANY (@ips::inet[]);

-- name: LoginPut :exec
INSERT INTO logins (mac, state) SELECT unnest(@macs::macaddr[]), unnest(@states::json[])
ON CONFLICT (mac) DO UPDATE SET state = excluded.state;

-- name: LoginDrop :exec
DELETE FROM logins WHERE mac = ANY (@macs::macaddr[]);

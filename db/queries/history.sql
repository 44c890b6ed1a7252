-- name: HistoryAdd :exec
INSERT INTO history (mac, at, phase, what, detail)
SELECT unnest(@macs::macaddr[]), @now, unnest(@phases::text[]), unnest(@whats::text[]), unnest(@details::text[]);

-- name: HistoryOf :many
SELECT * FROM history WHERE mac = @mac ORDER BY id DESC LIMIT @n;

-- HistoryTrim looks only at the oldest rows, so it needs no index on the time.
-- name: HistoryTrim :execrows
DELETE FROM history d WHERE d.at < @before AND d.ctid = ANY (ARRAY(SELECT h.ctid FROM history h ORDER BY h.id LIMIT @n));

-- name: HistoryMove :exec
UPDATE history SET mac = @to_mac WHERE mac = @from_mac;

-- name: LookupPoolValue :many
SELECT (SELECT m.bmc_mac FROM machines m WHERE m.id = v.machine_id)::macaddr AS bmc_mac
FROM pool_values v WHERE v.pool = ANY (@pools::text[]) AND v.value = @value;

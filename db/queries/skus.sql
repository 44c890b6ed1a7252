-- name: SurveySKUs :many
SELECT * FROM skus ORDER BY name;

-- SurveySKUUses counts the entries that name each SKU, stored or not.
-- name: SurveySKUUses :many
SELECT named.sku::text AS name, count(*) AS entries
FROM (SELECT x.entry ->> 'sku' AS sku FROM expected x UNION ALL SELECT p.entry ->> 'sku' FROM expected_pending p) named
WHERE named.sku <> '' GROUP BY named.sku;

-- name: SKUPut :exec
INSERT INTO skus (name, sku) SELECT unnest(@names::text[]), unnest(@skus::jsonb[])
ON CONFLICT (name) DO UPDATE SET sku = excluded.sku;

-- name: SKUDrop :exec
DELETE FROM skus WHERE name = @name;

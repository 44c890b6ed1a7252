package query

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Catalog is the site's SKUs by name, and how many entries give each name, whether or not a SKU has it.
type Catalog struct {
	SKUs    map[string]inventory.SKU
	Entries map[string]int64
}

func ReadCatalog(ctx context.Context, q *db.Queries) (Catalog, error) {
	c := Catalog{map[string]inventory.SKU{}, map[string]int64{}}
	rows, err := q.SurveySKUs(ctx)
	if err != nil {
		return c, err
	}
	for _, row := range rows {
		var sku inventory.SKU
		if err := json.Unmarshal(row.Sku, &sku); err != nil {
			return c, fmt.Errorf("stored SKU %q: %w", row.Name, err)
		}
		c.SKUs[row.Name] = sku
	}
	uses, err := q.SurveySKUUses(ctx)
	for _, use := range uses {
		c.Entries[use.Name] = use.Entries
	}
	return c, err
}

func (c Catalog) Find(name string) (*client.StoredSKU, error) {
	sku, ok := c.SKUs[name]
	if !ok {
		return nil, refusal.NotFound.Errorf("there is no SKU %q: `muster sku list` shows them", name)
	}
	return &client.StoredSKU{SKU: sku, Entries: c.Entries[name]}, nil
}

// SKUs lists the SKUs by name.
func (s Reader) SKUs(ctx context.Context) (all []client.StoredSKU, _ error) {
	c, err := ReadCatalog(ctx, s.Store.Queries)
	for _, name := range slices.Sorted(maps.Keys(c.SKUs)) {
		all = append(all, client.StoredSKU{SKU: c.SKUs[name], Entries: c.Entries[name]})
	}
	return all, err
}

func (s Reader) SKU(ctx context.Context, name string) (*client.StoredSKU, error) {
	c, err := ReadCatalog(ctx, s.Store.Queries)
	if err != nil {
		return nil, err
	}
	return c.Find(name)
}

package command

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/operator/sku"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// CreateSKU stores a SKU that asks for what a good machine has.
func (s Runner) CreateSKU(ctx context.Context, t client.SKUTemplate) (*client.SKUChanges, error) {
	m, err := s.MachineRow(ctx, t.Like)
	if err != nil {
		return nil, err
	}
	macs := []inventory.MAC{m.BMCMAC}
	var made inventory.SKU
	// Owning the BMC keeps the inspector from storing another reading between the verdict and the parts.
	err = s.transact(ctx, false, macs, func(ctx context.Context, tx siteTx) error {
		sample, err := tx.sampleOf(ctx, m.BMCMAC)
		if err != nil {
			return err
		}
		if why := sample.Unfit(); why != "" {
			return refusal.Conflict.Errorf("no SKU can be made from %s: %s", m.BMCMAC, why)
		}
		made = sample.SKU(t.Name, t.Description)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s.putSKUs(ctx, []inventory.SKU{made}, t.Replace, false)
}

func (tx siteTx) sampleOf(ctx context.Context, mac inventory.MAC) (sample sku.Sample, _ error) {
	macs := []inventory.MAC{mac}
	assessed, err := query.AssessIn(ctx, tx.Queries, macs)
	if err != nil || assessed[mac] == nil {
		return sample, err
	}
	sample.Assessment = *assessed[mac]
	rows, err := tx.InspectionsOf(ctx, macs)
	if err != nil || len(rows) == 0 {
		return sample, err
	}
	sample.Certain = rows[0].LastSeen == nil
	return sample, json.Unmarshal(rows[0].Inspection, &sample.Inspection)
}

// ImportSKUs stores all of the SKUs or none, each in place of the stored SKU of its name.
func (s Runner) ImportSKUs(ctx context.Context, skus []inventory.SKU, dryRun bool) (*client.SKUChanges, error) {
	return s.putSKUs(ctx, skus, true, dryRun)
}

func (s Runner) putSKUs(ctx context.Context, skus []inventory.SKU, replace, dryRun bool) (*client.SKUChanges, error) {
	skus, err := sku.Normalize("", skus)
	if err != nil {
		return nil, err
	}
	return s.changeSKUs(ctx, dryRun, func(ctx context.Context, tx siteTx, c query.Catalog) ([]client.SKUChange, error) {
		var changes []client.SKUChange
		var names []string
		var documents [][]byte
		for _, given := range skus {
			outcome := client.SKUChanged
			switch old, exists := c.SKUs[given.Name]; {
			case !exists:
				outcome = client.SKUAdded
			case reflect.DeepEqual(old, given):
				outcome = client.SKUUnchanged
			case !replace:
				return nil, refusal.Conflict.Errorf("there is a SKU %q already; --replace overwrites it", given.Name)
			}
			if outcome != client.SKUUnchanged {
				names, documents = append(names, given.Name), append(documents, store.JSON(given))
			}
			c.SKUs[given.Name] = given
			stored := client.StoredSKU{SKU: given, Entries: c.Entries[given.Name]}
			changes = append(changes, client.SKUChange{StoredSKU: stored, Outcome: outcome})
		}
		return changes, tx.SKUPut(ctx, names, documents)
	})
}

// DeleteSKU removes a SKU. Without force it refuses one that is in use, whose machines would go unchecked.
func (s Runner) DeleteSKU(ctx context.Context, name string, force bool) (*client.SKUChanges, error) {
	return s.changeSKUs(ctx, false, func(ctx context.Context, tx siteTx, c query.Catalog) ([]client.SKUChange, error) {
		stored, err := c.Find(name)
		if err != nil {
			return nil, err
		}
		if stored.Entries > 0 && !force {
			return nil, refusal.Conflict.Errorf("entries that name SKU %q: %d; give them another sku_id first, "+
				"or use --force, and they are no longer checked against it", name, stored.Entries)
		}
		delete(c.SKUs, name)
		return []client.SKUChange{{StoredSKU: *stored, Outcome: client.SKUDeleted}}, tx.SKUDrop(ctx, name)
	})
}

// changeSKUs runs a change, which keeps the catalog up to date, and has the machines concerned judged again.
func (s Runner) changeSKUs(ctx context.Context, dryRun bool,
	change func(context.Context, siteTx, query.Catalog) ([]client.SKUChange, error),
) (*client.SKUChanges, error) {
	result := &client.SKUChanges{DryRun: dryRun}
	err := s.transact(ctx, dryRun, nil, func(ctx context.Context, tx siteTx) error {
		if err := tx.Lock(ctx, "skus"); err != nil {
			return err
		}
		catalog, err := query.ReadCatalog(ctx, tx.Queries)
		if err != nil {
			return err
		}
		result.Items, err = change(ctx, tx, catalog)
		if err != nil {
			return err
		}
		result.Warnings = skuWarnings(catalog, result.Items)
		var changed []string
		for _, item := range result.Items {
			if item.Outcome != client.SKUUnchanged {
				changed = append(changed, item.Name)
			}
		}
		if len(changed) == 0 {
			return nil
		}
		return tx.RejudgeSKUs(ctx, changed...)
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// skuWarnings names the given SKUs that check nothing, and the names in use that no SKU has.
func skuWarnings(c query.Catalog, changes []client.SKUChange) []string {
	const mostNamed = 20
	warnings := []string{}
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Entries)), func(name string) bool {
		_, stored := c.SKUs[name]
		return stored
	})
	for _, change := range changes {
		if change.Entries > 0 || change.Outcome == client.SKUDeleted {
			continue
		}
		warning := fmt.Sprintf("no entry names SKU %q, so it checks nothing yet: import the inventory with a "+
			"sku_id column, or run `muster expected set KEY --sku %s`", change.Name, reason.Quote(change.Name))
		if meant, ok := input.Closest(change.Name, missing); ok {
			warning += fmt.Sprintf("; did you mean %q, which entries name?", meant)
		}
		warnings = append(warnings, warning)
	}
	if len(c.SKUs) == 0 {
		return warnings
	}
	for _, name := range missing[:min(len(missing), mostNamed)] {
		warnings = append(warnings, fmt.Sprintf("there is no SKU %q, so the entries that name it (%d) are unverified",
			name, c.Entries[name]))
	}
	if more := len(missing) - mostNamed; more > 0 {
		warnings = append(warnings, fmt.Sprintf("the same goes for %d more names", more))
	}
	return warnings
}

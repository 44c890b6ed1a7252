package client

import (
	"context"
	"iter"
	"net/http"

	"github.com/muster/muster/pkg/inventory"
)

// StoredSKU is a SKU, and how many entries choose it.
type StoredSKU struct {
	inventory.SKU

	Entries int64 `json:"entries"`
}

// SKUTemplate asks for a SKU that is made from a machine.
type SKUTemplate struct {
	Name        string `json:"name" maxLength:"256"`
	Like        string `json:"like" maxLength:"256" doc:"The MAC, address, serial, name or id of a good machine."`
	Description string `json:"description,omitempty" maxLength:"1000"`
	Replace     bool   `json:"replace,omitempty" doc:"Overwrite a SKU of this name."`
}

// SKUImport holds SKUs to store. Each replaces the stored SKU of its name, and the others stay.
type SKUImport struct {
	Items []inventory.SKU `json:"items" nullable:"false"`
}

// SKUChanges says what a request did, or would do, to the SKUs.
type SKUChanges struct {
	Items    []SKUChange `json:"items" nullable:"false"`
	Warnings []string    `json:"warnings" nullable:"false" doc:"SKUs that no entry names, and names that no SKU has."`
	DryRun   bool        `json:"dry_run"`
}

// SKUChange is one SKU, and what became of it.
type SKUChange struct {
	StoredSKU

	Outcome SKUOutcome `json:"outcome" enum:"added,changed,unchanged,deleted"`
}

// SKUOutcome is what became of a SKU.
type SKUOutcome string

// The outcomes.
const (
	SKUAdded     SKUOutcome = "added"
	SKUChanged   SKUOutcome = "changed"
	SKUUnchanged SKUOutcome = "unchanged"
	SKUDeleted   SKUOutcome = "deleted"
)

// SKUs lists the SKUs by name.
func (c *Client) SKUs(ctx context.Context) iter.Seq2[StoredSKU, error] {
	return list[StoredSKU](ctx, c, "/skus", nil)
}

// SKU returns one SKU.
func (c *Client) SKU(ctx context.Context, name string) (*StoredSKU, error) {
	return get[StoredSKU](ctx, c, "/skus/"+escape(name), nil)
}

// CreateSKU stores a SKU that asks for what a good machine has.
func (c *Client) CreateSKU(ctx context.Context, template SKUTemplate) (*SKUChanges, error) {
	return post[SKUChanges](ctx, c, "/skus", nil, template)
}

// ImportSKUs stores all of the SKUs, or none.
func (c *Client) ImportSKUs(ctx context.Context, skus []inventory.SKU, dryRun bool) (*SKUChanges, error) {
	return post[SKUChanges](ctx, c, "/skus/import", flag("dry_run", dryRun), SKUImport{skus})
}

// DeleteSKU removes a SKU. Without force, it refuses a SKU that an entry names.
func (c *Client) DeleteSKU(ctx context.Context, name string, force bool) (*SKUChanges, error) {
	return call[SKUChanges](ctx, c, http.MethodDelete, "/skus/"+escape(name), flag("force", force), nil)
}

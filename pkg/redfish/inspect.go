package redfish

import (
	"context"

	"github.com/muster/muster/pkg/inventory"
)

var errNoInspection = failure(ClassRedfish, "reading parts is not implemented yet")

// Inspect reads the parts of the machine that report describes, and changes nothing.
func (c *Client) Inspect(context.Context, *inventory.Report) (*inventory.Inspection, error) {
	return nil, errNoInspection
}

// Leaks reads only the leak detectors. Without an error, a reading with none means that the machine has none.
func (c *Client) Leaks(context.Context, *inventory.Report) (inventory.Leaks, error) {
	return inventory.Leaks{}, errNoInspection
}

// CheckHealth returns the present digest of what an inspection asked to have watched.
func (c *Client) CheckHealth(context.Context, inventory.HealthWatch) (string, error) {
	return "", errNoInspection
}

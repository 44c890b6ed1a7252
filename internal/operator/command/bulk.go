package command

import (
	"context"
	"errors"

	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// BulkRequest is one page of an action on a selection.
type BulkRequest struct {
	client.MendSelection

	DryRun bool
	Cursor string
	Limit  int
}

// ApplyToSelection applies an action to one page of a selection. A BMC that refuses it is passed over.
func (s Runner) ApplyToSelection(ctx context.Context, action Action, req BulkRequest) (*client.Mended, error) {
	macs, out, err := s.selectPage(ctx, req, action.message)
	if err != nil {
		return nil, err
	}
	if action.hosts {
		macs, err = s.hostsFor(ctx, macs)
		if err != nil {
			return nil, err
		}
	}
	endpoints, err := s.EndpointsOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	// The page is one transaction. If some BMC refuses, each BMC gets its own.
	together := s.apply(ctx, action, req.DryRun, macs...)
	if _, refused := errors.AsType[*refusal.Error](together); together != nil && !refused {
		return nil, together
	}
	for _, e := range endpoints {
		var alone error
		if together != nil {
			alone = s.apply(ctx, action, req.DryRun, e.MAC)
		}
		if err := addOutcome(out, e, alone, e.MAC); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// DeleteMachines is DeleteMachine for one page of a selection.
func (s Runner) DeleteMachines(ctx context.Context, req BulkRequest, endpoints bool) (*client.Mended, error) {
	macs, out, err := s.selectPage(ctx, req, machineDeleted)
	if err != nil {
		return nil, err
	}
	macs, err = s.outermostMachines(ctx, req, macs)
	if err != nil {
		return nil, err
	}
	selected, err := s.EndpointsOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	for _, e := range selected {
		gone, err := s.deleteMachine(ctx, e.MAC.String(), endpoints, req.DryRun)
		if err := addOutcome(out, e, err, gone...); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// addOutcome records how one BMC fared. It returns err unless that is a refusal.
func addOutcome(m *client.Mended, e client.Endpoint, err error, concerned ...inventory.MAC) error {
	item := client.MendedItem{Endpoint: e}
	switch refused, ok := errors.AsType[*refusal.Error](err); {
	case ok:
		item.Refusal = refused.Message
	case err != nil:
		return err
	default:
		m.MACs = append(m.MACs, concerned...)
	}
	m.Items = append(m.Items, item)
	return nil
}

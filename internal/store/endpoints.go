package store

import (
	"context"
	"errors"
	"slices"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// Forget drops what is known of endpoints, apart from their logins, history and addresses.
func (tx *Tx) Forget(ctx context.Context, macs []inventory.MAC) error {
	if len(macs) == 0 {
		return nil
	}
	err := errors.Join(
		tx.EndpointDrop(ctx, macs), tx.AlertDrop(ctx, macs), tx.StepDropAll(ctx, macs), tx.SlotRelease(ctx, macs),
		tx.DropProgress(ctx, macs, inventory.Phases()...),
	)
	if err != nil {
		return err
	}
	expected, err := tx.ExpectedAmong(ctx, macs)
	for _, mac := range expected {
		tx.Enter(mac, inventory.PhaseDHCP)
	}
	return err
}

// DeleteEndpoints forgets endpoints that have no machine, and withdraws their addresses.
// A reserved address stays with its entry.
func (tx *Tx) DeleteEndpoints(ctx context.Context, cfg *config.Config, macs []inventory.MAC) error {
	if err := tx.Forget(ctx, macs); err != nil {
		return err
	}
	addresses, err := tx.AddressLock(ctx, macs)
	if err != nil {
		return err
	}
	for _, mac := range macs {
		tx.Emit(inventory.EndpointDeleted, mac)
	}
	return tx.Withdraw(ctx, cfg, slices.DeleteFunc(addresses, func(a db.Address) bool {
		return a.State == AddressReserved || a.MachineID.Valid
	}))
}

// SetLogins stores a BMC's login state when the transaction ends, or drops it if that is nil.
func (tx *Tx) SetLogins(mac inventory.MAC, state []byte) { tx.logins[mac] = state }

func (tx *Tx) writeLogins(ctx context.Context) error {
	var set, drop []inventory.MAC
	var states [][]byte
	for mac, state := range tx.logins {
		if state == nil {
			drop = append(drop, mac)
		} else {
			set = append(set, mac)
			states = append(states, state)
		}
	}
	return WriteAll(
		Write{Rows: len(set), Do: func() error { return tx.LoginPut(ctx, set, states) }},
		Write{Rows: len(drop), Do: func() error { return tx.LoginDrop(ctx, drop) }},
	)
}

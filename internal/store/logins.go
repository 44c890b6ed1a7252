package store

import (
	"context"

	"github.com/muster/muster/pkg/inventory"
)

// SetLogins stores a BMC's login state when the transaction ends, or drops it if that is nil.
func (tx *Tx) SetLogins(mac inventory.MAC, state []byte) { tx.logins[mac] = state }

func (tx *Tx) writeLogins(ctx context.Context) error {
	var (
		set, drop []inventory.MAC
		states    [][]byte
	)
	for mac, state := range tx.logins {
		if state == nil {
			drop = append(drop, mac)
		} else {
			set, states = append(set, mac), append(states, state)
		}
	}
	return WriteAll(
		Write{Rows: len(set), Do: func() error { return tx.LoginPut(ctx, set, states) }},
		Write{Rows: len(drop), Do: func() error { return tx.LoginDrop(ctx, drop) }},
	)
}

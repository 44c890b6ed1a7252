package command

import (
	"context"
	"slices"
	"unicode/utf8"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// RevealLogin returns the login that last worked on a BMC, or else its entry's.
// It first puts the request in the BMC's history. from is the address that asked.
func (s Runner) RevealLogin(ctx context.Context, key, from string) (revealed *client.RevealedLogin, _ error) {
	mac, err := s.ResolveOne(ctx, key)
	if refusal.Is(err, refusal.NotFound) {
		// A login outlives its endpoint, and may be the only copy of the password.
		if parsed, parseErr := inventory.ParseMAC(key); parseErr == nil {
			mac, err = parsed, nil
		}
	}
	if err != nil {
		return nil, err
	}
	macs := []inventory.MAC{mac}
	err = s.Store.Do(ctx, macs, func(ctx context.Context, tx *store.Tx) error {
		all, err := bmc.Load(ctx, s.Env, tx.Queries, macs)
		if err != nil {
			return err
		}
		tx.Note(mac, "", "login_revealed", "to an operator at "+from)
		revealed, err = reveal(&all[mac].Logins)
		return err
	})
	if err != nil {
		return nil, err
	}
	// A warning, so that a quiet log has it too.
	s.Log.Warn("revealed a BMC's login", zap.Stringer("mac", mac), zap.String("client", from))
	return revealed, nil
}

func reveal(l *credentials.Logins) (*client.RevealedLogin, error) {
	r := &client.RevealedLogin{MAC: l.MAC}
	switch known := l.State.Known; {
	case known != nil:
		password, err := l.Key.Open(l.MAC, known.Sealed)
		if err != nil {
			return nil, err
		}
		r.Username, r.Password, r.Source = known.Username, string(password), string(known.Source)
		r.Working = !l.State.Doubted
	case l.Entry != nil && l.Entry.Login.Password != "":
		r.Username, r.Password = l.Entry.Login.Username, string(l.Entry.Login.Password)
		r.Source = string(credentials.FromEntry)
	default:
		return nil, refusal.NotFound.Errorf("no login has worked on %s, and no entry gives it a password", l.MAC)
	}
	if l.State.Pending == nil {
		return r, nil
	}
	pending, err := l.Key.Open(l.MAC, l.State.Pending.Sealed)
	r.PendingPassword = string(pending)
	return r, err
}

// ExportLogins is Export with the logins. It first puts the request in each BMC's history.
// from is the address that asked.
func (s Runner) ExportLogins(ctx context.Context, filter client.ExportFilter, from string) (*client.Handoff, error) {
	h, err := s.Export(ctx, filter)
	if err != nil {
		return nil, err
	}
	revealed := 0
	for batch := range slices.Chunk(h.Items, exportBatch) {
		macs := column.Of(batch, func(a client.Asset) inventory.MAC { return a.BMCMAC })
		// The transaction changes only the history, so it need not own the BMCs.
		err := s.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
			all, err := bmc.Load(ctx, s.Env, tx.Queries, macs)
			if err != nil {
				return err
			}
			for i := range batch {
				if err := addExportLogin(&batch[i], all[macs[i]]); err != nil {
					return err
				}
				if batch[i].BMCPassword != "" {
					tx.Note(macs[i], "", "login_revealed", "in an export, to an operator at "+from)
					tx.OnCommit(func() { revealed++ })
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	s.Log.Warn("revealed BMC logins in an export",
		zap.Int("logins", revealed), zap.Strings("racks", filter.Racks), zap.String("client", from))
	return h, nil
}

// addExportLogin gives only a login that works: a tool that retries a wrong login locks the BMC.
func addExportLogin(a *client.Asset, access *bmc.Access) error {
	login, err := reveal(&access.Logins)
	switch {
	case refusal.Is(err, refusal.NotFound):
		a.NoLogin = "no password is known for its BMC"
	case err != nil:
		return err
	case login.PendingPassword != "":
		a.NoLogin = "its BMC's password is being changed"
	case !login.Working || login.Password == "":
		a.NoLogin = "no password is known to work on its BMC"
	case !utf8.ValidString(login.Password): // JSON would replace the odd bytes.
		a.NoLogin = "its BMC's password is not UTF-8, so no export can hold it exactly"
	default:
		a.BMCUsername, a.BMCPassword = login.Username, login.Password
	}
	return nil
}

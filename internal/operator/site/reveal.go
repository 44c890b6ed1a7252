package site

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/bmc"
	login "github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// RevealLogin returns the login that last worked on a BMC, or else its entry's, once the
// request is on record. client is the address that asked.
func (s Site) RevealLogin(ctx context.Context, key, client string) (revealed *RevealedLogin, _ error) {
	mac, err := s.resolveOne(ctx, key)
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Fault == NotFound {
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
		tx.Note(mac, "", "login_revealed", "to an operator at "+client)
		revealed, err = reveal(&all[mac].Ladder)
		return err
	})
	if err != nil {
		return nil, err
	}
	// A warning, so that a quiet log has it too.
	s.Log.Warn("revealed a BMC's login", zap.Stringer("mac", mac), zap.String("client", client))
	return revealed, nil
}

func reveal(l *login.Ladder) (*RevealedLogin, error) {
	r := &RevealedLogin{MAC: l.MAC}
	switch known := l.State.Known; {
	case known != nil:
		password, err := l.Key.Open(l.MAC, known.Sealed)
		if err != nil {
			return nil, err
		}
		r.Username, r.Password, r.Source, r.Working = known.Username, string(password), string(known.Source), !l.State.Doubted
	case l.Entry != nil && l.Entry.Login.Password != "":
		r.Username, r.Password, r.Source = l.Entry.Login.Username, string(l.Entry.Login.Password), string(login.FromEntry)
	default:
		return nil, NotFound.errorf("no login has worked on %s, and no entry gives it a password", l.MAC)
	}
	if l.State.Pending == nil {
		return r, nil
	}
	pending, err := l.Key.Open(l.MAC, l.State.Pending.Sealed)
	r.PendingPassword = string(pending)
	return r, err
}

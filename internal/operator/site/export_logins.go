package site

import (
	"context"
	"errors"
	"slices"
	"unicode/utf8"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/operator/export"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// ExportLogins is Export with the logins, once the request is on each BMC's record. client is
// the address that asked.
func (s Site) ExportLogins(ctx context.Context, filter ExportFilter, client string) (*export.Handoff, error) {
	h, err := s.Export(ctx, filter)
	if err != nil {
		return nil, err
	}
	revealed := 0
	for batch := range slices.Chunk(h.Items, exportBatch) {
		macs := make([]inventory.MAC, len(batch))
		for i := range batch {
			macs[i] = batch[i].BMCMAC
		}
		// It changes nothing but the history, so it holds up no key.
		err := s.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
			all, err := bmc.Load(ctx, s.Env, tx.Queries, macs)
			for i := 0; err == nil && i < len(batch); i++ {
				if err = addExportLogin(&batch[i], all[macs[i]]); batch[i].BMCPassword != "" {
					tx.Note(macs[i], "", "login_revealed", "in an export, to an operator at "+client)
					tx.OnCommit(func() { revealed++ })
				}
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	s.Log.Warn("revealed BMC logins in an export", zap.Int("logins", revealed), zap.Strings("racks", filter.Racks), zap.String("client", client))
	return h, nil
}

// addExportLogin gives only a login that works: a tool that retries a wrong one locks the BMC.
func addExportLogin(a *export.Asset, access *bmc.Access) error {
	login, err := reveal(&access.Ladder)
	switch _, none := errors.AsType[*Error](err); {
	case none:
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

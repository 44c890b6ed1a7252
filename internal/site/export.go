package site

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/export"
	"github.com/muster/muster/internal/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/text"
	"github.com/muster/muster/pkg/inventory"
)

// exportBatch is how many BMCs share a transaction.
const exportBatch = 1000

// ExportFilter narrows an export. An empty list lets all through.
type ExportFilter struct {
	Kinds []inventory.Kind
	Racks []string
	// NotReady lets in machines that are only created, or blocked.
	NotReady bool
}

// Export reads one snapshot of the site's machines.
func (s Site) Export(ctx context.Context, filter ExportFilter) (*export.Handoff, error) {
	if len(filter.Kinds) == 0 {
		filter.Kinds = []inventory.Kind{inventory.KindHost, inventory.KindDPU, inventory.KindSwitch, inventory.KindPowerShelf}
	}
	kinds, racks := store.Strings(filter.Kinds), make([]string, len(filter.Racks))
	for i, rack := range filter.Racks {
		racks[i] = text.Clean(rack, maxKey)
	}
	var (
		all       []db.SurveyNamesRow
		rows      []db.SurveyAssetsRow
		uncreated []db.SurveyUncreatedRow
		unknown   []string
	)
	err := s.Store.Snapshot(ctx, func(ctx context.Context, q *db.Queries) (err error) {
		if unknown, err = q.SurveyRacksUnknown(ctx, racks); err != nil || len(unknown) > 0 {
			return err
		}
		if all, err = q.SurveyNames(ctx); err != nil {
			return err
		}
		if rows, err = q.SurveyAssets(ctx, store.Strings(inventory.Phases()), kinds, racks); err != nil {
			return err
		}
		uncreated, err = q.SurveyUncreated(ctx, kinds, racks)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(unknown) > 0 {
		return nil, NotFound.errorf("there is no rack %q: `muster racks list` shows them", unknown[0])
	}

	type naming struct{ name, taken string }
	names, given := make(map[uuid.UUID]naming, len(all)), make(export.Names, len(all))
	for _, m := range all {
		name, taken := given.Give(m.ID, m.Kind, m.Serial, m.Name)
		names[m.ID] = naming{name, taken}
	}
	h := &export.Handoff{Items: make([]export.Asset, 0, len(rows)), DNSServers: s.Config.DHCP.DNSServers, NTPServers: s.Config.DHCP.NTPServers}
	for i := range rows {
		a, err := s.exportAsset(&rows[i])
		if err != nil {
			return nil, err
		}
		a.Name, a.NameTaken, a.Host = names[a.ID].name, names[a.ID].taken, names[a.HostID].name
		if a.State == export.Ready || filter.NotReady {
			h.Items = append(h.Items, a)
		} else {
			h.LeftOut = append(h.LeftOut, export.Omission{Name: a.Name, BMCMAC: a.BMCMAC, State: a.State})
		}
	}
	for _, x := range uncreated {
		h.LeftOut = append(h.LeftOut, export.Omission{Name: x.Name, BMCMAC: x.MAC, State: export.Expected})
	}
	slices.SortFunc(h.Items, func(a, b export.Asset) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(h.LeftOut, func(a, b export.Omission) int { return a.BMCMAC.Compare(b.BMCMAC) })
	return h, nil
}

func (s Site) exportAsset(row *db.SurveyAssetsRow) (export.Asset, error) {
	var d record.Details
	err := json.Unmarshal(row.Details, &d)
	a := export.Asset{
		ID: row.ID, Kind: row.Kind, State: export.Created, Serial: row.Serial, Rack: row.Rack, Slot: row.Slot, HostID: row.HostID.UUID,
		Vendor: d.Vendor, Model: d.Model, PartNumber: d.PartNumber, SKU: d.SKU, Description: d.Description, Labels: d.Labels,
		BMCMAC: row.BMCMAC, BMCIP: row.BMCIP, BMCPort: s.Config.SiteExplorer.OverrideTargetPort, BMCFirmware: row.BMCFirmware,
		SystemPath: row.SystemPath, BootMAC: d.BootMAC, AdminIP: row.AdminIP,
		Power: inventory.PowerState(row.Power), ProbeFailures: int(row.Failures),
	}
	if row.Blocked {
		a.State = export.Blocked
	} else if row.ReadyAt != nil {
		a.State = export.Ready
	}
	if row.ExploredAt != nil {
		a.ExploredAt = row.ExploredAt.UTC()
	}
	if _, segment, ok := s.Config.NetworkOf(a.AdminIP); ok {
		a.AdminNetmask, _ = netip.AddrFromSlice(net.CIDRMask(segment.Prefix.Bits(), 32))
		a.AdminGateway = segment.Gateway
	}
	return a, err
}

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
	default:
		a.BMCUsername, a.BMCPassword = login.Username, login.Password
	}
	return nil
}

// ExportRefresh is a request for probes.
type ExportRefresh struct {
	MACs []inventory.MAC `json:"macs" nullable:"false"`
}

// ExportRefreshed says when probes were asked for.
type ExportRefreshed struct {
	At time.Time `json:"at" doc:"A machine's explored_at is at least this once its probe has succeeded."`
}

// RefreshForExport has machines' BMCs probed now. It passes over a MAC that is no machine's.
func (s Site) RefreshForExport(ctx context.Context, macs []inventory.MAC) (*ExportRefreshed, error) {
	var result ExportRefreshed
	for batch := range slices.Chunk(macs, exportBatch) {
		err := s.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
			if result.At.IsZero() {
				result.At = tx.Now.UTC()
			}
			machines, err := tx.MachinesByBMC(ctx, batch)
			for _, m := range machines {
				tx.Emit(inventory.EndpointRequested, m.BMCMAC)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return &result, nil
}

package site

import (
	"context"
	"encoding/json"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/export"
	"github.com/muster/muster/internal/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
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
		filter.Kinds = Kinds()
	}
	kinds, racks := store.Strings(filter.Kinds), Filter{Racks: filter.Racks}.racks()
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

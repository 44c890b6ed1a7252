package query

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/operator/export"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// exportSnapshot is the site at one moment.
type exportSnapshot struct {
	names      []db.SurveyNamesRow
	assets     []db.SurveyAssetsRow
	uncreated  []db.SurveyUncreatedRow
	withoutMAC []db.SurveyPendingRow
	failures   failures
	verdicts   handoffVerdicts
}

func (s Reader) readForExport(ctx context.Context, kinds, racks []string) (snap exportSnapshot, _ error) {
	err := s.Store.Snapshot(ctx, func(ctx context.Context, q *db.Queries) error {
		var errs [6]error
		snap.names, errs[0] = q.SurveyNames(ctx)
		snap.assets, errs[1] = q.SurveyAssets(ctx, kinds, racks)
		snap.uncreated, errs[2] = q.SurveyUncreated(ctx, kinds, racks)
		snap.withoutMAC, errs[3] = q.SurveyPending(ctx)
		snap.failures, errs[4] = surveyFailures(ctx, q)
		snap.verdicts, errs[5] = surveyHandoffVerdicts(ctx, q, racks)
		return cmp.Or(errs[:]...) // The first failure ends the transaction, and so causes the others.
	})
	snap.withoutMAC = slices.DeleteFunc(snap.withoutMAC, func(row db.SurveyPendingRow) bool {
		return !slices.Contains(kinds, string(row.Kind)) || len(racks) > 0 && !slices.Contains(racks, row.Rack)
	})
	return snap, err
}

// Export reads one snapshot of the site's machines.
func (s Reader) Export(ctx context.Context, filter client.ExportFilter) (*client.Handoff, error) {
	if len(filter.Kinds) == 0 {
		filter.Kinds = client.Kinds()
	}
	if err := s.CheckRacks(ctx, filter.Racks); err != nil {
		return nil, err
	}
	snap, err := s.readForExport(ctx, column.Strings(filter.Kinds), cleanRacks(filter.Racks))
	if err != nil {
		return nil, err
	}

	names := exportNames(snap.names)
	h := &client.Handoff{
		Items:      make([]client.Asset, 0, len(snap.assets)),
		DNSServers: s.Config.DHCP.DNSServers, NTPServers: s.Config.DHCP.NTPServers,
	}
	for i := range snap.assets {
		row := &snap.assets[i]
		a, err := s.exportAsset(row)
		if err != nil {
			return nil, err
		}
		a.Name, a.NameTaken, a.Host = names[a.ID].name, names[a.ID].taken, names[a.HostID].name
		var why string
		a.State, why = exportState(row, snap.failures)
		verdict := snap.verdicts.of(a.BMCMAC)
		a.Verdict = verdict.verdict
		omission := client.Omission{Name: a.Name, BMCMAC: a.BMCMAC, State: a.State, Why: why}
		switch {
		case a.State != client.AssetReady && (!filter.NotReady || !a.State.InService()):
			h.LeftOut = append(h.LeftOut, omission)
		case !filter.NotAccepted && verdict.withholds(a.State):
			omission.Verdict, omission.Why = verdict.verdict, verdict.why
			h.LeftOut = append(h.LeftOut, omission)
			if verdict.verdict == inventory.VerdictPending {
				h.Pending++
			}
		default:
			h.Items = append(h.Items, a)
		}
	}
	for _, x := range snap.uncreated {
		h.LeftOut = append(h.LeftOut, client.Omission{
			Name: x.Name, BMCMAC: x.MAC, State: client.AssetExpected, Why: "it is no machine yet",
		})
	}
	for _, row := range snap.withoutMAC {
		h.LeftOut = append(h.LeftOut, client.Omission{
			Name: cmp.Or(row.Name, row.Key), State: client.AssetExpected,
			Why: "its row in the inventory has no MAC yet",
		})
	}
	slices.SortFunc(h.Items, func(a, b client.Asset) int { return strings.Compare(a.Name, b.Name) })
	slices.SortStableFunc(h.LeftOut, func(a, b client.Omission) int { return a.BMCMAC.Compare(b.BMCMAC) })
	return h, nil
}

// exportName is a machine's name, and the name that it wanted if another machine has that.
type exportName struct{ name, taken string }

// exportNames names the machines that are listed first. A machine that has lost its entry has lost
// the entry's name too, which belongs to its replacement.
func exportNames(oldestFirst []db.SurveyNamesRow) map[uuid.UUID]exportName {
	names, given := make(map[uuid.UUID]exportName, len(oldestFirst)), make(export.Names, len(oldestFirst))
	for _, m := range oldestFirst {
		if m.Listed {
			name, taken := given.Give(m.ID, m.Kind, m.Serial, m.Name)
			names[m.ID] = exportName{name, taken}
		}
	}
	for _, m := range oldestFirst {
		if !m.Listed {
			name, taken := given.Give(m.ID, m.Kind, m.Serial, "")
			names[m.ID] = exportName{name, taken}
		}
	}
	return names
}

// exportState gives a machine's state and, unless it is ready, why.
func exportState(m *db.SurveyAssetsRow, failed failures) (_ client.AssetState, why string) {
	failure, hasFailure := failed[m.BMCMAC]
	switch isDPU := m.Kind == inventory.KindDPU; {
	case isDPU && !m.HostID.Valid:
		return client.AssetDetached, "no host has this DPU any more"
	case isDPU && !m.Listed:
		return client.AssetRemoved, "its host's entry was removed, or names another BMC"
	case !m.Listed:
		return client.AssetRemoved, "its entry was removed, or names another BMC"
	case hasFailure:
		return failure.state, failure.describe(m.BMCMAC)
	case m.ReadyAt == nil:
		return client.AssetCreated, "it is not ready yet"
	}
	return client.AssetReady, ""
}

func (s Reader) exportAsset(row *db.SurveyAssetsRow) (client.Asset, error) {
	var d record.Details
	err := json.Unmarshal(row.Details, &d)
	a := client.Asset{
		ID: row.ID, Kind: row.Kind, Serial: row.Serial, Rack: row.Rack, Slot: row.Slot, HostID: row.HostID.UUID,
		Vendor: d.Vendor, Model: d.Model, PartNumber: d.PartNumber, SKU: d.SKU,
		Description: d.Description, Labels: d.Labels,
		BMCMAC: row.BMCMAC, BMCIP: row.BMCIP, BMCPort: s.Config.SiteExplorer.OverrideTargetPort,
		BMCFirmware: row.BMCFirmware, SystemPath: row.SystemPath, BootMAC: d.BootMAC, AdminIP: row.AdminIP,
		Power: inventory.PowerState(row.Power), ProbeFailures: int(row.Failures),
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

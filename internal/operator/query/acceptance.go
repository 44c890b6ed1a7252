package query

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// AcceptanceSnapshot is the site's verdicts at one moment. Its items' hardware is kept as it is
// stored, and decoded for one item at a time.
type AcceptanceSnapshot struct {
	client.Acceptance

	hardware map[inventory.MAC]*db.AcceptanceHardwareRow
}

// WithHardware yields each item with its hardware, if that was asked for.
func (snap *AcceptanceSnapshot) WithHardware() iter.Seq2[client.Assessment, error] {
	return func(yield func(client.Assessment, error) bool) {
		for _, item := range snap.Items {
			var err error
			item.Hardware, err = hardwareOf(snap.hardware[item.BMCMAC])
			if !yield(item, err) {
				return
			}
		}
	}
}

// Acceptance is SnapshotAcceptance with everything decoded.
func (s Reader) Acceptance(ctx context.Context, filter client.AcceptanceFilter) (*client.Acceptance, error) {
	snap, err := s.SnapshotAcceptance(ctx, filter)
	if err != nil {
		return nil, err
	}
	whole := snap.Acceptance
	whole.Items, err = client.Collect(snap.WithHardware())
	return &whole, err
}

// SnapshotAcceptance gives a verdict on every entry in the racks, and on their DPUs.
// The rules are in acceptance_rules.go.
func (s Reader) SnapshotAcceptance(ctx context.Context, filter client.AcceptanceFilter) (*AcceptanceSnapshot, error) {
	racks := cleanRacks(filter.Racks)
	snap := &AcceptanceSnapshot{}
	err := s.Store.Snapshot(ctx, func(ctx context.Context, q *db.Queries) (err error) {
		snap.At, err = q.AcceptanceMoment(ctx)
		if err != nil {
			return err
		}
		macs, err := q.SurveyAcceptanceKeys(ctx, racks)
		if err != nil {
			return err
		}
		snap.Items, err = surveyAssessments(ctx, q, macs, racks)
		if err != nil || !filter.Parts {
			return err
		}
		rows, err := q.AcceptanceHardware(ctx, macs)
		snap.hardware = store.Index(rows, func(row *db.AcceptanceHardwareRow) inventory.MAC { return row.MAC })
		return err
	})
	if err != nil {
		return nil, err
	}
	snap.At = snap.At.UTC()
	snap.Counts = map[inventory.Verdict]int64{}
	for _, verdict := range inventory.Verdicts() {
		snap.Counts[verdict] = 0
	}
	filled := map[string]bool{}
	for _, item := range snap.Items {
		snap.Counts[item.Verdict]++
		filled[item.Rack] = true
	}
	for _, rack := range racks {
		if !filled[rack] {
			return nil, refusal.NotFound.Errorf("no entry is in rack %q: `muster racks list` shows the racks", rack)
		}
	}
	snap.AllAccepted = len(snap.Items) > 0 && snap.Counts[inventory.VerdictAccepted] == snap.Total()
	snap.Items = slices.DeleteFunc(snap.Items, func(a client.Assessment) bool {
		return filter.OmitAccepted && a.Verdict == inventory.VerdictAccepted
	})
	sortAssessments(snap.Items)
	return snap, nil
}

// surveyAssessments assesses the BMCs, and the racks' rows that have no MAC.
func surveyAssessments(
	ctx context.Context, q *db.Queries, macs []inventory.MAC, racks []string,
) ([]client.Assessment, error) {
	byMAC, err := AssessIn(ctx, q, macs)
	if err != nil {
		return nil, err
	}
	items := make([]client.Assessment, 0, len(byMAC))
	for _, a := range byMAC {
		items = append(items, *a)
	}
	withoutMAC, err := q.SurveyPending(ctx)
	for _, row := range withoutMAC {
		if len(racks) == 0 || slices.Contains(racks, row.Rack) {
			a := client.Assessment{
				Name: row.Name, Kind: row.Kind, Serial: string(row.Serial), Rack: row.Rack, Slot: row.Slot,
			}
			judgeWithoutMAC(&a)
			items = append(items, a)
		}
	}
	return items, err
}

// Assess returns the verdict on each BMC that has an entry or a machine, without its hardware.
func (s Reader) Assess(ctx context.Context, macs []inventory.MAC) (map[inventory.MAC]*client.Assessment, error) {
	return AssessIn(ctx, s.Store.Queries, macs)
}

// AssessIn is Assess within a transaction.
func AssessIn(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*client.Assessment, error) {
	all, err := describeAssessed(ctx, q, macs)
	if err != nil {
		return nil, err
	}
	return all, judgeAssessed(ctx, q, all)
}

// judgeAssessed fills in each BMC's verdict and findings.
func judgeAssessed(ctx context.Context, q *db.Queries, all map[inventory.MAC]*client.Assessment) error {
	verdicts, err := q.AcceptanceVerdicts(ctx, string(reason.Leak), slices.Collect(maps.Keys(all)))
	if err != nil {
		return err
	}
	uncreated := maps.Clone(all)
	for _, row := range verdicts {
		a := all[row.MAC]
		delete(uncreated, row.MAC)
		err := cmp.Or(json.Unmarshal(row.Findings, &a.Findings), json.Unmarshal(row.Unchecked, &a.Unchecked))
		if err != nil {
			return fmt.Errorf("stored findings of %s: %w", row.MAC, err)
		}
		a.Verdict, a.Findings = row.Verdict, append([]inventory.Finding{}, a.Findings...)
		if row.ReadAt != nil {
			a.InspectedAt = row.ReadAt.UTC()
		}
		completeVerdict(a, row.Held, slices.Contains(strings.Split(row.Tallies, ","), record.TallyLastingDoubt))
	}
	return assessUncreated(ctx, q, uncreated)
}

// describeAssessed says what and where each BMC is, from its machine and its entry or its host's.
func describeAssessed(
	ctx context.Context, q *db.Queries, macs []inventory.MAC,
) (map[inventory.MAC]*client.Assessment, error) {
	machines, err := q.MachinesByBMC(ctx, macs)
	if err != nil {
		return nil, err
	}
	hostIDs := map[uuid.UUID]bool{}
	for _, m := range machines {
		hostIDs[m.HostID.UUID] = true
	}
	hostRows, err := q.MachinesByID(ctx, slices.Collect(maps.Keys(hostIDs)))
	if err != nil {
		return nil, err
	}
	hosts := store.Index(hostRows, func(m *db.Machine) uuid.UUID { return m.ID })
	entries, err := store.Entries(ctx, q, DistinctMACs(append(BMCsOf(hostRows), macs...)))
	if err != nil {
		return nil, err
	}
	all := make(map[inventory.MAC]*client.Assessment, len(macs))
	for _, mac := range macs {
		if x := entries[mac]; x != nil {
			all[mac] = &client.Assessment{
				BMCMAC: mac, Name: x.Name, Kind: x.Kind, Serial: x.Serial, SKU: x.SKU, Rack: x.Rack, Slot: x.Slot,
			}
		}
	}
	for _, m := range machines {
		var details record.Details
		if err := json.Unmarshal(m.Details, &details); err != nil {
			return nil, err
		}
		a := cmp.Or(all[m.BMCMAC], &client.Assessment{BMCMAC: m.BMCMAC, Name: m.Name, Rack: m.Rack})
		a.MachineID, a.Kind, a.Serial = m.ID, m.Kind, cmp.Or(string(m.Serial), a.Serial)
		a.Vendor, a.Model = details.Vendor, details.Model
		if host := hosts[m.HostID.UUID]; host != nil {
			x := cmp.Or(entries[host.BMCMAC], &inventory.Expected{Name: host.Name, Rack: host.Rack})
			a.Host, a.HostMAC = cmp.Or(x.Name, string(host.Serial), x.Serial), host.BMCMAC
			a.Rack, a.Slot = cmp.Or(x.Rack, a.Rack), x.Slot
		}
		all[m.BMCMAC] = a
	}
	return all, nil
}

func assessUncreated(ctx context.Context, q *db.Queries, all map[inventory.MAC]*client.Assessment) error {
	if len(all) == 0 {
		return nil
	}
	macs := slices.Collect(maps.Keys(all))
	// This is read before the reasons, so that work which ends in between shows in one or the other.
	inHand, err := q.AcceptanceInHand(ctx, macs)
	if err != nil {
		return err
	}
	progress, err := readProgress(ctx, q, macs)
	if err != nil {
		return err
	}
	busy := store.Index(inHand, func(mac *inventory.MAC) inventory.MAC { return *mac })
	for mac, a := range all {
		judgeUncreated(a, progress[mac], busy[mac] != nil)
	}
	reports, err := q.AcceptanceReports(ctx, macs)
	for _, r := range reports {
		a := all[r.MAC]
		a.Serial, a.Vendor, a.Model = cmp.Or(string(r.Serial), a.Serial), r.Vendor, r.Model
	}
	return err
}

// HardwareOf returns a BMC's parts and firmware, as far as they have been read.
func (s Reader) HardwareOf(ctx context.Context, mac inventory.MAC) (client.Hardware, error) {
	rows, err := s.Store.AcceptanceHardware(ctx, []inventory.MAC{mac})
	if err != nil || len(rows) == 0 {
		return client.Hardware{}, err
	}
	return hardwareOf(&rows[0])
}

func hardwareOf(row *db.AcceptanceHardwareRow) (h client.Hardware, _ error) {
	if row == nil {
		return h, nil
	}
	h.BMCFirmware, h.FirmwareIncomplete = row.BMCFirmware, row.FirmwareIncomplete
	var in, lastSeen inventory.Inspection
	err := cmp.Or(
		decodeIfAny(row.Firmware, &h.Firmware), decodeIfAny(row.Inspection, &in), decodeIfAny(row.LastSeen, &lastSeen))
	if err != nil {
		return h, fmt.Errorf("stored hardware of %s: %w", row.MAC, err)
	}
	h.Components, h.Unread, h.NotShown = in.Components, in.Unread, in.NotShown
	// A host that is off hides parts that it still has.
	if len(lastSeen.Components) > 0 {
		h.Components = lastSeen.Components
		h.NotShown = slices.DeleteFunc(h.NotShown, func(kind inventory.PartKind) bool {
			return slices.ContainsFunc(h.Components, func(p inventory.Part) bool { return p.Kind == kind })
		})
	}
	return h, nil
}

func decodeIfAny[T any](document []byte, into *T) error {
	if document == nil {
		return nil
	}
	return json.Unmarshal(document, into)
}

// MachinesWithPart returns the BMCs whose machines have a part with the given serial.
func (s Reader) MachinesWithPart(ctx context.Context, serial string) ([]inventory.MAC, error) {
	return s.Store.InspectionFindPart(ctx, string(inventory.NormalizeSerial(serial)))
}

// MachinesThatHadPart returns the BMCs from whose machines a part with the given serial was removed.
func (s Reader) MachinesThatHadPart(ctx context.Context, serial string) ([]inventory.MAC, error) {
	return s.Store.InspectionFindPart(ctx, record.FormerSerial(inventory.NormalizeSerial(serial)))
}

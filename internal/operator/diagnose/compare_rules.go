package diagnose

import (
	"cmp"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

var differenceByReason = map[reason.Reason]client.Difference{
	reason.SerialMismatch:   client.DiffSerialMismatch,
	reason.KindMismatch:     client.DiffKindMismatch,
	reason.DPUNotFound:      client.DiffDPUNotFound,
	reason.DPUUnclaimed:     client.DiffDPUWithoutHost,
	reason.DPUSerialMissing: client.DiffDPUWithoutHost,
	reason.DPUDetached:      client.DiffDPUWithoutHost,
}

func newComparison(items []client.Discrepancy) *client.Comparison {
	sortByPlace(items)
	c := &client.Comparison{Counts: map[client.Difference]int{}, Items: items}
	for _, difference := range client.Differences() {
		c.Counts[difference] = 0
	}
	for _, d := range items {
		c.Counts[d.Difference]++
	}
	return c
}

func judgeUnseen(e client.Endpoint) []client.Discrepancy {
	return []client.Discrepancy{discrepancy(e, client.DiffNeverSeen, e.Reason)}
}

// judgeFlagged gives an item for each reason or alert that is a difference in itself.
func (s suspects) judgeFlagged(e client.Endpoint) (items []client.Discrepancy) {
	for _, why := range s.flagged[e.MAC] {
		items = append(items, discrepancy(e, differenceByReason[why], why))
	}
	return items
}

func discrepancy(e client.Endpoint, difference client.Difference, why reason.Reason) client.Discrepancy {
	d := client.Discrepancy{
		Difference: difference, Rack: e.Rack, Name: e.Name, Kind: e.Kind, MAC: e.MAC, IP: e.IP,
		CircuitID: e.CircuitID, VendorClass: e.VendorClass,
		ExpectedSerial: e.ExpectedSerial, Serial: e.Serial, Reason: why,
	}
	if e.Reason == why {
		d.Detail = e.Detail
	} else if i := slices.IndexFunc(e.Alerts, func(a client.Alert) bool { return a.Reason == why }); i >= 0 {
		d.Detail = e.Alerts[i].Detail
	}
	return d
}

// judgeUnlisted judges a lease that has no entry. A DPU needs no entry, so it takes a probe to tell.
func judgeUnlisted(e client.Endpoint) []client.Discrepancy {
	switch {
	case e.Expected || e.Kind == inventory.KindDPU:
		return nil // This has changed since the snapshot.
	case e.Kind != "":
		return []client.Discrepancy{discrepancy(e, client.DiffNotExpected, reason.NotExpected)}
	case e.Reason == "" || e.Reason == reason.DPUNotReady:
		return []client.Discrepancy{discrepancy(e, client.DiffNotRead, e.Reason)}
	case slices.Contains(reason.LoginFailures, e.Reason):
		e.Kind = inventory.KindDPU // Only a DPU is sent a login without an entry.
		return []client.Discrepancy{discrepancy(e, client.DiffDPUWithoutHost, e.Reason)}
	}
	return []client.Discrepancy{discrepancy(e, client.DiffNotExpected, e.Reason)}
}

// judgeUnchecked says why Muster cannot vouch for a BMC.
func judgeUnchecked(e client.Endpoint) []client.Discrepancy {
	alert := slices.IndexFunc(e.Alerts, query.IsUnread)
	switch {
	case e.State == client.StateNotBMC:
		return nil
	case e.ExploredAt == nil:
		return []client.Discrepancy{discrepancy(e, client.DiffNotRead, e.Reason)}
	case alert >= 0:
		return []client.Discrepancy{discrepancy(e, client.DiffNotRead, e.Alerts[alert].Reason)}
	case e.Phase == inventory.PhaseCreation || e.Phase == inventory.PhaseInit || e.State == client.StateReady:
		return nil // It has been identified since the snapshot.
	}
	return []client.Discrepancy{discrepancy(e, client.DiffNotIdentified, e.Reason)}
}

func rowWithoutMAC(row db.SurveyPendingRow) client.Discrepancy {
	return client.Discrepancy{
		Difference: client.DiffNoMAC, Rack: row.Rack, Slot: row.Slot, Name: row.Name, Kind: row.Kind,
		ExpectedSerial: string(row.Serial),
		Detail:         "import the sheet again with its MAC, or run `muster expected set SERIAL --mac MAC`",
	}
}

// sortByPlace puts slot 9 before slot 10, and unlisted devices in the order of their switch ports.
func sortByPlace(items []client.Discrepancy) {
	var names []string
	for _, d := range items {
		names = append(names, d.Rack, d.Slot, d.CircuitID)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	text.SortByLabel(names, func(name string) string { return name })
	rank := make(map[string]int, len(names))
	for i, name := range names {
		rank[name] = i
	}
	rank[""] = len(names)
	order := client.Differences()
	slices.SortStableFunc(items, func(a, b client.Discrepancy) int {
		return cmp.Or(rank[a.Rack]-rank[b.Rack], rank[a.Slot]-rank[b.Slot],
			slices.Index(order, a.Difference)-slices.Index(order, b.Difference),
			rank[a.CircuitID]-rank[b.CircuitID], a.MAC.Compare(b.MAC))
	})
}

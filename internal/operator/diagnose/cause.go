package diagnose

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/bluefield"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// follow returns the BMC that e waits for, then the BMC that it waits for in turn, and so on to the root cause.
func (s Diagnoser) follow(ctx context.Context, e client.Endpoint) ([]client.Endpoint, error) {
	chain, seen := []client.Endpoint{}, map[inventory.MAC]bool{e.MAC: true}
	for {
		macs, err := s.awaited(ctx, e)
		macs = slices.DeleteFunc(macs, func(mac inventory.MAC) bool { return seen[mac] || mac.IsZero() })
		if err != nil || len(macs) == 0 {
			return chain, err
		}
		next, err := s.EndpointsOf(ctx, macs)
		if err != nil {
			return nil, err
		}
		// A blocked BMC needs the operator, so it is followed before a BMC that is on its way.
		e = next[max(0, slices.IndexFunc(next, func(n client.Endpoint) bool { return n.State == client.StateBlocked }))]
		chain = append(chain, e)
		seen[e.MAC] = true
	}
}

// awaited returns the BMCs that e waits for.
func (s Diagnoser) awaited(ctx context.Context, e client.Endpoint) ([]inventory.MAC, error) {
	q, macs := s.Store.Queries, []inventory.MAC{e.MAC}
	switch e.Reason {
	case reason.AwaitingHost:
		return s.HostsListing(ctx, string(e.Serial))
	case reason.AwaitingPreingestion:
		pairings, err := store.Pairings(ctx, q, macs)
		if p := pairings[e.MAC]; p != nil {
			return []inventory.MAC{p.Culprit}, nil
		}
		return nil, err
	case reason.AwaitingDPUs:
		dpus, err := q.MachinesByHost(ctx, []uuid.UUID{e.MachineID})
		return query.BMCsOf(slices.DeleteFunc(dpus, func(m db.Machine) bool { return m.ReadyAt != nil })), err
	case reason.DPUNotFound:
		unread, _, err := s.declaredDPUs(ctx, e.MAC)
		return unread, err
	default:
		return nil, nil
	}
}

// declaredDPUs returns the DPUs' BMCs that a host's entry names and that have not been read.
// The unread have asked for an address, and the unseen have not.
func (s Diagnoser) declaredDPUs(ctx context.Context, host inventory.MAC) (unread, unseen []inventory.MAC, _ error) {
	entries, err := store.Entries(ctx, s.Store.Queries, []inventory.MAC{host})
	if err != nil || entries[host] == nil {
		return nil, nil, err
	}
	var macs []inventory.MAC
	for _, nic := range entries[host].NICs {
		if nic.BMC {
			macs = append(macs, nic.MAC)
		}
	}
	progress, err := s.ProgressOf(ctx, macs)
	for _, mac := range macs {
		switch st := progress[mac]; {
		case st.Since.IsZero() || st.Reason == reason.AwaitingDHCP:
			unseen = append(unseen, mac)
		case st.Phase == inventory.PhaseDHCP || st.Phase == inventory.PhaseExploration:
			unread = append(unread, mac)
		}
	}
	return unread, unseen, err
}

// missingDPUs returns the cards that hold a host back, and the dpu_count that would let it go on without them.
func (s Diagnoser) missingDPUs(
	ctx context.Context, host client.Endpoint,
) (missing []client.MissingDPU, count int, _ error) {
	q, macs := s.Store.Queries, []inventory.MAC{host.MAC}
	reports, err := store.Reports(ctx, q, macs)
	if err != nil {
		return nil, 0, err
	}
	entries, err := store.Entries(ctx, q, macs)
	if err != nil || reports[host.MAC] == nil || entries[host.MAC] == nil {
		return nil, 0, err
	}
	cards, seen := reports[host.MAC].DPUs, map[inventory.Serial]bool{"": true}
	for _, serial := range entries[host.MAC].FallbackDPUSerials {
		cards = append(cards, inventory.Device{Serial: serial})
	}
	policy := cmp.Or(entries[host.MAC].DPUPolicy, s.Config.SiteExplorer.DPUPolicy)
	for _, card := range cards {
		serial := inventory.NormalizeSerial(card.Serial)
		if seen[serial] {
			continue
		}
		seen[serial] = true
		holders, err := q.SerialHolders(ctx, []string{string(serial)}, []string{string(inventory.KindDPU)}, 1)
		switch {
		case err != nil:
			return nil, 0, err
		case len(holders) > 0:
			if policy == inventory.PolicyNIC || bluefield.Mode(card.PartNumber, policy) != inventory.ModeNIC {
				count++
			}
		case strings.Contains(host.Detail, string(serial)): // Pairing names the cards that it waits for.
			missing = append(missing, client.MissingDPU{Serial: serial, Device: card.ID})
		}
	}
	return missing, count, nil
}

// whereIsTheDPU says what the site's other leases tell of a DPU that has not been read.
func (s Diagnoser) whereIsTheDPU(ctx context.Context, host inventory.MAC) (reason.NextStep, error) {
	const looked = 500
	_, unseen, err := s.declaredDPUs(ctx, host)
	if err != nil {
		return reason.NextStep{}, err
	}
	if len(unseen) > 0 {
		return say("The DPU's BMC %s, which the host's entry names, never asked for an address.", unseen[0]), nil
	}
	unread, err := s.Store.SurveyUnreadLeases(ctx, column.Strings(reason.HidesADPU), looked)
	if err != nil || len(unread) > 0 {
		return dpuMayBeUnread(unread), err
	}
	st, err := s.Counts(ctx)
	if err != nil {
		return reason.NextStep{}, err
	}
	if n := st.Phases[inventory.PhaseExploration].Pending; n > 0 {
		return say("Muster has %s still to read, so the DPU may be on its way.", text.Count(n, "BMC")), nil
	}
	if n := st.Phases[inventory.PhaseDHCP].Blocked; n > 0 {
		return say("The DPU's BMC has no address: it never asked for one, "+
			"or is among the %s that `muster status` shows as refused.", text.Count(n, "BMC")), nil
	}
	return say("The DPU's BMC never asked for an address: no lease that Muster has yet to read could be it."), nil
}

// dpuMayBeUnread points to the leases that Muster cannot read.
func dpuMayBeUnread(unread []inventory.MAC) reason.NextStep {
	const shown = 3
	step := say("Muster cannot read a BMC that took an address and has no entry, and the DPU's may be that.")
	if len(unread) > 1 {
		step = say("Muster cannot read %s that took an address and have no entry, and the DPU's may be one.",
			text.Count(int64(len(unread)), "BMC"))
	}
	step.Text += " If not, it never asked for one."
	step.Commands = column.Of(unread[:min(len(unread), shown)], func(mac inventory.MAC) reason.Command {
		return reason.Command{When: "To see why", Line: "muster explain " + mac.String()}
	})
	return step
}

// whereIsTheHost says whether a DPU that no host lists may be in one that has not been read.
func (s Diagnoser) whereIsTheHost(ctx context.Context) (reason.NextStep, error) {
	st, err := s.Counts(ctx)
	if err != nil {
		return reason.NextStep{}, err
	}
	dhcp, exploration := st.Phases[inventory.PhaseDHCP], st.Phases[inventory.PhaseExploration]
	unread := dhcp.Pending + dhcp.Blocked + exploration.Pending + exploration.Blocked
	if unread == 0 {
		return say("Muster has read every BMC that it knows of, " +
			"so its host has no entry, or does not list its cards."), nil
	}
	step := say("Muster has %s still to read, so its host may yet list it.", text.Count(unread, "BMC"))
	step.Commands = []reason.Command{{When: "To see what holds them", Line: "muster status"}}
	return step, nil
}

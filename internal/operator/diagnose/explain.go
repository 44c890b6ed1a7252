package diagnose

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Explain says how far the BMC that a key names has come, what holds it there, and what to do.
func (s Diagnoser) Explain(ctx context.Context, key string) (*client.Explanation, error) {
	// The serial of a DPU that has not been read stands for the hosts that list it.
	macs, err := s.Resolve(ctx, key, s.HostsListing, s.MachinesWithPart, s.MachinesThatHadPart)
	if err != nil {
		return nil, err
	}
	endpoints, err := s.EndpointsOf(ctx, macs[:1])
	if err != nil {
		return nil, err
	}
	x := &client.Explanation{Endpoint: endpoints[0], Others: macs[1:]}
	x.WaitsFor, err = s.follow(ctx, x.Endpoint)
	if err != nil {
		return nil, err
	}
	root := x.Endpoint
	if n := len(x.WaitsFor); n > 0 {
		root = x.WaitsFor[n-1]
	}
	if err := s.advise(ctx, x, root); err != nil {
		return nil, err
	}
	if err := s.addVerdict(ctx, x, key); err != nil {
		return nil, err
	}
	x.Action = x.NextStep.String()
	due, err := s.Store.DueOf(ctx, root.MAC)
	if err != nil {
		return nil, err
	}
	if len(due) > 0 {
		x.NextTry = new(slices.MinFunc(due, func(a, b db.DueOfRow) int { return a.At.Compare(b.At) }).At)
	}
	progress, err := s.Store.ProgressOf(ctx, macs[:1])
	if err != nil {
		return nil, err
	}
	const maxHistoryLines = 200
	history, err := s.Store.HistoryOf(ctx, x.MAC, maxHistoryLines)
	x.Timeline = timeline(progress, history)
	return x, err
}

// timeline merges a BMC's phases with its history, oldest first.
func timeline(progress []db.Progress, newestFirst []db.History) []client.Moment {
	moments := []client.Moment{}
	byPhase := store.Index(progress, func(p *db.Progress) inventory.Phase { return p.Phase })
	for _, phase := range inventory.Phases() {
		p := byPhase[phase]
		if p == nil {
			continue
		}
		moments = append(moments, client.Moment{At: p.EnteredAt, Phase: phase, What: "entered"})
		if p.State == reason.StateDone || p.State == reason.StateSkipped {
			left := client.Moment{At: *p.LeftAt, Phase: phase, What: string(p.State), Detail: p.Detail}
			moments = append(moments, left)
		}
	}
	for _, h := range slices.Backward(newestFirst) {
		moments = append(moments, client.Moment{At: h.At, Phase: h.Phase, What: h.What, Detail: h.Detail})
	}
	slices.SortStableFunc(moments, func(a, b client.Moment) int { return a.At.Compare(b.At) })
	return moments
}

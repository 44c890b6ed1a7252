package site

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// timelineLength is the most lines of history in an explanation.
const timelineLength = 200

// Explain explains whatever a key names.
func (s Site) Explain(ctx context.Context, key string) (*Explanation, error) {
	macs, err := s.resolve(ctx, key, true)
	if err != nil {
		return nil, err
	}
	endpoints, err := s.endpoints(ctx, macs[:1])
	if err != nil {
		return nil, err
	}
	x := &Explanation{Endpoint: endpoints[0], Others: macs[1:]}
	if x.WaitsFor, err = s.follow(ctx, x.Endpoint); err != nil {
		return nil, err
	}
	root := x.Endpoint
	if n := len(x.WaitsFor); n > 0 {
		root = x.WaitsFor[n-1]
	}
	if err := s.advise(ctx, x, root); err != nil {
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
	history, err := s.Store.HistoryOf(ctx, x.MAC, timelineLength)
	x.Timeline = timeline(progress, history)
	return x, err
}

func timeline(progress []db.Progress, newestFirst []db.History) []Moment {
	moments := []Moment{}
	for _, phase := range inventory.Phases() {
		for _, p := range progress {
			if p.Phase == phase {
				moments = append(moments, Moment{At: p.EnteredAt, Phase: phase, What: "entered"})
				if p.State == reason.StateDone || p.State == reason.StateSkipped {
					moments = append(moments, Moment{*p.LeftAt, phase, string(p.State), p.Detail})
				}
			}
		}
	}
	for _, h := range slices.Backward(newestFirst) {
		moments = append(moments, Moment{h.At, h.Phase, h.What, h.Detail})
	}
	slices.SortStableFunc(moments, func(a, b Moment) int { return a.At.Compare(b.At) })
	return moments
}

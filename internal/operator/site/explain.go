package site

import (
	"context"
	"slices"
	"time"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// timelineLength is the most lines of history in an explanation.
const timelineLength = 200

// Explanation says where one BMC stands, why, and what to do.
type Explanation struct {
	Endpoint

	WaitsFor    []Endpoint      `json:"waits_for" nullable:"false" doc:"The BMC that it waits for, the one that that waits for, and so on."`
	MissingDPUs []MissingDPU    `json:"missing_dpus,omitempty" doc:"The cards that the last of those, or else it, waits for."`
	RootCause   reason.Reason   `json:"root_cause,omitempty" doc:"The reason or alert at the end of that chain."`
	Hint        *Hint           `json:"hint,omitempty" doc:"The likely mistake in the list that is behind it."`
	NextStep    reason.NextStep `json:"next_step" doc:"What to do about the root cause."`
	Action      string          `json:"action" doc:"The next step as prose."`
	NextTry     *time.Time      `json:"next_try,omitempty" doc:"When Muster next looks, unasked, at the end of the chain."`
	Timeline    []Moment        `json:"timeline" nullable:"false"`
	Others      []inventory.MAC `json:"others,omitempty" doc:"Other BMCs that the key stands for."`
}

// Moment is one line of a timeline.
type Moment struct {
	At     time.Time       `json:"at"`
	Phase  inventory.Phase `json:"phase,omitempty"`
	What   string          `json:"what"`
	Detail string          `json:"detail,omitempty"`
}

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

package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/model/rollout"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
)

// Rollouts lists the firmware images that some BMC has had, or has yet to get.
func (s Reader) Rollouts(ctx context.Context) ([]client.Rollout, error) {
	counters, err := s.Store.CountAll(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := s.Store.RolloutAll(ctx)
	return rolloutsOf(rows, counters, s.Config.Firmware), err
}

func (s *statusReader) addRollouts(ctx context.Context) error {
	rows, err := s.Store.RolloutAll(ctx)
	s.status.Rollouts = rolloutsOf(rows, s.counters, s.Config.Firmware)
	return err
}

// rolloutsOf joins the stored roll-outs with the counters, which also know the images that have no result yet.
func rolloutsOf(rows []db.Rollout, counters []db.CountAllRow, settings config.Firmware) []client.Rollout {
	type standing struct {
		id    string
		state rollout.State
	}
	images, bmcs := map[string]db.Rollout{}, map[standing]int64{}
	for _, counter := range counters {
		if counter.Scope == "images" {
			images[counter.Name] = db.Rollout{ID: counter.Name, Description: string(counter.Reason)}
			bmcs[standing{counter.Name, rollout.State(counter.State)}] += counter.N
		}
	}
	for _, row := range rows {
		images[row.ID] = row
	}
	byDescription := func(a, b db.Rollout) int {
		return cmp.Or(cmp.Compare(a.Description, b.Description), cmp.Compare(a.ID, b.ID))
	}
	list := make([]client.Rollout, 0, len(images))
	for _, row := range slices.SortedFunc(maps.Values(images), byDescription) {
		count := func(state rollout.State) int64 { return bmcs[standing{row.ID, state}] }
		stored := store.RolloutOf(row)
		r := client.Rollout{
			ID: row.ID, Description: row.Description, Successes: row.Successes,
			Running: count(rollout.Running), Waiting: count(rollout.Waiting), Failed: count(rollout.Failed),
			Allowance: stored.Allowance(settings.FailureLimit), TypicalSeconds: row.TypicalSeconds,
			Failures: row.Failures, LastError: row.LastError, Stopped: row.Stopped,
		}
		if limit := settings.ConcurrencyLimit; limit > 0 {
			r.Allowance = min(r.Allowance, limit)
		}
		waves := stored.Waves(int(r.Running+r.Waiting), settings.FailureLimit, settings.ConcurrencyLimit)
		if waves > 0 && row.TypicalSeconds > 0 {
			r.SecondsLeft = new(float64(waves) * row.TypicalSeconds)
		}
		list = append(list, r)
	}
	return list
}

func scrapeRollouts(out metrics.Scrape, rollouts []client.Rollout) {
	for _, r := range rollouts {
		out.Count(metrics.RolloutBMCs, int64(r.Successes), r.ID, r.Description, "done")
		out.Count(metrics.RolloutBMCs, r.Running, r.ID, r.Description, string(rollout.Running))
		out.Count(metrics.RolloutBMCs, r.Waiting, r.ID, r.Description, string(rollout.Waiting))
		out.Count(metrics.RolloutBMCs, r.Failed, r.ID, r.Description, string(rollout.Failed))
		if r.SecondsLeft != nil {
			out.Value(metrics.RolloutTimeLeft, *r.SecondsLeft, r.ID, r.Description)
		} else if r.Running+r.Waiting == 0 {
			out.Value(metrics.RolloutTimeLeft, 0, r.ID, r.Description)
		}
	}
}

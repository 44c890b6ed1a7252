package inspector

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

const (
	upkeepInterval = 250 * time.Millisecond
	// dueTarget is how many first inspections are made due at a time. The rest can still give way to new BMCs.
	dueTarget = 1024
)

// keepUp repeats upkeep for as long as that has work, until ctx ends.
func (i *inspector) keepUp(ctx context.Context) {
	trouble := pace.NewTrouble(i.Log, "admit and compare machines")
	for pace.Sleep(ctx, pace.UntilBeat(store.PollInterval)) {
		for busy := i.Store.MayHave(ctx, store.WorkComparison); busy; {
			work, err := i.Store.InspectionWork(ctx)
			idle := work.BacklogSeconds < 0 && work.HeldSeconds < 0 && !work.Moved
			if err != nil || idle {
				i.lookout = lookout{}
			} else {
				err = i.upkeep(ctx, work)
			}
			busy = trouble.OK(ctx, err) && !idle && pace.Sleep(ctx, upkeepInterval)
		}
	}
}

// upkeep admits machines from the backlog, and compares configurations.
func (i *inspector) upkeep(ctx context.Context, work db.InspectionWorkRow) error {
	hasBacklog, hasHeld := work.BacklogSeconds >= 0, work.HeldSeconds >= 0
	// These are read before the moves, so that every machine which they show as read has its move there.
	due, err := i.Store.InspectionsDue(ctx, dueTarget)
	if err != nil {
		return err
	}
	rows, err := i.Store.CountAll(ctx)
	if err != nil {
		return err
	}
	counts := column.Of(rows, func(r db.CountAllRow) count {
		return count{r.Scope, r.Name, r.State, string(r.Reason), int(r.N)}
	})
	s := i.lookout.observe(counts, due > 0 || hasBacklog, time.Now())
	if hasBacklog && due < dueTarget/2 && s.admits(seconds(work.BacklogSeconds)) {
		if err := i.Store.Do(ctx, nil, admit); err != nil {
			return err
		}
	}
	release := hasHeld && (s.settled || seconds(work.HeldSeconds) >= longestHold)
	if !work.Moved && !release {
		return nil
	}
	return i.Store.DoExclusive(ctx, "configurations", func(ctx context.Context, tx *store.Tx) error {
		return compare(ctx, tx, s, release)
	})
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func admit(ctx context.Context, tx *store.Tx) error {
	rows, err := tx.InspectionBacklogTake(ctx, dueTarget)
	for _, mac := range slices.Concat(rows...) {
		tx.Wake(phase, mac, 0)
	}
	return err
}

// compare folds the moves, and wakes the members of each configuration whose result has changed.
func compare(ctx context.Context, tx *store.Tx, s site, heldToo bool) error {
	rows, err := tx.ConfigurationMoveTake(ctx)
	if err != nil {
		return err
	}
	var moved []move
	for _, row := range rows {
		var some []move
		if err := json.Unmarshal(row, &some); err != nil {
			return err
		}
		moved = append(moved, some...)
	}
	all, err := loadCohorts(ctx, tx, moved, heldToo)
	if err != nil {
		return err
	}
	stale := foldMoves(all, moved, s, tx.Now)
	if len(stale) > 0 {
		macs, err := tx.VerdictsJudgedBy(ctx,
			column.Of(stale, func(m membership) int64 { return m.configuration }),
			column.Of(stale, func(m membership) int64 { return m.revision }))
		if err != nil {
			return err
		}
		slices.SortFunc(macs, inventory.MAC.Compare)
		for _, mac := range slices.Compact(macs) {
			tx.Wake(phase, mac, 0)
		}
	}
	return saveConfigurations(ctx, tx, all)
}

// loadCohorts reads the configurations of each cohort that the moves concern.
func loadCohorts(ctx context.Context, tx *store.Tx, moved []move, heldToo bool) (map[int64]*configuration, error) {
	var cohorts, ids []int64
	if heldToo {
		var err error
		cohorts, err = tx.ConfigurationsHeld(ctx)
		if err != nil {
			return nil, err
		}
	}
	for _, m := range moved {
		ids = append(ids, m.Configuration)
		if m.Profile != nil {
			cohorts = append(cohorts, digest(m.Profile.Cohort))
		}
	}
	rows, err := tx.ConfigurationsBeside(ctx, cohorts, ids)
	all := make(map[int64]*configuration, len(rows))
	for _, row := range rows {
		c := &configuration{id: row.ID, common: row.Common, heldSince: orZero(row.HeldSince)}
		c.revision = row.Revision
		var d decoder
		d.decode(row.Profile, &c.profile)
		d.decode(row.Members, &c.members)
		d.decode(row.Findings, &c.findings)
		if d.err != nil {
			return nil, d.err
		}
		all[row.ID] = c
	}
	return all, err
}

func saveConfigurations(ctx context.Context, tx *store.Tx, all map[int64]*configuration) error {
	var put db.ConfigurationPutParams
	var drop []int64
	for id, c := range all {
		switch {
		case len(c.members) == 0:
			drop = append(drop, id)
		case c.changed:
			put.IDs = append(put.IDs, id)
			put.Cohorts = append(put.Cohorts, digest(c.profile.Cohort))
			put.Profiles = append(put.Profiles, store.JSON(c.profile))
			put.Members = append(put.Members, store.JSON(c.members))
			put.Findings = append(put.Findings, store.JSON(c.findings))
			put.Revisions = append(put.Revisions, c.revision)
			put.Commons = append(put.Commons, c.common)
			put.HeldSinces = append(put.HeldSinces, c.heldSince)
		}
	}
	return store.WriteAll(
		store.Write{Rows: len(put.IDs), Do: func() error { return tx.ConfigurationPut(ctx, put) }},
		store.Write{Rows: len(drop), Do: func() error { return tx.ConfigurationDrop(ctx, drop) }},
	)
}

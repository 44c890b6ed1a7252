// Package preingest is the stage between exploration and identification. It checks each
// BMC's clock and firmware against the site's baselines and, where a setting allows,
// corrects them and the mode of a DPU, and powers a host on.
// What it may not correct becomes an alert.
//
// Begin with the two tables of checks in checks.go, and the table of a flash's steps in flash.go.
// Only this file, shortcut.go and rollouts.go (the database), and converse.go (the BMC and the images) do I/O.
package preingest

import (
	"context"
	"slices"
	"sync"

	"github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/bmc/images"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

const (
	phase = inventory.PhasePreingestion
	// quickSlots is for the conversations that are not flashes, so that none waits behind an upload.
	quickSlots = 64
)

type stage struct {
	env    *worker.Env
	images *images.Store
	// savedModels has each modelName that this replica has stored.
	savedModels sync.Map
}

// Run works until ctx ends. It is the service's entry point; the Env cannot be built outside this module.
func Run(ctx context.Context, env *worker.Env) error {
	st := &stage{env: env, images: new(images.Store)}
	defer st.images.Close()
	slots := env.Config.Firmware.Conversations() + quickSlots
	return change.Run(ctx, env, change.Stage[state]{Phase: phase, Slots: slots, Decide: st.decideBatch, Firmware: true})
}

func (st *stage) decideBatch(ctx context.Context, tx *store.Tx, visits []*change.Visit[state]) error {
	pairings, err := loadPairings(ctx, tx, visits)
	if err != nil {
		return err
	}
	if err := st.saveNewModels(ctx, tx, visits); err != nil {
		return err
	}
	rotating := slices.DeleteFunc(slices.Clone(visits), func(v *change.Visit[state]) bool {
		return !(&visit{Visit: &v.Visit}).mayAwaitPassword()
	})
	if err := change.LoadLogins(ctx, st.env, tx.Queries, rotating); err != nil {
		return err
	}
	decided := make([]*visit, 0, len(visits))
	for _, loaded := range visits {
		v := &visit{Visit: &loaded.Visit}
		loaded.Converse = func(ctx context.Context, s *session) error { return st.converse(ctx, s, v) }
		if owner := v.Owner(); owner != nil {
			v.pairing = pairings[owner.BMCMAC]
		}
		if v.mayAwaitPassword() && loaded.Access.State.Known != nil {
			current, err := loaded.Access.Proven()
			if err != nil {
				return err
			}
			v.passwordDue = current == nil || loaded.Access.Target(current.Login, false) != nil
		}
		v.decide()
		if err := st.lookUpCards(ctx, tx, v); err != nil {
			return err
		}
		decided = append(decided, v)
	}
	return st.applyRollouts(ctx, tx, decided)
}

// loadPairings reads the pairings that may name a card in the wrong mode.
func loadPairings(
	ctx context.Context, tx *store.Tx, visits []*change.Visit[state],
) (map[inventory.MAC]*record.Pairing, error) {
	var hosts []inventory.MAC
	for _, v := range visits {
		if owner := v.Owner(); owner != nil && !v.Looking && v.Config.Changes.SetDPUMode {
			hosts = append(hosts, owner.BMCMAC)
		}
	}
	if len(hosts) == 0 {
		return nil, nil
	}
	return store.Pairings(ctx, tx.Queries, hosts)
}

type modelName struct{ vendor, model string }

func (st *stage) saveNewModels(ctx context.Context, tx *store.Tx, visits []*change.Visit[state]) error {
	var reports []*inventory.Report
	for _, v := range visits {
		name := modelName{v.Report.Vendor, v.Report.Model}
		if _, saved := st.savedModels.Load(name); !saved {
			reports = append(reports, v.Report)
			tx.OnCommit(func() { st.savedModels.Store(name, true) })
		}
	}
	return saveModels(ctx, tx, st.env.Config, reports)
}

// saveModels stores the models that the BMCs report, so that status can name a table of host_models that matches none.
func saveModels(ctx context.Context, tx *store.Tx, cfg *config.Config, reports []*inventory.Report) error {
	if len(cfg.HostModels) == 0 || len(reports) == 0 {
		return nil
	}
	vendors := column.Of(reports, func(r *inventory.Report) string { return r.Vendor })
	models := column.Of(reports, func(r *inventory.Report) string { return r.Model })
	return tx.ModelsSeenAdd(ctx, vendors, models)
}

// lookUpCards reads the DPUs of a host that may need a power cycle, and has the rules finish their decision with them.
func (st *stage) lookUpCards(ctx context.Context, tx *store.Tx, v *visit) error {
	if !v.wantsCycle {
		return nil
	}
	macs := column.Of(v.pairing.WrongMode, func(c record.ModeChange) inventory.MAC { return c.BMCMAC })
	bmcs, err := change.Load(ctx, st.env, tx.Queries, macs)
	if err != nil {
		return err
	}
	steps, err := change.Steps[state](ctx, tx.Queries, phase, macs)
	cards := map[inventory.MAC]*rules.Target{}
	for mac, b := range bmcs {
		cards[mac] = &b.Target
	}
	v.startCycle(cards, steps)
	return err
}

// MayBeFlashing says which of the BMCs may be writing an image that Muster sent.
// It is for the service's own use; Queries cannot be built outside this module.
func MayBeFlashing(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]bool, error) {
	steps, err := change.Steps[state](ctx, q, phase, macs)
	flashing := map[inventory.MAC]bool{}
	for mac, step := range steps {
		flashing[mac] = step.State.Flash.mayBeWriting()
	}
	return flashing, err
}

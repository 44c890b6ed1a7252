package cycle

import (
	"context"
	"fmt"
	"time"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// Cycle is what one turn of the explorer did.
type Cycle struct {
	// StartSeconds counts from the first DHCP packet, on the model's clock.
	StartSeconds float64 `json:"start_seconds"`
	Seconds      float64 `json:"seconds"`
	// StepSeconds divides Seconds among the Steps.
	StepSeconds map[string]float64 `json:"step_seconds"`

	FirstProbes  int `json:"first_probes"`
	RepeatProbes int `json:"repeat_probes"`
	PowerReads   int `json:"power_reads"`
	// HostsPaired counts the rows with which explored_managed_hosts was refilled.
	HostsPaired int `json:"hosts_paired"`
	// HostsRechecked existed already, and cost a transaction all the same.
	HostsRechecked int `json:"hosts_rechecked"`
	HostsCreated   int `json:"hosts_created"`
}

// turn is a cycle under way, and what its steps hand on.
type turn struct {
	*engine
	Cycle

	// interfaces are the MACs that may be a BMC's, and endpoints are those that were ever probed, sorted.
	interfaces []inventory.MAC
	endpoints  []endpoint
	probes     []inventory.MAC
	records    []func(context.Context, *store.Tx) error
	// created has the hosts that had a machine before this cycle.
	created    map[inventory.MAC]bool
	identified map[inventory.Kind][]inventory.MAC
}

// Steps are the parts of a cycle, in order.
var Steps = []struct {
	Name string
	run  func(*turn, context.Context) error
}{
	{"load", (*turn).load},
	{"select", (*turn).choose},
	{"explore", (*turn).explore},
	{"store", (*turn).store},
	{"power", (*turn).readPower},
	{"pair", (*turn).pair},
	{"create_hosts", (*turn).createHosts},
	{"create_others", (*turn).createOthers},
	{"audit", (*turn).audit},
}

// cycle runs the steps once. A cycle that is cut short is recorded too, because it may have created machines.
func (e *engine) cycle(ctx context.Context) error {
	start := e.clock.now().Sub(e.fleet.FirstPacket())
	t := &turn{engine: e, Cycle: Cycle{StartSeconds: start.Seconds(), StepSeconds: map[string]float64{}}}
	defer func() { e.cycles = append(e.cycles, t.Cycle) }()
	for _, step := range Steps {
		began := time.Now()
		err := step.run(t, ctx)
		t.StepSeconds[step.Name] = time.Since(began).Seconds()
		t.Seconds += t.StepSeconds[step.Name]
		if err != nil {
			return fmt.Errorf("%s: %w", step.Name, err)
		}
	}
	if e.OnCycle != nil {
		e.OnCycle(t.Cycle)
	}
	// The stages write due rows for a worker loop, which the model lacks.
	if err := e.Store.SurveyCycleDropDue(ctx); err != nil {
		return err
	}
	return e.checkStall(ctx, len(t.interfaces))
}

// survey runs a query that reads whole tables.
func survey[T any](
	ctx context.Context, st *store.Store, query func(*db.Queries, context.Context) ([]T, error),
) (rows []T, _ error) {
	err := st.Snapshot(ctx, func(ctx context.Context, q *db.Queries) (err error) {
		rows, err = query(q, ctx)
		return err
	})
	return rows, err
}

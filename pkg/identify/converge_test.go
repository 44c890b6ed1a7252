package identify

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/muster/muster/pkg/inventory"
)

// model is a small site that changes at random.
type model struct {
	endpoints []endpoint
	macs      []inventory.MAC
	// One endpoint in so many is a DPU. With few, a serial that many hosts list gains and loses its only one.
	dpuEvery int
	// The fewer serials there are of a kind, the more holders each has.
	hostSerial, dpuSerial *rapid.Generator[string]
}

func newModel(t *rapid.T) *model {
	serials := func(prefix string) *rapid.Generator[string] {
		n := rapid.SampledFrom([]int{1, 2, 8, 40}).Draw(t, prefix+" serials")
		return rapid.Custom(func(t *rapid.T) string {
			if rarely(t, "placeholder") {
				return "N/A"
			}
			return fmt.Sprintf("%s-%d", prefix, evenly(t, n, "serial"))
		})
	}
	m := &model{hostSerial: serials("HOST"), dpuSerial: serials("DPU"), dpuEvery: []int{2, 2, 12}[evenly(t, 3, "share of DPUs")]}
	for n := range rapid.SampledFrom([]int{16, 6}).Draw(t, "endpoints") {
		m.endpoints, m.macs = append(m.endpoints, endpoint{mac: bmcMAC(n + 1)}), append(m.macs, bmcMAC(n+1))
	}
	return m
}

// evenly draws from 0 to n-1 without rapid's liking for small numbers.
func evenly(t *rapid.T, n int, label string) int {
	return int(rapid.Uint64().Draw(t, label) * 0x9e3779b97f4a7c15 >> 33 % uint64(n))
}

func rarely(t *rapid.T, label string) bool { return evenly(t, 12, label) == 11 }

func (m *model) host(t *rapid.T, n int) endpoint {
	e := aHost(n+1, m.hostSerial.Draw(t, "serial"), rapid.SliceOfN(m.dpuSerial, 0, 2).Draw(t, "listed")...)
	if rarely(t, "by chassis") {
		e.report.ChassisDevices, e.report.PCIeDevices = e.report.PCIeDevices, nil
	}
	if rarely(t, "other card") {
		e.report.PCIeDevices = append(e.report.PCIeDevices, device(m.dpuSerial.Draw(t, "serial"), partOther))
	}
	if rarely(t, "fallback") {
		e.entry.FallbackDPUSerials = rapid.SliceOfN(m.dpuSerial, 1, 2).Draw(t, "serials")
	}
	if rarely(t, "policy") {
		e.entry.DPUPolicy = rapid.SampledFrom([]inventory.DPUPolicy{inventory.PolicyIgnore, inventory.PolicyNIC, inventory.PolicyManage}).Draw(t, "which")
	}
	if rarely(t, "count") {
		e.entry.DPUCount = new(evenly(t, 3, "dpus"))
	}
	if rarely(t, "off") {
		e.report.Power = inventory.PowerOff
	}
	e.report.UUID = fmt.Sprint(evenly(t, 6, "UUID"))
	e.report.DevicesIncomplete, e.entry.Paused = rarely(t, "incomplete"), rarely(t, "paused")
	return e
}

func (m *model) fresh(t *rapid.T, n int) endpoint {
	if n%m.dpuEvery != 1 != rarely(t, "other kind") {
		return m.host(t, n)
	}
	e := aDPU(n+1, m.dpuSerial.Draw(t, "serial"))
	if rarely(t, "NIC mode") {
		e.report.DPU.Mode = inventory.ModeNIC
	}
	return e
}

// change alters about one endpoint in every so many, and returns those.
func (m *model) change(t *rapid.T, every int) (changed []endpoint) {
	for n := range m.endpoints {
		if evenly(t, every, "changes") != every-1 {
			continue
		}
		e := &m.endpoints[n]
		switch what := evenly(t, 8, "what"); {
		case e.report == nil || what < 2:
			*e = m.fresh(t, n)
		case what == 2:
			e.report = m.fresh(t, n).report
		case what == 3:
			e.entry = m.fresh(t, n).entry
		case what == 4:
			e.entry = nil
		case what == 5:
			e.passed = !e.passed
		default:
			e.report = nil
		}
		changed = append(changed, *e)
	}
	return changed
}

func (m *model) check(t failer, r *rig) {
	if diff := cmp.Diff(fromScratch(gatherAll(r.cfg, m.endpoints)), r.stored(t, m.macs)); diff != "" {
		t.Fatal("the stage ends differently from a rebuild (-rebuilt +stored):\n" + diff)
	}
}

// converges plays rounds in which the site changes and meanwhile does what it likes; after each, all that is due runs.
func converges(t *testing.T, meanwhile func(*rapid.T, *rig, *model)) {
	r := newRig(t)
	rapid.Check(t, func(t *rapid.T) {
		r.empty(t)
		m := newModel(t)
		for round := range 4 {
			must(t, r.put(m.change(t, []int{1, 8, 3, 6}[round])...))
			meanwhile(t, r, m)
			r.drain(t, 1+evenly(t, len(m.macs), "batch size"))
			m.check(t, r)
		}
	})
}

func TestAnyOrderEndsAsARebuild(t *testing.T) {
	t.Parallel()
	converges(t, func(t *rapid.T, r *rig, m *model) {
		for range evenly(t, 5, "steps") {
			switch due := r.due(t); evenly(t, 4, "step") {
			case 0:
				must(t, r.put(m.change(t, 6)...))
			case 1:
				must(t, r.run(rapid.SliceOfN(rapid.SampledFrom(m.macs), 1, 3).Draw(t, "duplicates"), 0))
			default:
				must(t, r.run(rapid.Permutation(due).Draw(t, "order")[:evenly(t, len(due)+1, "delivered")], 0))
			}
		}
	})
}

func TestThreeIdentifiersEndAsARebuild(t *testing.T) {
	t.Parallel()
	converges(t, func(t *rapid.T, r *rig, m *model) {
		var (
			shares [3][]inventory.MAC
			group  errgroup.Group
		)
		for i, mac := range rapid.Permutation(r.due(t)).Draw(t, "order") {
			shares[i%3] = append(shares[i%3], mac)
		}
		size, changes := 2+evenly(t, 4, "batch size"), m.change(t, 12)
		for _, share := range shares {
			group.Go(func() error {
				for batch := range slices.Chunk(share, size) {
					if err := r.run(batch, time.Millisecond); err != nil {
						return err
					}
				}
				return nil
			})
		}
		group.Go(func() error { return r.put(changes...) })
		must(t, group.Wait())
	})
}

// This is the one change that concerns more than the first holders, and random sites seldom make it.
func TestEveryHostThatListsADPUHearsOfItsComingAndGoing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m := &model{endpoints: []endpoint{{mac: bmcMAC(1)}}, macs: []inventory.MAC{bmcMAC(1)}}
	for n := 2; n < 4+maxHolders; n++ {
		m.endpoints, m.macs = append(m.endpoints, aHost(n, "", "DPU-A")), append(m.macs, bmcMAC(n))
	}
	must(t, r.put(m.endpoints...))
	r.drain(t, 10)
	for _, m.endpoints[0] = range []endpoint{aDPU(1, "DPU-A"), {mac: bmcMAC(1)}} {
		must(t, r.put(m.endpoints[0]))
		r.drain(t, 10)
		m.check(t, r)
	}
}

package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

// pairingSite adds what the tests of pairing, creation and later life ask of a site.
type pairingSite struct {
	*harness.Site

	t *testing.T
}

func newPairingSite(t *testing.T, fleet sim.Options, tables ...string) pairingSite {
	t.Helper()
	return pairingSite{harness.New(t, fleet, tables...), t}
}

// readyPairingSite ingests the fleet, and returns once nothing more is under way.
func readyPairingSite(t *testing.T, fleet sim.Options, tables ...string) pairingSite {
	t.Helper()
	s := newPairingSite(t, fleet, tables...)
	s.Begin()
	s.AwaitReady()
	s.AwaitQuiet()
	return s
}

// entryWith is an edit that sets a key in one BMC's entry.
func entryWith(b *sim.BMC, key string, value any) func(*sim.BMC, harness.Entry) {
	return func(other *sim.BMC, e harness.Entry) {
		if other == b {
			e[key] = value
		}
	}
}

// entryLeftOut is an edit that removes one BMC's entry.
func entryLeftOut(b *sim.BMC) func(*sim.BMC, harness.Entry) {
	return func(other *sim.BMC, e harness.Entry) {
		if other == b {
			clear(e)
		}
	}
}

func (s pairingSite) machineOf(b *sim.BMC) *client.Machine {
	s.t.Helper()
	m, err := s.Machine(s.t.Context(), b.MAC.String())
	s.Must(err)
	return m
}

func (s pairingSite) refresh(bmcs ...*sim.BMC) {
	s.t.Helper()
	refresh(s.t, s.Site, bmcs...)
}

func (s pairingSite) deleteMachine(key fmt.Stringer, endpoints bool) {
	s.t.Helper()
	_, err := s.DeleteMachine(s.t.Context(), key.String(), endpoints)
	s.Must(err)
}

// awaitNaming waits until the BMC has the reason or alert, with a detail that holds all the names.
func (s pairingSite) awaitNaming(b *sim.BMC, why reason.Reason, names ...string) {
	s.t.Helper()
	s.Await(fmt.Sprintf("%s of %s names %v", why, b.MAC, names), func() bool {
		detail := s.AwaitReason(b, why)
		return !slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(detail, name) })
	})
}

// awaitDPUs waits until the host's machine has exactly these DPUs, and boots through the first.
func (s pairingSite) awaitDPUs(host *sim.BMC, dpus ...*sim.BMC) {
	s.t.Helper()
	s.AwaitState(client.StateReady, append([]*sim.BMC{host}, dpus...)...)
	s.Await(fmt.Sprintf("%s has its %d DPUs", host.MAC, len(dpus)), func() bool {
		m := s.machineOf(host)
		return len(m.DPUIDs) == len(dpus) && (len(dpus) == 0 || m.BootMAC == dpus[0].PFMAC) &&
			!slices.ContainsFunc(dpus, func(d *sim.BMC) bool {
				dpu := s.machineOf(d)
				return dpu.HostID != m.ID || dpu.Primary != (d == dpus[0])
			})
	})
}

// rows counts the rows of a table, which a WHERE clause may follow.
func (s pairingSite) rows(from string) (n int) {
	s.t.Helper()
	conn := s.SQL()
	defer conn.Close(s.t.Context())
	s.Must(conn.QueryRow(s.t.Context(), "SELECT count(*) FROM "+from).Scan(&n))
	return n
}

func (s pairingSite) wantRows(want map[string]int) {
	s.t.Helper()
	for from, n := range want {
		if got := s.rows(from); got != n {
			s.t.Errorf("%s: %d rows, want %d", from, got, n)
		}
	}
}

func (s pairingSite) wantHistory(b *sim.BMC, what, naming string) {
	s.t.Helper()
	timeline := s.Of(b).Timeline
	if !slices.ContainsFunc(timeline, func(m client.Moment) bool {
		return m.What == what && strings.Contains(m.Detail, naming)
	}) {
		s.t.Errorf("%s has no %s naming %s in its history: %v", b.MAC, what, naming, timeline)
	}
}

func (s pairingSite) wantSameID(b *sim.BMC, was *client.Machine) {
	s.t.Helper()
	if id := s.machineOf(b).ID; id != was.ID {
		s.t.Errorf("%s has the id %s, and had %s", b.MAC, id, was.ID)
	}
}

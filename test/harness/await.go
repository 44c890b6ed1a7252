package harness

import (
	"errors"
	"fmt"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/poll"
)

// Await returns once check does, or fails the test with the site's stragglers.
func (s *Site) Await(what string, check func() bool) {
	s.t.Helper()
	if !poll.Succeeds(check) {
		s.t.Fatalf("never happened: %s\n%s", what, s.stragglers())
	}
}

// Finished returns how often a BMC has finished one of the phases on the site's replica. It reads no rows.
func (s *Site) Finished(phases ...inventory.Phase) (n float64) {
	for _, phase := range phases {
		n += s.Value(s.Metrics.PhaseCompleted.WithLabelValues(string(phase), string(reason.StateDone)))
	}
	return n
}

// Value reads one of the replica's counters.
func (s *Site) Value(counter prometheus.Counter) float64 {
	var m dto.Metric
	s.Must(counter.Write(&m))
	return m.GetCounter().GetValue()
}

func (s *Site) stragglers() (text string) {
	page, err := s.Endpoints(s.t.Context(), client.Filter{}, "", 5000)
	if err != nil {
		return err.Error()
	}
	stuck := slices.DeleteFunc(page.Items, func(e client.Endpoint) bool {
		return e.State == client.StateReady && len(e.Alerts) == 0
	})
	for _, e := range stuck[:min(len(stuck), 20)] {
		text += fmt.Sprintf("%s %s: %s in %s: %s: %s %v\n",
			e.Kind, e.MAC, e.State, e.Phase, e.Reason, e.Detail, e.Alerts)
	}
	return text
}

// Now returns the site's status.
func (s *Site) Now() *client.Status {
	s.t.Helper()
	status, err := s.Status(s.t.Context())
	s.Must(err)
	return status
}

// Of explains a BMC; one that the service has never heard of has the zero Explanation.
func (s *Site) Of(b *sim.BMC) *client.Explanation {
	s.t.Helper()
	x, err := s.Explain(s.t.Context(), b.MAC.String())
	if refused, ok := errors.AsType[*refusal.Error](err); ok && refused.Fault == refusal.NotFound {
		return &client.Explanation{}
	}
	s.Must(err)
	return x
}

// AwaitState waits until each BMC is in the state.
func (s *Site) AwaitState(state client.State, bmcs ...*sim.BMC) {
	s.t.Helper()
	for _, b := range bmcs {
		s.Await(fmt.Sprintf("%s is %s", b.MAC, state), func() bool { return s.Of(b).State == state })
	}
}

// AwaitReason waits until the BMC has the reason, or an alert of that name, and returns the detail.
func (s *Site) AwaitReason(b *sim.BMC, why reason.Reason) (detail string) {
	s.t.Helper()
	s.Await(fmt.Sprintf("%s has the reason %s", b.MAC, why), func() bool {
		x := s.Of(b)
		if i := slices.IndexFunc(x.Alerts, func(a client.Alert) bool { return a.Reason == why }); i >= 0 {
			detail = x.Alerts[i].Detail
			return true
		}
		detail = x.Detail
		return x.Reason == why
	})
	return detail
}

// AwaitReady waits until the whole fleet is ready, and checks the inventory against it.
func (s *Site) AwaitReady() {
	s.t.Helper()
	s.Await("the whole fleet is ready", func() bool {
		return s.Now().Phases[inventory.PhaseInit].Done == int64(len(s.Fleet.BMCs()))
	})
	s.Must(demo.CheckInventory(s.t.Context(), s.Site, s.Fleet))
	s.MustVerify()
}

// AwaitQuiet waits until no work is due or under way. Timers that lie ahead do not count.
func (s *Site) AwaitQuiet() {
	s.t.Helper()
	quiet := `NOT EXISTS (SELECT FROM due WHERE at <= now()) AND NOT EXISTS (SELECT FROM claims)`
	if s.inspectors.Load() > 0 {
		quiet += ` AND NOT EXISTS (SELECT FROM inspection_backlog) AND NOT EXISTS (SELECT FROM configuration_moves)
			AND NOT EXISTS (SELECT FROM configurations WHERE held_since IS NOT NULL)`
	}
	s.AwaitSQL(quiet)
}

// MustVerify fails the test unless the stored state is consistent.
func (s *Site) MustVerify() {
	s.t.Helper()
	v, err := s.Verify(s.t.Context())
	s.Must(err)
	if !v.Clean {
		s.t.Fatalf("verify found %d faults: %+v", v.Total, v.Findings[:min(len(v.Findings), 5)])
	}
}

// AwaitReadyz waits until a replica's /readyz gives the answer, in the form of [Get].
func (s *Site) AwaitReadyz(replica *server.Service, want string) {
	s.t.Helper()
	s.Await("/readyz says "+want, func() bool { return Get(replica.API.String(), "/readyz") == want })
}

// CountReason returns how many BMCs have the reason.
func (s *Site) CountReason(why reason.Reason) (n int) {
	s.t.Helper()
	for _, r := range s.Now().Reasons {
		if r.Reason == why {
			n += int(r.Count)
		}
	}
	return n
}

package explorer

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

func TestWhichProbesAreStored(t *testing.T) {
	t.Parallel()
	stored := record.Endpoint{MAC: mac}
	for name, c := range map[string]struct {
		probe          probe
		current        record.Endpoint
		moved          bool
		good, bad, due int
	}{
		"a first report":    {good: 1},
		"a later report":    {probe: probe{endpoint: stored}, current: stored, good: 1},
		"a failure":         {probe: probe{err: errNoLogin}, bad: 1},
		"interrupted":       {probe: probe{err: errNoLogin, interrupted: true}, due: 1},
		"deleted meanwhile": {probe: probe{endpoint: stored}},
		"moved meanwhile":   {moved: true},
	} {
		c.probe.Logins = newProbe(t).Logins
		var r results
		r.add(&c.probe, c.current, !c.moved)
		if len(r.succeeded) != c.good || len(r.failed) != c.bad || len(r.effects) != c.due {
			t.Errorf("%s: got %+v", name, r)
		}
	}
}

func TestHowAReportWakesIdentification(t *testing.T) {
	t.Parallel()
	const next = inventory.PhaseIdentification
	for name, c := range map[string]struct {
		endpoint record.Endpoint
		want     effect.Effect
	}{
		"first":     {record.Endpoint{}, effect.Wake{Phase: next, MAC: mac, After: preingestionGrace}},
		"changed":   {record.Endpoint{ExploredAt: &now}, effect.Event{Subject: inventory.HostAffected, MAC: mac}},
		"unchanged": {record.Endpoint{ExploredAt: &now, Digest: []byte{1}}, effect.Wake{Phase: next, MAC: mac}},
	} {
		p := newProbe(t)
		p.endpoint, p.report.digest = c.endpoint, []byte{1}
		effects := p.afterReport()
		want := effect.List{
			effect.Progress{MAC: mac, Phase: phase, Outcome: reason.Done()},
			effect.Enter{MAC: mac, Phase: inventory.PhasePreingestion},
			effect.Event{Subject: inventory.EndpointExplored, MAC: mac},
			c.want,
		}
		if diff := cmp.Diff(want, effects[len(effects)-len(want):]); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAFailureBlocksOnlyABMCThatHasNoReport(t *testing.T) {
	t.Parallel()
	refused := &redfish.Error{Class: redfish.ClassRefused}
	explored := record.Endpoint{ExploredAt: &now}
	resetting := record.Endpoint{ExploredAt: &now, DisturbedUntil: new(now.Add(time.Minute))}
	for name, c := range map[string]struct {
		endpoint       record.Endpoint
		err            error
		blocked, alert reason.Reason
		retries        int
	}{
		"no report":         {err: refused, blocked: reason.ConnectionRefused, retries: 1},
		"a report":          {endpoint: explored, err: refused, alert: reason.BMCUnreachable, retries: 1},
		"during a reset":    {endpoint: resetting, err: refused, retries: 1},
		"busy at first":     {endpoint: explored, err: &redfish.Error{Class: redfish.ClassBusy}, retries: 1},
		"its entry is gone": {endpoint: explored, err: errNoLogin},
	} {
		p := newProbe(t)
		p.endpoint, p.err = c.endpoint, c.err
		effects := p.afterFailure("", now)
		var blocked, alert reason.Reason
		for _, e := range effect.Only[effect.Progress](effects) {
			blocked = e.Outcome.Reason
		}
		for _, e := range effect.Only[effect.Alert](effects) {
			if e.Detail != "" {
				alert = e.Reason
			}
		}
		if blocked != c.blocked || alert != c.alert || len(effect.Only[effect.Wake](effects)) != c.retries {
			t.Errorf("%s: got %v", name, effects)
		}
	}
}

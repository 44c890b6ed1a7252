package explorer

import (
	"bytes"
	"errors"
	"slices"
	"strings"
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
		effects := p.afterReport(false)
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

func TestAProbeThatSetsADPUsPasswordStillLeadsToItsRecheck(t *testing.T) {
	t.Parallel()
	p := newProbe(t)
	p.endpoint, p.report.kind, p.rotated = record.Endpoint{ExploredAt: &now}, inventory.KindDPU, "site"
	want := []effect.Wake{{Phase: inventory.PhaseIdentification, MAC: mac, After: preingestionGrace}}
	if diff := cmp.Diff(want, effect.Only[effect.Wake](p.afterReport(false))); diff != "" {
		t.Error(diff)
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

func TestAReportIsRefusedOnlyFarBeyondRealSizes(t *testing.T) {
	t.Parallel()
	for length, want := range map[int]error{30: nil, 250: errReportTooLarge} {
		item := inventory.Firmware{ID: strings.Repeat("i", length), Version: strings.Repeat("v", length)}
		report := &inventory.Report{Firmware: slices.Repeat([]inventory.Firmware{item}, 500)}
		if _, err := encode(report); !errors.Is(err, want) {
			t.Errorf("500 items with texts of %d bytes: got %v, want %v", length, err, want)
		}
	}
}

func TestDigestIgnoresTheClocksJitterButNotFirmware(t *testing.T) {
	t.Parallel()
	digest := func(skew int64, version string) []byte {
		firmware := []inventory.Firmware{{ID: "BMC", Version: version}}
		report, _ := encode(&inventory.Report{ClockSkewSeconds: &skew, Firmware: firmware})
		return report.digest
	}
	if !bytes.Equal(digest(-1, "1"), digest(2, "1")) {
		t.Error("three seconds of skew changed the digest")
	}
	if bytes.Equal(digest(0, "1"), digest(0, "2")) || bytes.Equal(digest(0, "1"), digest(600, "1")) {
		t.Error("new firmware or a wrong clock left the digest alone")
	}
}

func TestWhichCertificateIsKept(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		accepted, offered, seen string
		refused, byCA           bool
		want                    certificates
	}{
		"first":                {seen: "a", want: certificates{"a", ""}},
		"none seen":            {accepted: "a", offered: "b", want: certificates{"a", "b"}},
		"changed":              {accepted: "a", seen: "b", refused: true, want: certificates{"a", "b"}},
		"changed back":         {accepted: "a", offered: "b", seen: "a", want: certificates{"a", ""}},
		"accepted in midprobe": {accepted: "b", seen: "b", refused: true, want: certificates{"b", ""}},
		"renewed by the CA":    {accepted: "a", seen: "b", byCA: true, want: certificates{"b", ""}},
		"not the CA's":         {seen: "b", refused: true, byCA: true, want: certificates{"", "b"}},
	} {
		got := certificates{c.accepted, c.offered}.after(c.seen, !c.refused, c.byCA)
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestANewCertificateRaisesAnAlertUnlessItIsExplained(t *testing.T) {
	t.Parallel()
	refused := &redfish.Error{Class: redfish.ClassCertificate}
	resetting := record.Endpoint{Certificate: "old", DisturbedUntil: new(now.Add(time.Minute))}
	for name, c := range map[string]struct {
		endpoint record.Endpoint
		err      error
		want     certificates
		alerts   int
	}{
		"unexplained":    {record.Endpoint{Certificate: "old"}, refused, certificates{"old", "new"}, 1},
		"during a reset": {resetting, refused, certificates{accepted: "old"}, 0},
		"another BMC's":  {record.Endpoint{}, &reasonError{reason: reason.WrongDevice}, certificates{}, 0},
	} {
		p := newProbe(t)
		p.endpoint, p.err, p.certificate = c.endpoint, c.err, "new"
		if got, effects := p.certificatesToStore(now); got != c.want || len(effects) != c.alerts {
			t.Errorf("%s: got %q and %v", name, got, effects)
		}
	}
	// Another BMC has answered at this address, and may be the one that broke this probe off.
	p := newProbe(t)
	p.State.Misdirected, p.err, p.certificate = true, &redfish.Error{Class: redfish.ClassRefused}, "new"
	if got, _ := p.certificatesToStore(now); got != (certificates{}) {
		t.Errorf("after another BMC has answered: got %q", got)
	}
}

package explorer

import (
	"io"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

func TestWhatAProbeReadsOfHealth(t *testing.T) {
	t.Parallel()
	const host = inventory.KindHost
	ago := func(d time.Duration) *time.Time { return new(now.Add(-d)) }
	sound := &inventory.HealthWatch{Rollups: []string{"/s"}}
	blind := &inventory.HealthWatch{Rollups: []string{"/s"}, Blind: true}
	for name, c := range map[string]struct {
		watched
		kind inventory.Kind
		want healthCheck
	}{
		"a first probe":     {watched{}, host, checkNothing},
		"a blocked host":    {watched{blocked: true}, host, checkLeaks},
		"a blocked switch":  {watched{blocked: true}, inventory.KindSwitch, checkLeaks},
		"a blocked DPU":     {watched{blocked: true}, inventory.KindDPU, checkNothing},
		"wet, and moved on": {watched{wet: true}, host, checkLeaks},
		"a sound roll-up":   {watched{watch: sound, readAt: ago(11 * time.Hour), blocked: true}, host, checkRollups},
		"an old reading":    {watched{watch: sound, readAt: ago(12 * time.Hour)}, host, checkParts},
		"blind":             {watched{watch: blind, readAt: ago(110 * time.Second)}, host, checkParts},
		"blind, just read":  {watched{watch: blind, readAt: ago(time.Second)}, host, checkRollups},
		"a refresh":         {watched{watch: blind, readAt: ago(time.Hour), rereadAfter: &now}, host, checkRollups},
		"a failed reading":  {watched{watch: &inventory.HealthWatch{}, readAt: ago(time.Hour)}, host, checkNothing},
	} {
		if got := c.healthCheck(config.Default().SiteExplorer, &inventory.Expected{Kind: c.kind}, now); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestOnlyADryReadingClearsTheLeakAlert(t *testing.T) {
	t.Parallel()
	raised := effect.List{effect.Alert{MAC: mac, Reason: reason.Leak, Detail: "a leak is reported by plate"}}
	for _, c := range []struct {
		health inventory.Health
		err    error
		want   effect.List
	}{
		{inventory.HealthCritical, nil, raised},
		{inventory.HealthWarning, io.EOF, raised},
		{inventory.HealthOK, nil, effect.List{effect.Alert{MAC: mac, Reason: reason.Leak}}},
		{inventory.HealthOK, io.EOF, nil},
		{inventory.HealthUnknown, nil, nil},
	} {
		leaks := inventory.Leaks{Detectors: []inventory.Part{{Location: "plate", Health: c.health}}}
		if diff := cmp.Diff(c.want, leakAlert(mac, leaks, c.err)); diff != "" {
			t.Errorf("%s, %v: %s", c.health, c.err, diff)
		}
	}
}

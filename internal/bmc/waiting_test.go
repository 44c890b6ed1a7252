package bmc

import (
	"testing"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

func TestWhichHostsWaitForADPU(t *testing.T) {
	t.Parallel()
	cfg := &config.Config{Changes: config.Changes{Racks: []string{"canary"}}}
	for name, c := range map[string]struct {
		edit func(*waitingHost)
		want bool
	}{
		"one is missing":  {func(*waitingHost) {}, true},
		"all are read":    {func(h *waitingHost) { h.found = 2 }, false},
		"enough are read": {func(h *waitingHost) { h.entry.DPUCount = new(1) }, false},
		"identified":      {func(h *waitingHost) { h.pairing = &record.Pairing{Outcome: reason.Done()} }, false},
		"short of cards": {func(h *waitingHost) {
			h.found, h.pairing = 2, &record.Pairing{Outcome: reason.DPUCountShort.Blocked("2 of 3")}
		}, true},
		"another rack":  {func(h *waitingHost) { h.entry.Rack = "other" }, false},
		"paused":        {func(h *waitingHost) { h.entry.Paused = true }, false},
		"retains":       {func(h *waitingHost) { h.entry.RetainCredentials = true }, false},
		"ignores cards": {func(h *waitingHost) { h.entry.DPUPolicy = inventory.PolicyIgnore }, false},
		"no entry":      {func(h *waitingHost) { h.entry = nil }, false},
	} {
		h := waitingHost{entry: &inventory.Expected{Kind: inventory.KindHost, Rack: "canary"}, named: 2, found: 1}
		c.edit(&h)
		if got := h.waits(cfg); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

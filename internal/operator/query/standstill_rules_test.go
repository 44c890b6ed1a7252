package query

import (
	"slices"
	"testing"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

func TestWhatWaitsForTheOperator(t *testing.T) {
	preingesting := func(state reason.State, why reason.Reason) db.CountAllRow {
		return db.CountAllRow{
			Scope: "progress", Name: string(inventory.PhasePreingestion), State: string(state), Reason: why, N: 1,
		}
	}
	failed := preingesting(reason.StateBlocked, reason.FirmwareFailed)
	flashing := preingesting(reason.StatePending, reason.UpdatingFirmware)
	initializing := func(state reason.State, why reason.Reason) db.CountAllRow {
		return db.CountAllRow{Scope: "progress", Name: string(inventory.PhaseInit), State: string(state), Reason: why, N: 1}
	}
	off := initializing(reason.StateBlocked, reason.HostOff)
	waiting := initializing(reason.StatePending, reason.AwaitingDPUs)
	again := initializing(reason.StatePending, reason.AwaitingPreingestion)
	late := preingesting(reason.StateBlocked, reason.FirmwareLate)
	for name, c := range map[string]struct {
		why             reason.Reason
		rotates, paused bool
		powers, others  bool
		entry           inventory.Expected
		fresh, unread   int
		counts          []db.CountAllRow
		want            bool
	}{
		"a demand":                      {why: reason.PasswordChangeRequired, want: true},
		"a demand from before rotation": {why: reason.PasswordChangeRequired, rotates: true},
		"a demand during a pause":       {why: reason.PasswordChangeRequired, rotates: true, paused: true, want: true},
		"a demand on a retained login": {
			why: reason.PasswordChangeRequired, rotates: true, entry: inventory.Expected{RetainCredentials: true}, want: true,
		},
		"fresh DPUs":                                {why: reason.DPUNotFound, fresh: 2, unread: 2, want: true},
		"fresh DPUs with rotation":                  {why: reason.DPUNotFound, rotates: true, fresh: 2, unread: 2},
		"a DPU still to come":                       {why: reason.DPUNotFound, fresh: 1, unread: 2},
		"no fresh DPU":                              {why: reason.DPUNotFound},
		"a pause":                                   {why: reason.Paused, paused: true, want: true},
		"a pause that has ended":                    {why: reason.Paused},
		"a DPU that has failed":                     {why: reason.AwaitingPreingestion, counts: []db.CountAllRow{failed}, want: true},
		"a DPU that is flashing":                    {why: reason.AwaitingPreingestion, counts: []db.CountAllRow{failed, flashing}},
		"another rack's fresh DPUs":                 {why: reason.DPUNotFound, fresh: 2, unread: 2, others: true},
		"a host that stays off":                     {why: reason.HostOff, want: true},
		"a host that is off after its one power-on": {why: reason.HostOff, powers: true, want: true},
		"a stopped roll-out":                        {why: reason.RolloutStopped, want: true},
		"a refusal that is tried again":             {why: reason.ChangeRefused},
		"a DPU that has failed anew": {
			why: reason.AwaitingDPUs, counts: []db.CountAllRow{waiting, again, failed}, want: true,
		},
		"a late DPU beside a host that is off": {
			why: reason.AwaitingDPUs, counts: []db.CountAllRow{waiting, again, late, off},
		},
		"a changed certificate": {why: reason.CertificateChanged},
		"a rejected login":      {why: reason.Unauthorized},
		"a silent BMC":          {why: reason.ConnectionTimeout},
		"a BMC on its way":      {},
	} {
		facts := holdFacts{config: &config.Config{}, paused: c.paused, freshDPUs: c.fresh, unreadDPUs: c.unread}
		facts.config.Init.Power, facts.othersMayOwnDPUs = c.powers, c.others
		facts.config.Credentials.Rotate = config.RotateOff
		if c.rotates {
			facts.config.Credentials.Rotate = config.RotateUnique
		}
		facts.counts, _ = tally(c.counts)
		if got := facts.holds(c.why, &c.entry); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
		if got := facts.isChanging(); got != slices.Contains(c.counts, flashing) {
			t.Errorf("%s: changing is %t", name, got)
		}
	}
}

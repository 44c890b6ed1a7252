package rules

import (
	"errors"
	"net/netip"
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

var (
	noon             = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	hostMAC, cardMAC = inventory.MAC{2, 0, 0, 0, 0, 1}, inventory.MAC{2, 0, 0, 0, 0, 2}
	hostClaim        = "host/" + hostMAC.String()
)

type testState struct{ off bool }

func (s testState) SwitchedOff() bool { return s.off }

type (
	visit = Visit[testState]
	edit  = func(*visit)
)

// hostVisit returns a visit to an expected host that may be changed and holds its claim, after the edits.
func hostVisit(edits ...edit) *visit {
	v := &visit{Phase: inventory.PhaseInit, Now: noon, Held: []string{hostClaim}, Target: Target{
		Config: config.Default(), MAC: hostMAC, Report: &inventory.Report{Kind: inventory.KindHost},
		Entry: &inventory.Expected{BMCMAC: hostMAC, Kind: inventory.KindHost, Rack: "a"},
	}}
	for _, e := range edits {
		e(v)
	}
	return v
}

func asDPU(v *visit) {
	v.MAC, v.Report.Kind, v.Host, v.Entry = cardMAC, inventory.KindDPU, v.Entry, nil
}
func unlisted(v *visit)    { v.Entry, v.Host = nil, nil }
func otherRacks(v *visit)  { v.Config.Changes.Racks = []string{"b"} }
func sitePaused(v *visit)  { v.SitePaused = true }
func entryPaused(v *visit) { v.Owner().Paused = true }
func ready(v *visit)       { v.MachineReady = true }
func noSlots(v *visit)     { v.Held = nil }

func TestOnlyExpectedHardwareInScopeMayBeChanged(t *testing.T) {
	for name, c := range map[string]struct {
		edits []edit
		want  Permission
	}{
		"an expected host":         {nil, Allowed},
		"its DPU":                  {[]edit{asDPU}, Allowed},
		"an unlisted host":         {[]edit{unlisted}, OutOfScope},
		"an unclaimed DPU":         {[]edit{asDPU, unlisted}, HostUnknown},
		"a ready DPU with no host": {[]edit{asDPU, unlisted, ready}, OutOfScope},
		"an entry of another kind": {[]edit{func(v *visit) { v.Entry.Kind = inventory.KindSwitch }}, OutOfScope},
		"another rack":             {[]edit{otherRacks}, OutOfScope},
		"an ignored DPU":           {[]edit{asDPU, func(v *visit) { v.Host.DPUPolicy = inventory.PolicyIgnore }}, OutOfScope},
		"a ready machine":          {[]edit{ready, sitePaused}, Ready},
		"a DPU of a ready host":    {[]edit{asDPU, func(v *visit) { v.InService = true }}, Ready},
		"a paused site":            {[]edit{sitePaused}, Paused},
		"a DPU of a paused host":   {[]edit{asDPU, entryPaused}, Paused},
	} {
		if got := hostVisit(c.edits...).Permission(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAWriteIsCheckedAgainBeforeItIsSent(t *testing.T) {
	off, clock := Write{Action: PowerOff, Enabled: true}, Write{Action: SetClock, Enabled: true}
	restore := Write{Action: PowerOn, Restores: true}
	moved := func(v *visit) { v.IP = netip.MustParseAddr("127.0.0.2") }
	for name, c := range map[string]struct {
		write Write
		edits []edit
		want  error
	}{
		"nothing has changed":          {off, nil, nil},
		"a DPU has its host's claim":   {Write{Action: Flash, Enabled: true}, []edit{asDPU}, nil},
		"the setting is off":           {Write{Action: PowerOff}, nil, ErrForbidden},
		"it has left the scope":        {off, []edit{otherRacks}, ErrForbidden},
		"it has become ready":          {clock, []edit{ready}, ErrForbidden},
		"the site is paused":           {clock, []edit{sitePaused}, ErrStale},
		"the DPU's host is not known":  {clock, []edit{asDPU, unlisted}, ErrStale},
		"its address has changed":      {clock, []edit{moved}, ErrStale},
		"it has lost the claim":        {off, []edit{noSlots}, ErrStale},
		"a clock needs no claim":       {clock, []edit{noSlots}, nil},
		"restoring needs no entry":     {restore, []edit{unlisted}, nil},
		"restoring waits for a resume": {restore, []edit{otherRacks, entryPaused}, ErrStale},
		"restoring needs the claim":    {restore, []edit{noSlots}, ErrStale},
	} {
		v := hostVisit(c.edits...)
		if got := CheckWrite(c.write, netip.Addr{}, &v.Target, v.Held); !errors.Is(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
	if got := CheckWrite(restore, netip.Addr{}, nil, nil); !errors.Is(got, ErrForbidden) {
		t.Errorf("a deleted BMC: got %v", got)
	}
}

func TestAPasswordChangeIsCheckedAgainBeforeItIsSent(t *testing.T) {
	for facts, want := range map[PasswordFacts]reason.Reason{
		{Wanted: true}:                   "",
		{Wanted: true, SitePaused: true}: reason.PasswordChangeRequired,
		{}:                               reason.PasswordChangeRequired,
		{Wanted: true, Ownerless: true}:  reason.DPUNotAwaited,
		{Wanted: true, Ownerless: true, Awaited: true}: "",
	} {
		var got reason.Reason
		if held, ok := errors.AsType[*HeldError](CheckPassword(facts)); ok {
			got = held.Reason
		}
		if got != want {
			t.Errorf("%+v: got %q, want %q", facts, got, want)
		}
	}
}

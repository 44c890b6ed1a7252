package identify

import (
	"strings"
	"testing"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

func off(s *scene)          { s.host.report.Power = inventory.PowerOff }
func inPOST(s *scene)       { s.host.report.InPOST = true }
func powerUnknown(s *scene) { s.host.report.Power = "" }
func initPowers(s *scene)   { s.cfg.Init.Power = true }

func TestANewHostThatIsNotRunningWaits(t *testing.T) {
	t.Parallel()
	otherCard := pcie(device("NIC-1", partOther))
	outOfScope := func(s *scene) { s.cfg.Changes.Racks = []string{"elsewhere"} }
	for name, tt := range map[string]struct {
		edits edits
		why   reason.Reason
	}{
		"off, with no cards":          {edits{off, pcie()}, reason.HostOff},
		"off, though init has power":  {edits{off, pcie(), initPowers}, reason.HostOff},
		"off, with other cards":       {edits{off, otherCard}, reason.HostOff},
		"off, outside init's scope":   {edits{off, otherCard, initPowers, outOfScope}, reason.HostOff},
		"off again after a power-on":  {edits{off, otherCard, initPowers}, reason.HostOff},
		"off, under manage":           {edits{off, pcie(), policy(inventory.PolicyManage)}, reason.HostOff},
		"off, under nic":              {edits{off, pcie(), policy(inventory.PolicyNIC)}, reason.HostOff},
		"off, short of its count":     {edits{off, onlyAListed, count(2)}, reason.HostOff},
		"off, with a stale card":      {edits{off, bUnseen}, reason.HostOff},
		"off, short of its fallback":  {edits{off, onlyAListed, bUnseen, fallback("DPU-A", "DPU-B")}, reason.HostOff},
		"in POST, with no cards":      {edits{inPOST, pcie()}, reason.HostStarting},
		"in POST, with some cards":    {edits{inPOST, onlyAListed}, reason.HostStarting},
		"power unknown, and no cards": {edits{powerUnknown, pcie()}, reason.HostPowerUnknown},
	} {
		if p := play(tt.edits...).Table[bmcMAC(1)]; p.Outcome.Reason != tt.why || len(p.DPUs) > 0 {
			t.Errorf("%s: %+v, want %s", name, p, tt.why)
		}
	}
}

func TestANewHostThatIsNotRunningGoesOnWhenItsDPUsAreKnown(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		edits edits
		dpus  string
	}{
		"it lists them":          {edits{off, initPowers}, "DPU-A DPU-B"},
		"its count is 0":         {edits{off, pcie(), count(0)}, ""},
		"its policy is ignore":   {edits{off, pcie(), policy(inventory.PolicyIgnore)}, ""},
		"its entry names them":   {edits{off, pcie(), fallback("DPU-B")}, "DPU-B"},
		"its count is reached":   {edits{inPOST, count(2)}, "DPU-A DPU-B"},
		"it is on, and has none": {edits{pcie()}, ""},
	} {
		p := play(tt.edits...).Table[bmcMAC(1)]
		if !p.Outcome.IsDone() || serialsOf(p) != tt.dpus || p.Unconfirmed {
			t.Errorf("%s: %+v, want DPUs %q", name, p, tt.dpus)
		}
	}
}

func TestABlueFieldKnownByNameIsAwaited(t *testing.T) {
	t.Parallel()
	a := device("DPU-A", partDPU)
	named := func(serial string) inventory.Device { return inventory.Device{Serial: serial, Name: "BlueField-5"} }
	for name, tt := range map[string]struct {
		edits   edits
		missing string
	}{
		"with a serial":                {edits{pcie(named("DPU-C"))}, "DPU-C"},
		"without a serial":             {edits{pcie(a, named(""))}, "BlueField-5"},
		"named by its adapter":         {edits{pcie(a, device("DPU-C", "P-77")), chassis(named("DPU-C"))}, "DPU-C"},
		"only as a nameless adapter":   {edits{pcie(a), chassis(a, named(""))}, "BlueField-5"},
		"once it is explored":          {edits{pcie(a, named("DPU-B"))}, ""},
		"whose adapter has its serial": {edits{pcie(a, named("")), chassis(a, named("DPU-B"))}, ""},
	} {
		p := play(tt.edits...).Table[bmcMAC(1)]
		awaited := p.Outcome.Reason == reason.DPUNotFound && strings.Contains(p.Outcome.Detail, tt.missing)
		if tt.missing != "" && !awaited || tt.missing == "" && len(p.DPUs) != 2 {
			t.Errorf("%s: %+v, want to miss %q", name, p, tt.missing)
		}
	}
}

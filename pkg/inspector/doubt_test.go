package inspector

import (
	"slices"
	"testing"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

func TestWhichDoubtsOnlyTheOperatorCanSettle(t *testing.T) {
	noHealth := func(in *inventory.Inspection) {
		in.MachineHealth, in.Components = inventory.HealthUnknown, nil
	}
	noCPUs := func(in *inventory.Inspection) { in.NotShown = []inventory.PartKind{inventory.PartCPU} }
	noPower := func(in *inventory.Inspection) { in.Power = "" }
	asItIs := func(*machine) {}
	away := func(m *machine) { m.endpoint.Failures = 1 }
	powers := func(m *machine) { m.cfg.Init.Power = true }
	for name, c := range map[string]struct {
		machine *machine
		change  func(*machine)
		lasts   bool
	}{
		"off":                    {host(off), asItIs, true},
		"off, with init.power":   {host(off), powers, false},
		"off, and out of scope":  {host(off), func(m *machine) { powers(m); m.cfg.Changes.Racks = []string{"r"} }, true},
		"off, and init gave up":  {host(off), func(m *machine) { powers(m); m.staysOff = true }, true},
		"off, and away":          {host(off), away, false},
		"no health":              {host(noHealth), asItIs, true},
		"no health, and unread":  {host(noHealth, unread(inventory.PartDrive)), asItIs, false},
		"no CPUs":                {host(noCPUs), asItIs, true},
		"no CPUs, drives unread": {host(noCPUs, unread(inventory.PartDrive)), asItIs, true},
		"a mute detector":        {host(withHealth("detector0", inventory.HealthUnknown)), asItIs, true},
		"no serial":              {host(), func(m *machine) { m.report.Serial = "" }, true},
		"no switch port":         {host(), func(m *machine) { m.entry.SwitchPort = "swp1" }, true},
		"unknown SKU, and away":  {host(), func(m *machine) { away(m); m.entry.SKU, m.siteHasSKUs = "a", true }, true},
		"drives unread":          {host(unread(inventory.PartDrive)), asItIs, false},
		"away":                   {host(), away, false},
		"no power state":         {host(noPower), asItIs, false},
		"never a power state":    {host(noPower), func(m *machine) { m.state.Retries = patientRetries }, true},
	} {
		c.change(c.machine)
		j := c.machine.judge(agreed, result{})
		if j.verdict != inventory.VerdictUnverified || slices.Contains(j.tallies, record.TallyLastingDoubt) != c.lasts {
			t.Errorf("%s: %s; counted under %s", name, summary(j), j.tallies)
		}
	}
}

package identify

import (
	"slices"
	"testing"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/pkg/inventory"
)

func TestAChangeWakesOnlyTheHoldersOfItsSerials(t *testing.T) {
	t.Parallel()
	site := []endpoint{aHost(2, "HOST-2", "DPU-A"), aHost(3, "HOST-3", "DPU-B"), aDPU(4, "DPU-B")}
	for n := range maxHolders + 1 {
		site = append(site, aHost(10+n, "", "DPU-POPULAR"))
	}
	absent, inNICMode := endpoint{mac: bmcMAC(1)}, aDPU(1, "DPU-A")
	inNICMode.report.DPU.Mode = inventory.ModeNIC
	for name, c := range map[string]struct {
		before, after endpoint
		woken         []int
		crowded       bool
	}{
		"a DPU arrives":            {absent, aDPU(1, "DPU-A"), []int{2}, false},
		"a DPU leaves":             {aDPU(1, "DPU-A"), absent, []int{2}, false},
		"a DPU changes its mode":   {aDPU(1, "DPU-A"), inNICMode, []int{2}, false},
		"a DPU is unchanged":       {aDPU(1, "DPU-A"), aDPU(1, "DPU-A"), nil, false},
		"a DPU's serial is taken":  {absent, aDPU(1, "DPU-B"), []int{3, 4}, false},
		"a host's serial is taken": {absent, aHost(1, "HOST-2"), []int{2}, false},
		"a second claim on a DPU":  {absent, aHost(1, "HOST-1", "DPU-B"), []int{3}, false},
		"the same, on no DPU":      {absent, aHost(1, "HOST-1", "DPU-A"), nil, false},
		"many hosts list a DPU":    {absent, aDPU(1, "DPU-POPULAR"), []int{10, 11, 12, 13}, true},
	} {
		b := batchFor(config.Default(), bmcMAC(1), append(slices.Clone(site), c.before), append(slices.Clone(site), c.after))
		affected, crowded := b.affected()
		b.announce(affected)
		var want effect.List
		for _, n := range c.woken {
			want.Emit(inventory.HostAffected, bmcMAC(n))
		}
		if !slices.Equal(b.effects, want) || (len(crowded) > 0) != c.crowded {
			t.Errorf("%s: %v with the crowded keys %v, want %v", name, b.effects, crowded, want)
		}
	}
}

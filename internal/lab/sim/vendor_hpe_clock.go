package sim

import (
	"net/http"
	"slices"

	"github.com/muster/muster/internal/lab/sim/model"
)

// iloClock is where an iLO gets its time, after HPE's "Managing time in iLO". From the factory it follows DHCP,
// which names no server to it here.
type iloClock struct {
	ignoresDHCPv4, ignoresDHCPv6 bool
	static, active               [2]string
	// awaitsReset is set from a change to the DHCP settings until the iLO restarts.
	awaitsReset bool
}

func (c iloClock) followsDHCP() bool { return !c.ignoresDHCPv4 || !c.ignoresDHCPv6 }

func (c iloClock) slot(index int) any {
	switch index {
	case model.ILONTPFromDHCPv4:
		return !c.ignoresDHCPv4
	case model.ILONTPFromDHCPv6:
		return !c.ignoresDHCPv6
	case model.ILOStaticNTP:
		return c.static
	case model.ILOActiveNTP:
		return c.active
	}
	if c.awaitsReset {
		return "SomePendingReset"
	}
	return "Current"
}

type iloDHCP struct {
	DHCPv4, DHCPv6 struct{ UseNTPServers *bool }
}

// iloPortPatch has the settings twice, since an iLO shows them in the standard's place and in its own.
type iloPortPatch struct {
	iloDHCP
	Oem struct{ Hpe iloDHCP }
}

func (ilo) patchPort(b *BMC, _ *request, patch iloPortPatch) answer {
	clock := &editOwnState[iloState](b).clock
	before := *clock
	for _, dhcp := range []iloDHCP{patch.iloDHCP, patch.Oem.Hpe} {
		if use := dhcp.DHCPv4.UseNTPServers; use != nil {
			clock.ignoresDHCPv4 = !*use
		}
		if use := dhcp.DHCPv6.UseNTPServers; use != nil {
			clock.ignoresDHCPv6 = !*use
		}
	}
	if *clock == before {
		return done()
	}
	clock.awaitsReset = true
	return iloAnswer(http.StatusOK, iloRegistry+"ResetRequired")
}

func (x ilo) patchDateTime(b *BMC, _ *request, patch struct{ StaticNTPServers []string }) answer {
	clock := &editOwnState[iloState](b).clock
	switch {
	case patch.StaticNTPServers == nil:
		return nothingToDo()
	case clock.followsDHCP():
		return iloRefusal("SNTPConfigurationManagedByDHCPAndIsReadOnly")
	case len(patch.StaticNTPServers) > len(clock.static):
		return iloRefusal("ArrayPropertyOutOfBound", "StaticNTPServers")
	}
	copy(clock.static[:], patch.StaticNTPServers)
	if clock.awaitsReset {
		return iloAnswer(http.StatusOK, iloRegistry+"ResetRequired")
	}
	x.applyClock(b)
	return done()
}

// applyClock puts the settings into effect. It contacts no server: a new one puts the clock right.
func (ilo) applyClock(b *BMC) {
	clock := &editOwnState[iloState](b).clock
	before := clock.active
	clock.awaitsReset, clock.active = false, clock.static
	if clock.followsDHCP() {
		clock.active = [2]string{}
	}
	if clock.active != before && slices.ContainsFunc(clock.active[:], func(s string) bool { return s != "" }) {
		b.setClock(0)
	}
}

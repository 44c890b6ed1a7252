package sim

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

// settings are changes to what the system's firmware stores.
type settings struct {
	bios  map[string]any
	order []string
}

func (s settings) orderOr(fallback []string) []string {
	if s.order == nil {
		return fallback
	}
	return s.order
}

type bootOverride struct{ target, enabled string }

var noOverride = bootOverride{"None", "Disabled"}

// WantedBIOS returns the attributes that its model's baseline sets. A replayed BMC has none.
func (b *BMC) WantedBIOS() map[string]any { return b.model.WantedBIOS }

// BIOS returns the attributes in effect. Whole numbers are int64.
func (b *BMC) BIOS() map[string]any {
	defer b.lock()()
	return b.attributes(b.site())
}

func (s *state) attributes(site *model.Site) map[string]any {
	attributes := merged(site.BIOS, s.settings.bios)
	if _, ok := attributes["NicMode"]; ok {
		attributes["NicMode"] = s.modeName()
	}
	return attributes
}

// BootsFromNetwork reports whether the settings in effect try BootMAC first, over IPv4. A DPU tries OOBMAC.
func (b *BMC) BootsFromNetwork() bool {
	defer b.lock()()
	return b.vendor.bootsFromNetwork(b)
}

func (b *BMC) bootsFromNetwork() bool {
	if o := b.override; o.stands() {
		return !b.wantedPort().IsZero() && (o.target == "Pxe" || o.target == "UefiHttp")
	}
	site := b.site()
	order := b.settings.orderOr(site.BootOrder)
	return len(order) > 0 && b.isWantedPort(site.BootPorts[order[0]])
}

// stands reports whether the override wins over the boot order.
func (o bootOverride) stands() bool { return o.enabled != "Disabled" && o.target != "None" }

func (b *BMC) wantedPort() inventory.MAC {
	if b.Kind == inventory.KindDPU {
		return b.OOBMAC
	}
	return b.BootMAC
}

// isWantedPort reports whether a MAC's slot is that of the port which the system should boot from.
func (b *BMC) isWantedPort(port tree.Slot) bool {
	if port.Field == tree.CardMAC {
		return int(port.Index) < len(b.cards) && b.cards[port.Index].PFMAC == b.wantedPort()
	}
	return port.Field != 0 && b.id.mac(port) == b.wantedPort()
}

// applySettings leaves pending whatever was changed since the boot began.
func (b *BMC) applySettings(s settings) {
	if s.bios != nil {
		b.settings.bios = merged(b.settings.bios, s.bios)
		b.pending.bios = maps.Clone(b.pending.bios)
		maps.DeleteFunc(b.pending.bios, func(name string, value any) bool { return s.bios[name] == value })
	}
	b.settings.order = s.orderOr(b.settings.order)
	if slices.Equal(b.pending.order, s.order) {
		b.pending.order = nil
	}
}

type applyTime struct{ ApplyTime string }

type bootPatch struct {
	Boot struct {
		BootOrder []string

		BootSourceOverrideTarget, BootSourceOverrideEnabled, BootSourceOverrideMode string
	}
	When *applyTime `json:"@Redfish.SettingsApplyTime"`
}

func (b *BMC) patchBoot(r *request, patch bootPatch) answer {
	boot := patch.Boot
	override := bootOverride{
		target:  cmp.Or(boot.BootSourceOverrideTarget, b.override.target),
		enabled: cmp.Or(boot.BootSourceOverrideEnabled, b.override.enabled),
	}
	switch {
	case boot.BootOrder == nil && boot.BootSourceOverrideTarget == "" && boot.BootSourceOverrideEnabled == "":
		return nothingToDo()
	case !slices.Contains(r.site.OverrideTargets, override.target):
		return notInList(override.target, "BootSourceOverrideTarget")
	case !slices.Contains([]string{"Disabled", "Once", "Continuous"}, override.enabled):
		return notInList(override.enabled, "BootSourceOverrideEnabled")
	case boot.BootOrder != nil && r.site.BootSettings && r.route().Write != model.PatchSystemSettings:
		return badRequest("PropertyNotWritable", "Write BootOrder to the system's settings resource.", "BootOrder")
	}
	for i, ref := range boot.BootOrder {
		if !slices.Contains(r.site.BootOrder, ref) || slices.Contains(boot.BootOrder[:i], ref) {
			return notInList(ref, "BootOrder")
		}
	}
	b.override = override
	if boot.BootOrder != nil {
		// The firmware puts back, at the end, the options that were left out.
		isNamed := func(ref string) bool { return slices.Contains(boot.BootOrder, ref) }
		b.pending.order = slices.Concat(boot.BootOrder, slices.DeleteFunc(slices.Clone(r.site.BootOrder), isNamed))
	}
	return done()
}

type biosPatch struct {
	Attributes map[string]any
	When       *applyTime `json:"@Redfish.SettingsApplyTime"`
}

func (b *BMC) patchBIOS(r *request, patch biosPatch) answer {
	switch {
	case len(patch.Attributes) == 0:
		return nothingToDo()
	case patch.When != nil && patch.When.ApplyTime != "OnReset":
		return notInList(patch.When.ApplyTime, "ApplyTime")
	}
	for name, value := range patch.Attributes {
		value = model.Attribute(value)
		factory, known := r.site.BIOS[name]
		kind := reflect.TypeOf(value)
		switch {
		case !known || b.faults.BIOSMissing:
			return badRequest("PropertyUnknown", "There is no attribute "+name+".", name)
		case kind == nil || !kind.Comparable() || factory != nil && kind != reflect.TypeOf(factory):
			return badRequest("PropertyValueTypeError", "The value of "+name+" has the wrong type.", "", name)
		}
		patch.Attributes[name] = value
	}
	if mode, asked := patch.Attributes["NicMode"].(string); asked && b.Kind == inventory.KindDPU {
		if a := b.requestMode(r, modeAction{mode}); a.refuses() {
			return a
		}
	}
	b.pending.bios = merged(b.pending.bios, patch.Attributes)
	return done()
}

func (b *BMC) Mode() inventory.DPUMode {
	defer b.lock()()
	return b.mode
}

// SetMode puts a DPU in a mode at once.
func (b *BMC) SetMode(mode inventory.DPUMode) {
	defer b.lock()()
	b.mode, b.pendingMode = mode, ""
}

var modeNames = map[inventory.DPUMode]string{inventory.ModeDPU: "DpuMode", inventory.ModeNIC: "NicMode"}

func (s *state) modeName() string {
	if s.faults.BIOSMissing {
		return ""
	}
	return modeNames[s.mode]
}

type modeAction struct{ Mode string }

// requestMode changes nothing that can be read until the host has been off.
func (b *BMC) requestMode(_ *request, action modeAction) answer {
	for mode, name := range modeNames {
		if name == action.Mode {
			b.pendingMode = mode
			b.stats.ModeSets++
			return done()
		}
	}
	return notInList(action.Mode, "Mode")
}

type ntpSettings struct {
	ProtocolEnabled bool
	NTPServers      []string
}

// ClockSkew returns the BMC's clock minus the real time.
func (b *BMC) ClockSkew() time.Duration {
	defer b.lock()()
	return b.skew
}

// SetClockSkew sets the BMC's clock that far ahead.
func (b *BMC) SetClockSkew(skew time.Duration) {
	defer b.lock()()
	b.skew = skew
}

func (s *state) now() time.Time { return time.Now().Add(s.skew) }

func (s *state) appendTime(buf []byte, t time.Time) []byte {
	return t.In(cmp.Or(s.model.Zone, time.UTC)).AppendFormat(buf, "2006-01-02T15:04:05-07:00")
}

func (b *BMC) setClock(skew time.Duration) {
	b.stats.ClockSets++
	if !b.faults.ClockStuck {
		b.skew = skew
	}
}

type clockPatch = struct{ DateTime, DateTimeLocalOffset string }

func (b *BMC) patchClock(_ *request, patch clockPatch) answer {
	// The offset is accepted, but the BMC goes on showing its own zone.
	t, err := time.Parse(time.RFC3339, patch.DateTime)
	if err != nil {
		return badRequest("PropertyValueFormatError", "DateTime needs a date, a time and an offset.",
			patch.DateTime, "DateTime")
	}
	b.setClock(time.Until(t))
	return done()
}

// patchNTP contacts no server. Naming any server and enabling NTP puts the clock right.
func (b *BMC) patchNTP(r *request) answer {
	patch := struct{ NTP ntpSettings }{b.ntp}
	patch.NTP.NTPServers = slices.Clone(b.ntp.NTPServers) // decoding writes into the slice
	if refusal, ok := r.decode(&patch); !ok {
		return refusal
	}
	b.ntp = patch.NTP
	if b.ntp.ProtocolEnabled && slices.ContainsFunc(b.ntp.NTPServers, func(s string) bool { return s != "" }) {
		b.setClock(0)
	}
	return done()
}

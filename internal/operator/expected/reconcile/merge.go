package reconcile

import (
	"maps"
	"slices"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// Merge returns what a stored entry becomes: it takes what the file mentions, and keeps the rest.
// A replace clears the rest, except for the kind, the serial and the login, which every entry needs.
func Merge(e *expected.Entry, stored *inventory.Expected, replace bool) inventory.Expected {
	m := e.Mentions
	if replace {
		m = expected.Mentions{
			Fields:     m.Fields | m.Shared | ^expected.EssentialFields,
			DPUSerials: expected.AllPositions,
			DPUPorts:   expected.AllPositions,
		}
	}
	// The shared login is for an entry that has none.
	if stored.Login.Username == "" {
		m.Fields |= m.Shared & expected.FieldUsername
	}
	if stored.Login.Password == "" {
		m.Fields |= m.Shared & expected.FieldPassword
	}
	merged := *stored
	merged.BMCMAC = e.BMCMAC
	if m.Fields.Has(expected.FieldKind) && e.Kind != stored.Kind {
		// Ports and DPUs mean something else, or nothing, for another kind.
		merged.Kind, merged.NICs = e.Kind, nil
		merged.DPUPolicy, merged.DPUCount, merged.FallbackDPUSerials = "", nil, nil
	}
	take(m.Fields.Has(expected.FieldSerial), &merged.Serial, e.Serial)
	take(m.Fields.Has(expected.FieldUsername), &merged.Login.Username, e.Login.Username)
	take(m.Fields.Has(expected.FieldPassword) && !e.KeepPassword, &merged.Login.Password, e.Login.Password)
	take(m.Fields.Has(expected.FieldIP), &merged.BMCIP, e.BMCIP)
	take(m.Fields.Has(expected.FieldRetain), &merged.RetainCredentials, e.RetainCredentials)
	take(m.Fields.Has(expected.FieldPaused), &merged.Paused, e.Paused)
	take(m.Fields.Has(expected.FieldName), &merged.Name, e.Name)
	take(m.Fields.Has(expected.FieldDescription), &merged.Description, e.Description)
	take(m.Fields.Has(expected.FieldRack), &merged.Rack, e.Rack)
	take(m.Fields.Has(expected.FieldSlot), &merged.Slot, e.Slot)
	take(m.Fields.Has(expected.FieldSKU), &merged.SKU, e.SKU)
	take(m.Fields.Has(expected.FieldSwitchPort), &merged.SwitchPort, e.SwitchPort)
	merged.Labels = mergeLabels(m, stored.Labels, e.Labels)
	if merged.Kind == inventory.KindHost {
		take(m.Fields.Has(expected.FieldDPUPolicy), &merged.DPUPolicy, e.DPUPolicy)
		take(m.Fields.Has(expected.FieldDPUCount), &merged.DPUCount, e.DPUCount)
		merged.FallbackDPUSerials = mergeDPUSerials(m, merged.FallbackDPUSerials, e.FallbackDPUSerials)
	}
	var ports []inventory.ExpectedNIC
	if merged.Kind == e.Kind {
		ports = e.NICs
	}
	if !replace {
		ports = mergePorts(m, merged.Kind, merged.NICs, ports)
	}
	merged.NICs = ports
	return merged
}

// Inherit fills the blanks of a typed entry from the pending entry whose place it takes.
func Inherit(e *expected.Entry, pending *inventory.Expected) {
	e.Mentions = expected.Mentions{Fields: expected.FieldUsername | expected.FieldPassword}
	for field, typed := range map[expected.Fields]bool{
		expected.FieldKind:       e.Kind != inventory.KindHost,
		expected.FieldSerial:     DeviceOf(e).Serial != "" || pending.Serial == "",
		expected.FieldIP:         e.BMCIP.IsValid(),
		expected.FieldRetain:     e.RetainCredentials,
		expected.FieldName:       e.Name != "",
		expected.FieldRack:       e.Rack != "",
		expected.FieldSlot:       e.Slot != "",
		expected.FieldSKU:        e.SKU != "",
		expected.FieldDPUPolicy:  e.DPUPolicy != "",
		expected.FieldDPUCount:   e.DPUCount != nil,
		expected.FieldSwitchPort: e.SwitchPort != "",
	} {
		if typed {
			e.Mentions.Fields |= field
		}
	}
	take(len(e.FallbackDPUSerials) > 0, &e.Mentions.DPUSerials, expected.AllPositions)
	e.Expected = Merge(e, pending, false)
}

// MergeRack does for the file's rack at an index what Merge does for an entry, in place.
// It reports whether the stored rack changes.
func MergeRack(f *expected.File, index int, stored inventory.ExpectedRack, replace bool) (changed bool) {
	rack, mentioned := &f.Racks[index], f.RackMentions[index]
	if !replace {
		take(!mentioned.Has(expected.FieldProfile), &rack.Profile, stored.Profile)
		take(!mentioned.Has(expected.FieldName), &rack.Name, stored.Name)
		take(!mentioned.Has(expected.FieldLabels), &rack.Labels, stored.Labels)
	}
	return rack.Profile != stored.Profile || rack.Name != stored.Name || !maps.Equal(rack.Labels, stored.Labels)
}

func take[T any](mentioned bool, into *T, value T) {
	if mentioned {
		*into = value
	}
}

func mergeLabels(m expected.Mentions, stored, given map[string]string) map[string]string {
	if m.Fields.Has(expected.FieldLabels) {
		return given
	}
	if len(m.Labels) == 0 {
		return stored
	}
	merged := map[string]string{}
	maps.Copy(merged, stored)
	for _, key := range m.Labels {
		delete(merged, key)
	}
	maps.Copy(merged, given)
	return merged
}

// mergeDPUSerials puts the file's serials in the place of the first stored serial that the file speaks of.
func mergeDPUSerials(m expected.Mentions, stored, given []string) []string {
	var kept []string
	place := len(stored)
	normalized := column.Of(given, inventory.NormalizeSerial)
	for i, serial := range stored {
		if m.DPUSerials.Has(i) || slices.Contains(normalized, inventory.NormalizeSerial(serial)) {
			place = min(place, i)
		} else {
			kept = append(kept, serial)
		}
	}
	return slices.Insert(kept, place, given...)
}

// mergePorts lets the file's ports take the places of the stored ports that the file speaks of.
// The others keep their places, so that importing the same file again changes nothing.
func mergePorts(
	m expected.Mentions, kind inventory.Kind, stored, given []inventory.ExpectedNIC,
) []inventory.ExpectedNIC {
	givenPrimary := slices.ContainsFunc(given, func(nic inventory.ExpectedNIC) bool { return nic.Primary })
	bootPortMentioned := givenPrimary || m.Fields.Has(expected.FieldPrimary)
	incoming := slices.Clone(given)
	for i, nic := range given {
		if j := portIndex(stored, nic.MAC); j >= 0 {
			incoming[i] = mergePort(stored[j], nic, m.Ports[i], bootPortMentioned)
		}
	}
	var merged []inventory.ExpectedNIC
	dpus := 0
	for _, nic := range stored {
		superseded := portIndex(given, nic.MAC) >= 0 || covers(m, kind, nic, dpus)
		if nic.BMC {
			dpus++
		}
		switch {
		case !superseded:
			nic.Primary = nic.Primary && !bootPortMentioned
			merged = append(merged, nic)
		case len(incoming) > 0:
			merged = append(merged, incoming[0])
			incoming = incoming[1:]
		}
	}
	return append(merged, incoming...)
}

// covers reports whether the file would list a stored port if the entry still had it.
func covers(m expected.Mentions, kind inventory.Kind, nic inventory.ExpectedNIC, dpu int) bool {
	switch {
	case kind != inventory.KindHost:
		return m.Fields.Has(expected.FieldNVOSPorts)
	case nic.BMC:
		return m.DPUPorts.Has(dpu)
	default:
		// A former boot port stays for the sake of its reserved address.
		return m.Fields.Has(expected.FieldHostPorts) ||
			m.Fields.Has(expected.FieldPrimary) && nic.Primary && !nic.FixedIP.IsValid()
	}
}

func mergePort(
	stored, given inventory.ExpectedNIC, mentioned expected.Fields, bootPortMentioned bool,
) inventory.ExpectedNIC {
	merged := stored
	take(mentioned.Has(expected.FieldIP), &merged.FixedIP, given.FixedIP)
	take(mentioned.Has(expected.FieldPrimary) || bootPortMentioned, &merged.Primary, given.Primary)
	take(mentioned.Has(expected.FieldRole) || given.Primary, &merged.BMC, given.BMC)
	take(mentioned.Has(expected.FieldRole) || given.Primary, &merged.DPUOS, given.DPUOS)
	take(mentioned.Has(expected.FieldUsername), &merged.Login.Username, given.Login.Username)
	take(mentioned.Has(expected.FieldPassword), &merged.Login.Password, given.Login.Password)
	if !merged.BMC || merged.Login.Password == "" {
		merged.Login = inventory.Login{} // the published default applies
	}
	if merged.BMC || merged.DPUOS {
		merged.Primary = false
	}
	return merged
}

func portIndex(ports []inventory.ExpectedNIC, mac inventory.MAC) int {
	return slices.IndexFunc(ports, func(nic inventory.ExpectedNIC) bool { return nic.MAC == mac })
}

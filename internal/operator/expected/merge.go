package expected

import (
	"maps"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// Merge returns what a stored entry becomes: it takes what the file mentions, and keeps the rest.
// A replace clears the rest, except for the kind, the serial and the login, which every entry needs.
func (e *Entry) Merge(stored *inventory.Expected, replace bool) inventory.Expected {
	m := e.mentions
	if replace {
		m = mentions{fields: m.fields | m.shared | ^essentialFields, dpuSerials: allPositions, dpuPorts: allPositions}
	}
	// The shared login is for an entry that has none.
	if stored.Login.Username == "" {
		m.fields |= m.shared & fieldUsername
	}
	if stored.Login.Password == "" {
		m.fields |= m.shared & fieldPassword
	}
	merged := *stored
	merged.BMCMAC = e.BMCMAC
	if m.fields.has(fieldKind) && e.Kind != stored.Kind {
		// Ports and DPUs mean something else, or nothing, for another kind.
		merged.Kind, merged.NICs = e.Kind, nil
		merged.DPUPolicy, merged.DPUCount, merged.FallbackDPUSerials = "", nil, nil
	}
	take(m.fields.has(fieldSerial), &merged.Serial, e.Serial)
	take(m.fields.has(fieldUsername), &merged.Login.Username, e.Login.Username)
	take(m.fields.has(fieldPassword) && !e.KeepPassword, &merged.Login.Password, e.Login.Password)
	take(m.fields.has(fieldIP), &merged.BMCIP, e.BMCIP)
	take(m.fields.has(fieldRetain), &merged.RetainCredentials, e.RetainCredentials)
	take(m.fields.has(fieldPaused), &merged.Paused, e.Paused)
	take(m.fields.has(fieldName), &merged.Name, e.Name)
	take(m.fields.has(fieldDescription), &merged.Description, e.Description)
	take(m.fields.has(fieldRack), &merged.Rack, e.Rack)
	take(m.fields.has(fieldSlot), &merged.Slot, e.Slot)
	take(m.fields.has(fieldSKU), &merged.SKU, e.SKU)
	merged.Labels = m.mergeLabels(stored.Labels, e.Labels)
	if merged.Kind == inventory.KindHost {
		take(m.fields.has(fieldDPUPolicy), &merged.DPUPolicy, e.DPUPolicy)
		take(m.fields.has(fieldDPUCount), &merged.DPUCount, e.DPUCount)
		merged.FallbackDPUSerials = m.mergeDPUSerials(merged.FallbackDPUSerials, e.FallbackDPUSerials)
	}
	var ports []inventory.ExpectedNIC
	if merged.Kind == e.Kind {
		ports = e.NICs
	}
	if replace {
		merged.NICs = ports
	} else {
		merged.NICs = m.mergePorts(merged.Kind, merged.NICs, ports)
	}
	return merged
}

// Inherit fills the blanks of a typed entry from the pending entry whose place it takes.
func (e *Entry) Inherit(pending *inventory.Expected) {
	e.mentions = mentions{fields: fieldUsername | fieldPassword}
	for field, typed := range map[fields]bool{
		fieldKind:      e.Kind != inventory.KindHost,
		fieldSerial:    e.Device().Serial != "" || pending.Serial == "",
		fieldIP:        e.BMCIP.IsValid(),
		fieldRetain:    e.RetainCredentials,
		fieldName:      e.Name != "",
		fieldRack:      e.Rack != "",
		fieldSlot:      e.Slot != "",
		fieldDPUPolicy: e.DPUPolicy != "",
		fieldDPUCount:  e.DPUCount != nil,
	} {
		take(typed, &e.mentions.fields, e.mentions.fields|field)
	}
	take(len(e.FallbackDPUSerials) > 0, &e.mentions.dpuSerials, allPositions)
	e.Expected = e.Merge(pending, false)
}

// MergeRack does for the file's rack at an index what Merge does for an entry, in place.
// It reports whether the stored rack changes.
func (f *File) MergeRack(index int, stored inventory.ExpectedRack, replace bool) (changed bool) {
	rack, mentioned := &f.Racks[index], f.rackMentions[index]
	if !replace {
		take(!mentioned.has(fieldProfile), &rack.Profile, stored.Profile)
		take(!mentioned.has(fieldName), &rack.Name, stored.Name)
		take(!mentioned.has(fieldLabels), &rack.Labels, stored.Labels)
	}
	return rack.Profile != stored.Profile || rack.Name != stored.Name || !maps.Equal(rack.Labels, stored.Labels)
}

func take[T any](mentioned bool, into *T, value T) {
	if mentioned {
		*into = value
	}
}

func (m mentions) mergeLabels(stored, given map[string]string) map[string]string {
	if m.fields.has(fieldLabels) {
		return given
	}
	if len(m.labels) == 0 {
		return stored
	}
	merged := map[string]string{}
	maps.Copy(merged, stored)
	for _, key := range m.labels {
		delete(merged, key)
	}
	maps.Copy(merged, given)
	return merged
}

func (m mentions) mergeDPUSerials(stored, given []string) []string {
	var merged []string
	placed := false
	for i, serial := range stored {
		isGiven := slices.ContainsFunc(given, func(other string) bool {
			return inventory.NormalizeSerial(other) == inventory.NormalizeSerial(serial)
		})
		switch {
		case !m.dpuSerials.has(i) && !isGiven:
			merged = append(merged, serial)
		case !placed:
			merged = append(merged, given...)
			placed = true
		}
	}
	if !placed {
		merged = append(merged, given...)
	}
	return merged
}

// mergePorts lets the file's ports take the places of the stored ports that the file speaks of.
// The others keep their places, so that importing the same file again changes nothing.
func (m mentions) mergePorts(kind inventory.Kind, stored, given []inventory.ExpectedNIC) []inventory.ExpectedNIC {
	givenPrimary := slices.ContainsFunc(given, func(nic inventory.ExpectedNIC) bool { return nic.Primary })
	incoming := make([]inventory.ExpectedNIC, len(given))
	for i, nic := range given {
		incoming[i] = nic
		if j := portIndex(stored, nic.MAC); j >= 0 {
			incoming[i] = mergePort(stored[j], nic, m.ports[i], givenPrimary || m.fields.has(fieldPrimary))
		}
	}
	var merged []inventory.ExpectedNIC
	dpus := 0
	for _, nic := range stored {
		superseded := portIndex(given, nic.MAC) >= 0 || m.covers(kind, nic, dpus)
		if nic.BMC {
			dpus++
		}
		switch {
		case !superseded:
			nic.Primary = nic.Primary && !givenPrimary && !m.fields.has(fieldPrimary)
			merged = append(merged, nic)
		case len(incoming) > 0:
			merged = append(merged, incoming[0])
			incoming = incoming[1:]
		}
	}
	return append(merged, incoming...)
}

// covers reports whether the file would list a stored port if the entry still had it.
func (m mentions) covers(kind inventory.Kind, nic inventory.ExpectedNIC, dpu int) bool {
	switch {
	case kind != inventory.KindHost:
		return m.fields.has(fieldNVOSPorts)
	case nic.BMC:
		return m.dpuPorts.has(dpu)
	default:
		// A former boot port stays for the sake of its reserved address.
		return m.fields.has(fieldHostPorts) || m.fields.has(fieldPrimary) && nic.Primary && !nic.FixedIP.IsValid()
	}
}

func mergePort(stored, given inventory.ExpectedNIC, mentioned fields, bootPortMentioned bool) inventory.ExpectedNIC {
	merged := stored
	take(mentioned.has(fieldIP), &merged.FixedIP, given.FixedIP)
	take(mentioned.has(fieldPrimary) || bootPortMentioned, &merged.Primary, given.Primary)
	take(mentioned.has(fieldRole) || given.Primary, &merged.BMC, given.BMC)
	take(mentioned.has(fieldRole) || given.Primary, &merged.DPUOS, given.DPUOS)
	take(mentioned.has(fieldUsername), &merged.Login.Username, given.Login.Username)
	take(mentioned.has(fieldPassword), &merged.Login.Password, given.Login.Password)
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

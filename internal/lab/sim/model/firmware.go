package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Firmware is a component that can be updated.
type Firmware struct {
	// Name is the component's name in the configuration.
	Name string
	// Old is what outdated hardware runs. Threshold, below which a site would update, lies between Old and Current.
	Old, Threshold, Current string
	// ReportedAs is a regular expression for the Id or the Name of its members of the firmware inventory.
	ReportedAs string
	// Members are the ids in the firmware inventory of a component that has several, each with a version of its own.
	Members []string
	Needs   Activation
}

// Parts returns the keys of the component's [Versions]: its members, or else its name.
func (f Firmware) Parts() []string {
	if len(f.Members) > 0 {
		return f.Members
	}
	return []string{f.Name}
}

// Reports tells whether the component's pattern matches an id or a name in the firmware inventory.
func (f Firmware) Reports(member string) bool {
	return regexp.MustCompile(f.ReportedAs).MatchString(member)
}

// Component finds a component by its name.
func (m *Model) Component(name string) (Firmware, bool) {
	all := slices.Concat(m.Firmware, m.Optional)
	i := slices.IndexFunc(all, func(f Firmware) bool { return f.Name == name })
	if i < 0 {
		return Firmware{}, false
	}
	return all[i], true
}

// Activation is the least that must happen before an image that has been written runs.
type Activation uint8

const (
	// BMCReset is any restart of the BMC.
	BMCReset Activation = iota
	// SelfRestart is a restart that the BMC begins unasked.
	SelfRestart
	// RootOfTrustReset is a reset of the chip that guards the BMC, which restarts the BMC too.
	RootOfTrustReset
	// HostBoot is any boot of the system, and ColdBoot one from off.
	HostBoot
	ColdBoot
	// ACCycle is a cut of standby power.
	ACCycle
	// Nothing is for an image that runs as soon as it is written.
	Nothing
)

// Versions maps each part of a model's firmware to the version that it runs.
// It is text, so that it can be compared, and shared by many BMCs.
type Versions string

// Of returns "" for a part that the model lacks.
func (v Versions) Of(part string) string {
	_, rest, _ := strings.Cut(string(v), "\n"+part+"=")
	version, _, _ := strings.Cut(rest, "\n")
	return version
}

// With returns the versions after a change to one part.
func (v Versions) With(part, version string) Versions {
	before, rest, found := strings.Cut(string(v), "\n"+part+"=")
	if !found {
		return v
	}
	return Versions(before + "\n" + part + "=" + version + rest[len(v.Of(part)):])
}

// CurrentVersions are those of hardware that is up to date.
func (m *Model) CurrentVersions() Versions { return m.current }

// OldVersions are those of hardware on which every part is outdated.
func (m *Model) OldVersions() Versions { return m.old }

func (m *Model) listVersions() {
	for _, f := range slices.Concat(m.Firmware, m.Optional) {
		for _, part := range f.Parts() {
			m.current += Versions("\n" + part + "=" + f.Current)
			m.old += Versions("\n" + part + "=" + cmp.Or(f.Old, f.Current))
		}
	}
}

package inventory

import "slices"

// Inspection is one reading of a machine's parts.
type Inspection struct {
	// Health is the worst that the BMC states of the machine and its parts. In place of ok it is
	// unknown if any kind is unread, or if the machine or a leak detector states none.
	Health Health `json:"health"`
	// MachineHealth is what the BMC says of the machine as a whole, and of its subsystems.
	// See [Inspection.UnexplainedHealth].
	MachineHealth Health `json:"machine_health"`
	// Components are in the order of [PartKinds], and then of their locations.
	Components []Part `json:"components"`
	// Unread are the kinds of which a failed read may hide a part, or something about a part.
	Unread []PartKind `json:"unread,omitempty"`
	// NotShown are the kinds of which the BMC lists no part and no empty slot, though nothing failed.
	// The machine may have none, or its BMC may not know of them.
	NotShown []PartKind `json:"not_shown,omitempty"`

	// Power, InPOST and PastPOST are as in a [Report], at the time of this reading.
	// A host that is off or in POST hides some parts, and remembers others that have gone.
	Power    PowerState `json:"power,omitempty"`
	InPOST   bool       `json:"in_post,omitempty"`
	PastPOST bool       `json:"past_post,omitempty"`

	Watch    HealthWatch `json:"watch,omitzero"`
	Warnings []string    `json:"warnings,omitempty"`
}

// HealthWatch is what a cheap check needs to tell whether a machine should be inspected again.
type HealthWatch struct {
	// Digest changes with the rolled-up health, the power and POST state, the totals of processors and
	// memory, and each leak detector. It is empty if one of them could not be read.
	Digest string `json:"digest,omitempty"`
	// Parts changes with whatever a whole inspection shows, but for the speed and state of links, which vary with load.
	Parts string `json:"parts,omitempty"`
	// Blind says that a part can fail without a change to Digest: a roll-up is missing, or there is a fault already.
	Blind bool `json:"blind,omitempty"`
	// Rollups are the paths of the systems and chassis whose health stands for the machine's.
	Rollups []string `json:"rollups,omitempty"`
	// LeakCollections and LeakSensors are the paths at which leak detectors were found.
	LeakCollections []string `json:"leak_collections,omitempty"`
	LeakSensors     []string `json:"leak_sensors,omitempty"`
}

// Whole reports whether no failed read can hide a part of this kind.
func (in *Inspection) Whole(kind PartKind) bool { return !slices.Contains(in.Unread, kind) }

// UnexplainedHealth returns the machine's own fault if no part has one as bad, and otherwise ok.
func (in *Inspection) UnexplainedHealth() Health {
	explains := func(p Part) bool { return p.Health.Worse(in.MachineHealth) == p.Health }
	if !in.MachineHealth.IsFault() || slices.ContainsFunc(in.Components, explains) {
		return HealthOK
	}
	return in.MachineHealth
}

// Leaks is one reading of a machine's leak detectors. A machine that has none gives none.
type Leaks struct {
	Detectors []Part `json:"detectors"`
}

// Wet returns the detectors that report a leak.
func (l Leaks) Wet() []Part {
	return slices.DeleteFunc(slices.Clone(l.Detectors), func(p Part) bool { return !p.Health.IsFault() })
}

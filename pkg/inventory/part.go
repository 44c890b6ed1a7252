package inventory

// Health is the condition of a part or a machine. Anything but the four values below counts as unknown.
type Health string

// The conditions, from best to worst.
const (
	HealthOK       Health = "ok"
	HealthUnknown  Health = "unknown"
	HealthWarning  Health = "warning"
	HealthCritical Health = "critical"
)

// IsFault reports whether h is a warning or critical.
func (h Health) IsFault() bool { return h == HealthWarning || h == HealthCritical }

// Worse returns the worse of two conditions. Unknown is worse than ok, and hides no fault.
func (h Health) Worse(other Health) Health {
	switch {
	case h == HealthCritical || other == HealthCritical:
		return HealthCritical
	case h == HealthWarning || other == HealthWarning:
		return HealthWarning
	case h == HealthOK && other == HealthOK:
		return HealthOK
	}
	return HealthUnknown
}

// PartKind says what a part is.
type PartKind string

// The kinds of part.
const (
	PartCPU PartKind = "cpu"
	// PartMemory is system memory, and never a GPU's own.
	PartMemory PartKind = "memory"
	PartGPU    PartKind = "gpu"
	PartDrive  PartKind = "drive"
	// PartNIC is a network adapter or a DPU.
	PartNIC PartKind = "nic"
	// PartCard is any other PCIe card or accelerator, such as a RAID controller.
	PartCard PartKind = "card"
	// PartBoard is a module, or a board or backplane that has a serial of its own or a fault.
	PartBoard        PartKind = "board"
	PartPSU          PartKind = "psu"
	PartFan          PartKind = "fan"
	PartLeakDetector PartKind = "leak_detector"
)

// PartKinds returns every kind, in the order in which parts are listed.
func PartKinds() []PartKind {
	return []PartKind{
		PartCPU, PartMemory, PartGPU, PartDrive, PartNIC, PartCard, PartBoard, PartPSU, PartFan, PartLeakDetector,
	}
}

// MustWork reports whether a disabled part of this kind counts as missing, since the host cannot use its capacity.
// Other kinds, such as a power supply, may be switched off as a spare.
func (k PartKind) MustWork() bool {
	return k == PartCPU || k == PartMemory || k == PartGPU || k == PartDrive
}

// Part is one piece of a machine. Its text is bounded and clean, like a [Report]'s. What the BMC
// does not give is empty.
type Part struct {
	Kind PartKind `json:"kind"`
	// Location is the BMC's label for the part's place. With Kind it is unique within a machine,
	// and the same between readings and between like machines.
	Location      string `json:"location"`
	Manufacturer  string `json:"manufacturer,omitempty"`
	Model         string `json:"model,omitempty"`
	PartNumber    string `json:"part_number,omitempty"`
	Serial        string `json:"serial,omitempty"`
	CapacityBytes int64  `json:"capacity_bytes,omitempty"`
	Firmware      string `json:"firmware,omitempty"`
	// Health is unknown where the BMC states none. A leak detector that is wet has a fault.
	Health Health `json:"health"`
	// Disabled marks a part that is fitted, but switched off or offline. Its health is a warning or worse.
	Disabled bool     `json:"disabled,omitempty"`
	PCIe     PCIeLink `json:"pcie,omitzero"`
	Ports    []Port   `json:"ports,omitempty"`
}

// PCIeLink is a link's width and generation, in use and at most. Zero means "not known".
type PCIeLink struct {
	Lanes         int `json:"lanes,omitempty"`
	MaxLanes      int `json:"max_lanes,omitempty"`
	Generation    int `json:"generation,omitempty"`
	MaxGeneration int `json:"max_generation,omitempty"`
}

// Port is one physical port of a network adapter.
type Port struct {
	ID        string    `json:"id"`
	MAC       MAC       `json:"mac,omitzero"`
	Link      LinkState `json:"link,omitempty"`
	SpeedMbps int       `json:"speed_mbps,omitempty"`
}

// LinkState says whether a port has link. The zero value means "not known".
type LinkState string

// The known states of a link.
const (
	LinkUp   LinkState = "up"
	LinkDown LinkState = "down"
)

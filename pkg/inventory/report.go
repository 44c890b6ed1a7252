package inventory

import "cmp"

// Report is what one probe learned from a BMC. Its text is trimmed, bounded in length,
// valid UTF-8 and free of control characters. A field that the BMC does not give, or
// fills with a placeholder, is empty.
type Report struct {
	Kind   Kind   `json:"kind"`
	Vendor string `json:"vendor"`
	Model  string `json:"model"`

	SystemID   string `json:"system_id"`
	SystemPath string `json:"system_path"`
	// Serial is the system's own serial.
	Serial string `json:"serial"`
	// SKU is the service tag on a Dell.
	SKU        string `json:"sku,omitempty"`
	PartNumber string `json:"part_number,omitempty"`
	UUID       string `json:"uuid,omitempty"`
	// OtherSystems are the ids of further hosts behind the same BMC, which the report does not describe.
	OtherSystems []string `json:"other_systems,omitempty"`

	// ChassisID is the chassis that best represents the whole machine.
	ChassisID     string `json:"chassis_id"`
	ChassisSerial string `json:"chassis_serial"`
	// EnclosureSerial is set when [Report.Identity] is the serial of a housing, which other hosts may share.
	EnclosureSerial bool `json:"enclosure_serial,omitempty"`
	// OtherSerials are those of the remaining chassis; an operator's list may use any of them.
	OtherSerials []string  `json:"other_serials,omitempty"`
	Position     *Position `json:"position,omitempty"`

	ManagerID   string `json:"manager_id"`
	ManagerPath string `json:"manager_path"`
	BMCMAC      MAC    `json:"bmc_mac"`
	BMCFirmware string `json:"bmc_firmware"`
	// BMCVendor is the id of the vendor whose firmware the BMC runs, such as "ami", if that is not Vendor.
	BMCVendor string `json:"bmc_vendor,omitempty"`

	// HostMACs are the distinct addresses of the system's interfaces, or else of its adapters, sorted.
	HostMACs []MAC `json:"host_macs"`
	// NICs has those ports, and any that only a boot option names.
	NICs []NIC `json:"nics,omitempty"`

	// DPUs are the BlueField cards in the two device lists below, each once.
	DPUs []Device `json:"dpus"`
	// PCIeDevices are the enabled PCIe devices that have a serial or are BlueFields.
	PCIeDevices []Device `json:"pcie_devices,omitempty"`
	// ChassisDevices are, on the same terms, each chassis that is itself a BlueField
	// and the network adapters of every other chassis.
	ChassisDevices []Device `json:"chassis_devices,omitempty"`
	// UnnamedDPU is the id of an adapter that only its PCI id shows to be a BlueField. It has no serial to pair by.
	UnnamedDPU string `json:"unnamed_dpu,omitempty"`
	// DevicesIncomplete is set when a failed read may hide a DPU from the lists above.
	DevicesIncomplete bool `json:"devices_incomplete,omitempty"`

	// DPU is set when Kind is KindDPU.
	DPU *DPUDetails `json:"dpu,omitempty"`

	Firmware           []Firmware `json:"firmware,omitempty"`
	FirmwareIncomplete bool       `json:"firmware_incomplete,omitempty"`
	// FirmwareUnread has the ids of the members that could not be read, if nothing else is missing.
	FirmwareUnread []string `json:"firmware_unread,omitempty"`

	Power PowerState `json:"power,omitempty"`
	// InPOST is set while a host runs its power-on self-test, and so may not list all its cards yet.
	InPOST bool `json:"in_post,omitempty"`
	// PastPOST is set when the BMC says that the self-test is over. Many BMCs say neither.
	PastPOST bool `json:"past_post,omitempty"`
	// ClockSkewSeconds is the BMC's clock minus the prober's; nil when the BMC shows no time.
	ClockSkewSeconds *int64 `json:"clock_skew_seconds,omitempty"`

	Warnings []string `json:"warnings"`
}

// Identity returns the serial that identifies the machine: the system's, else the
// chassis's. It is empty when both are placeholders.
func (r *Report) Identity() Serial {
	return cmp.Or(NormalizeSerial(r.Serial), NormalizeSerial(r.ChassisSerial))
}

// NIC is one Ethernet interface of a system.
type NIC struct {
	ID  string `json:"id"`
	MAC MAC    `json:"mac"`
	// LinkUp and LinkDown are both false when the BMC does not say.
	LinkUp   bool `json:"link_up,omitempty"`
	LinkDown bool `json:"link_down,omitempty"`
	// ToBMC marks the internal USB link between the host and its BMC.
	ToBMC    bool   `json:"to_bmc,omitempty"`
	UEFIPath string `json:"uefi_path,omitempty"`
	// BootPlace is 1 for the port that the firmware tries first, and so on. It is 0 if the port is
	// not in the boot order, or the boot port was plain without it.
	BootPlace int `json:"boot_place,omitempty"`
}

// Device is a card in a host.
type Device struct {
	ID         string `json:"id"`
	Serial     string `json:"serial"`
	PartNumber string `json:"part_number"`
	// Name is set where only the card's name, and not its part number, shows it to be a BlueField.
	Name string `json:"name,omitempty"`
	// Chassis is the id of the chassis that is, or holds, the card.
	Chassis string `json:"chassis,omitempty"`
}

// DPUMode is how a BlueField runs. The zero value means "not known".
type DPUMode string

// The modes of a BlueField.
const (
	ModeDPU DPUMode = "dpu"
	ModeNIC DPUMode = "nic"
)

// DPUDetails is what a BlueField's own BMC says about the card.
type DPUDetails struct {
	// Generation is 2, 3 or 4, or 0 when it is not known.
	Generation int     `json:"generation,omitempty"`
	Mode       DPUMode `json:"mode"`
	// PFMAC is the port that the card shows its host, and that the host boots from.
	PFMAC MAC `json:"pf_mac"`
	// OOBMAC is the management port of the card's own OS.
	OOBMAC MAC `json:"oob_mac"`
}

// Position is where a tray says it sits in its rack.
type Position struct {
	Slot       *int `json:"slot,omitempty"`
	TrayIndex  *int `json:"tray_index,omitempty"`
	TopologyID *int `json:"topology_id,omitempty"`
}

// PowerState is a system's power. The zero value means "not known" or "changing".
type PowerState string

// The settled power states.
const (
	PowerOn  PowerState = "on"
	PowerOff PowerState = "off"
)

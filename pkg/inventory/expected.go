package inventory

import (
	"fmt"
	"net/netip"
	"strings"
)

// Expected is the operator's record of a host, switch or power shelf. Only expected
// hardware, and the DPUs in it, is ever created or changed.
type Expected struct {
	Kind   Kind `json:"kind"`
	BMCMAC MAC  `json:"bmc_mac"`
	// Login is the BMC's login as delivered. It is never encoded with the entry.
	Login  Login  `json:"-"`
	Serial string `json:"serial"`
	// BMCIP reserves an address. The BMC is probed there even if it never sends DHCP.
	BMCIP netip.Addr `json:"bmc_ip,omitzero"`
	// RetainCredentials exempts the BMC, and a host's DPUs, from password rotation.
	RetainCredentials bool `json:"retain_credentials,omitempty"`

	Name        string            `json:"name,omitempty"`
	Description string            `json:"description,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Rack        string            `json:"rack,omitempty"`
	// Slot is the position in the rack, as the operator writes it: "12", "U12" or "12-13".
	Slot string `json:"slot,omitempty"`
	SKU  string `json:"sku,omitempty"`
	// SwitchPort is where the BMC is to be cabled, as the relay's circuit id names it: "leaf1:swp12".
	SwitchPort string `json:"switch_port,omitempty"`

	// DPUPolicy overrides the site's policy when it is set.
	DPUPolicy DPUPolicy `json:"dpu_policy,omitempty"`
	// DPUCount is how many DPUs to wait for, whatever the host reports.
	DPUCount *int `json:"dpu_count,omitempty"`
	// FallbackDPUSerials name the host's DPUs when its BMC does not.
	FallbackDPUSerials []string `json:"fallback_dpu_serials,omitempty"`
	// NICs are a host's declared ports, or the ports of a switch's own OS.
	NICs []ExpectedNIC `json:"nics,omitempty"`
	// Paused holds the machine before creation, and holds every change to it.
	Paused bool `json:"paused,omitempty"`
}

// ExpectedNIC is a port that the operator declares.
type ExpectedNIC struct {
	MAC MAC `json:"mac"`
	// FixedIP reserves an address for the port.
	FixedIP netip.Addr `json:"fixed_ip,omitzero"`
	// BMC marks the BMC of one of the host's DPUs, which is probed at FixedIP.
	BMC bool `json:"bmc,omitempty"`
	// DPUOS marks the management port of a DPU's own operating system, which is no port of the host.
	DPUOS bool `json:"dpu_os,omitempty"`
	// Login is that BMC's login as delivered, where it is not the published default. It is never encoded.
	Login Login `json:"-"`
	// Primary marks the port to boot from.
	Primary bool `json:"primary,omitempty"`
}

// ExpectedRack is the operator's record of a rack. Its members are the entries that name it.
type ExpectedRack struct {
	ID      string            `json:"id"`
	Profile string            `json:"profile,omitempty"`
	Name    string            `json:"name,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
}

// DPUPolicy says what to do with the BlueField cards in a host. The zero value means "not set".
type DPUPolicy string

// The DPU policies.
const (
	// PolicyAuto manages the DPUs that the host reports; none is fine.
	PolicyAuto DPUPolicy = "auto"
	// PolicyManage is PolicyAuto, but a host with no DPU is blocked.
	PolicyManage DPUPolicy = "manage"
	// PolicyNIC wants every card in NIC mode, and manages none.
	PolicyNIC DPUPolicy = "nic"
	// PolicyIgnore takes the host alone, whatever cards it has.
	PolicyIgnore DPUPolicy = "ignore"
)

// UnmarshalText accepts the policies' names and NICo's: dpu_mode, nic_mode, use_as_nic and no_dpu,
// in any letter case, with or without the underscores. Another name for manage is require.
func (p *DPUPolicy) UnmarshalText(text []byte) error {
	switch strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(string(text))) {
	case "":
		*p = ""
	case "auto":
		*p = PolicyAuto
	case "manage", "require", "dpumode":
		*p = PolicyManage
	case "nic", "nicmode", "useasnic":
		*p = PolicyNIC
	case "ignore", "nodpu":
		*p = PolicyIgnore
	default:
		return fmt.Errorf("%q is not a DPU policy: want auto, manage, nic or ignore", text)
	}
	return nil
}

package client

import (
	"net/netip"

	"github.com/muster/muster/pkg/inventory"
)

// Adoption is a BMC that a client has read, and the login that worked.
type Adoption struct {
	Kind      inventory.Kind `json:"kind" enum:"host,dpu,switch,power_shelf"`
	MAC       inventory.MAC  `json:"mac"`
	IP        netip.Addr     `json:"ip,omitzero" required:"false" doc:"The static address to reserve; none for a lease."`
	Serial    string         `json:"serial"`
	Username  string         `json:"username" doc:"Empty for a DPU that has its published default."`
	Password  string         `json:"password"`
	Rack      string         `json:"rack,omitempty"`
	DPUPolicy string         `json:"dpu_policy,omitempty"`
	Host      inventory.MAC  `json:"host,omitzero" required:"false" doc:"A DPU's host. By default, the one that lists its serial."`
}

// Adopted says what became of an Adoption.
type Adopted struct {
	Entry    inventory.MAC `json:"entry" doc:"The entry that has it: for a DPU, its host's."`
	Existing bool          `json:"existing" doc:"It had that entry already, which was left alone."`
}

// AdoptionSettings is how the service will reach a BMC, so that an adoption can do the same.
type AdoptionSettings struct {
	Port       uint16 `json:"port"`
	LegacyTLS  bool   `json:"allow_legacy_tls"`
	RequiresCA bool   `json:"requires_ca"`
}

// Attempt says whether a client may send one login to an address.
type Attempt struct {
	Granted bool          `json:"granted" doc:"The login is counted as failed until it is taken back."`
	Known   bool          `json:"known" doc:"The service logs in there itself, so there is nothing to adopt."`
	Lease   inventory.MAC `json:"lease" doc:"The MAC to which the address is leased."`
	Detail  string        `json:"detail" doc:"Why it is not granted."`
}

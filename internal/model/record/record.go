// Package record defines the documents that one stage stores and others read.
// They are stored as JSON, so a field's name and meaning can never change.
package record

import (
	"time"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

// Pairing is a row of explored_managed_hosts: a host with its DPUs, or a switch or shelf alone.
type Pairing struct {
	Kind   inventory.Kind   `json:"kind"`
	Serial inventory.Serial `json:"serial"`
	// SharedSerial says that the serial is an enclosure's, which other hosts have too. It gives no id.
	SharedSerial bool `json:"shared_serial,omitempty"`
	// Outcome is done when the host is identified.
	Outcome reason.Outcome `json:"outcome"`
	// Culprit is the DPU whose own report holds the host back.
	Culprit inventory.MAC `json:"culprit,omitzero"`
	// WrongMode lists the cards to correct, once their mode is all that holds the host back.
	WrongMode []ModeChange `json:"wrong_mode,omitempty"`

	// The rest is set only for an identified host. DPUs are the ones to manage, the primary first.
	DPUs    []PairedDPU   `json:"dpus,omitempty"`
	BootMAC inventory.MAC `json:"boot_mac,omitzero"`
	// PrimaryGuessed says that neither the entry nor a running host's device paths chose the primary.
	PrimaryGuessed bool `json:"primary_guessed,omitempty"`
	// BootBasis is what chose the boot port of a host without DPUs.
	BootBasis BootBasis `json:"boot_basis,omitempty"`
	// Partial says that the host was not running, so its machine may have DPUs and ports that it did not list.
	Partial bool `json:"partial,omitempty"`
	// OnlyIfCreated says that the host passed only because it is a machine, so no new one may be made of it.
	OnlyIfCreated bool `json:"only_if_created,omitempty"`
	// Unconfirmed says that the host must be powered on, and list its cards, before it becomes ready.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// NoBootMAC says why a host has no BootMAC.
	NoBootMAC string `json:"no_boot_mac,omitempty"`
	// Revision changes with whatever else a machine is made from, so that the creator stage runs again.
	Revision string `json:"revision,omitempty"`
}

// BootBasis is the evidence for a boot port.
type BootBasis string

// The kinds of evidence, strongest first.
const (
	// BootDeclared is the port that the entry marks as primary.
	BootDeclared BootBasis = "declared"
	// BootLinked is the only port with link.
	BootLinked BootBasis = "linked"
	// BootInferred is the first port in the firmware's boot order, or the only one that may have link.
	BootInferred BootBasis = "inferred"
	// BootAssumed is the first of several ports that nothing tells apart.
	BootAssumed BootBasis = "assumed"
)

// ModeChange is a card, and the mode that it should be in.
type ModeChange struct {
	BMCMAC inventory.MAC     `json:"bmc_mac"`
	Want   inventory.DPUMode `json:"want"`
}

// PairedDPU is a DPU of an identified host.
type PairedDPU struct {
	BMCMAC     inventory.MAC    `json:"bmc_mac"`
	Serial     inventory.Serial `json:"serial"`
	PartNumber string           `json:"part_number,omitempty"`
	Vendor     string           `json:"vendor,omitempty"`
	Model      string           `json:"model,omitempty"`
	PFMAC      inventory.MAC    `json:"pf_mac"`
	OOBMAC     inventory.MAC    `json:"oob_mac,omitzero"`
}

// Details is the part of a machine that no query selects by.
type Details struct {
	Vendor      string            `json:"vendor,omitempty"`
	Model       string            `json:"model,omitempty"`
	PartNumber  string            `json:"part_number,omitempty"`
	SystemPath  string            `json:"system_path,omitempty"`
	SKU         string            `json:"sku,omitempty"`
	Description string            `json:"description,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	BootMAC     inventory.MAC     `json:"boot_mac,omitzero"`
	PFMAC       inventory.MAC     `json:"pf_mac,omitzero"`
	// BootMACAssumed marks a boot port that was taken for want of evidence, and is replaced once there is evidence.
	BootMACAssumed bool `json:"boot_mac_assumed,omitempty"`
	// Primary marks the DPU that its host boots through.
	Primary bool `json:"primary,omitempty"`
}

// Members returns the BMCs that become machines: none, unless the host is identified.
func (p *Pairing) Members(host inventory.MAC) []inventory.MAC {
	if p == nil || !p.Outcome.IsDone() {
		return nil
	}
	members := []inventory.MAC{host}
	for _, dpu := range p.DPUs {
		members = append(members, dpu.BMCMAC)
	}
	return members
}

// RoleClaim is the role, in the serial index, of a host that lists a serial.
const RoleClaim = "claim"

// Port is an interface of a machine.
type Port struct {
	MAC  inventory.MAC `json:"mac"`
	Role PortRole      `json:"role"`
}

// PortRole is what an interface is for.
type PortRole string

// The roles of an interface. A dormant one is the host port of a DPU other than the primary.
const (
	PortBMC     PortRole = "bmc"
	PortOOB     PortRole = "oob"
	PortBoot    PortRole = "boot"
	PortData    PortRole = "data"
	PortDormant PortRole = "dormant"
)

// Finding is one way in which the stored state is not as it must be.
type Finding struct {
	Check   string `json:"check"`
	Subject string `json:"subject" doc:"The MAC, address, value or machine concerned."`
	Detail  string `json:"detail"`
}

// Endpoint is what the probes of a BMC have left behind, apart from its report. It is a row, and no JSON document.
type Endpoint struct {
	MAC    inventory.MAC
	Kind   inventory.Kind
	Serial inventory.Serial
	// Digest is the hash of the last good report, and ExploredAt its time. Both are nil before the first.
	Digest     []byte
	ExploredAt *time.Time
	// Failures counts the probes that have failed in a row.
	Failures int32
	// Certificate is the SHA-256 that Muster trusts. OfferedCertificate is another that the BMC has shown since.
	Certificate, OfferedCertificate string
	// DisturbedUntil is when Muster's own reset or flash should be over.
	DisturbedUntil *time.Time
	// RenewedUnder is the DisturbedUntil that has already accounted for a new certificate.
	RenewedUnder *time.Time
}

// Explored reports whether the BMC has given a good report.
func (e Endpoint) Explored() bool { return e.ExploredAt != nil }

// Disturbed reports whether Muster's own reset or flash may still be under way.
func (e Endpoint) Disturbed(now time.Time) bool {
	return e.DisturbedUntil != nil && now.Before(*e.DisturbedUntil)
}

package client

import (
	"context"
	"iter"
	"net/netip"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// Machine is a host, DPU, switch or power shelf in the inventory.
type Machine struct {
	ID     uuid.UUID        `json:"id"`
	Kind   inventory.Kind   `json:"kind"`
	Serial inventory.Serial `json:"serial"`
	BMCMAC inventory.MAC    `json:"bmc_mac"`
	BMCIP  netip.Addr       `json:"bmc_ip"`
	Progress

	Name   string      `json:"name" doc:"The entry's name, else the id."`
	Rack   string      `json:"rack,omitempty"`
	HostID uuid.UUID   `json:"host_id,omitzero"`
	DPUIDs []uuid.UUID `json:"dpu_ids,omitempty"`
	Details

	AdminIP         netip.Addr `json:"admin_ip,omitzero"`
	LoopbackIP      netip.Addr `json:"loopback_ip,omitzero"`
	SecondaryVTEPIP netip.Addr `json:"secondary_vtep_ip,omitzero"`
	ASN             int64      `json:"asn,omitempty"`
	Interfaces      []Port     `json:"interfaces" nullable:"false"`
	CreatedAt       time.Time  `json:"created_at"`
	ReadyAt         *time.Time `json:"ready_at,omitempty"`

	// Verdict and Hardware are given for one machine, and not in a list.
	Verdict inventory.Verdict `json:"verdict,omitempty" doc:"Like the parts and firmware, it is not given in a list."`
	Hardware
}

// Kinds lists the kinds of machine.
func Kinds() []inventory.Kind {
	return []inventory.Kind{inventory.KindHost, inventory.KindDPU, inventory.KindSwitch, inventory.KindPowerShelf}
}

// Details describes a machine's hardware and how it boots: Vendor, Model, PartNumber, SKU, Description, Labels,
// SystemPath, BootMAC, BootMACAssumed and, for a DPU, PFMAC and Primary.
type Details = record.Details

// Rack counts the entries that name a rack.
type Rack struct {
	inventory.ExpectedRack

	Expected int64 `json:"expected" doc:"Its entries, and its rows that have no MAC yet."`
	Created  int64 `json:"created"`
	Ready    int64 `json:"ready" doc:"Those that have passed init, are not blocked, and can be read. So must their DPUs."`
	Complete bool  `json:"complete" doc:"It has expected members, and all are ready."`
}

// Machines lists the machines that match a filter, by id. Without kinds, it lists hosts and DPUs.
func (c *Client) Machines(ctx context.Context, filter Filter, kinds ...inventory.Kind) iter.Seq2[Machine, error] {
	query := filter.query()
	query.Set("kind", joinKinds(kinds))
	return list[Machine](ctx, c, "/machines", query)
}

func joinKinds(kinds []inventory.Kind) string { return strings.Join(column.Strings(kinds), ",") }

// Machine returns one machine. A key is a MAC, address, serial, name or machine id.
func (c *Client) Machine(ctx context.Context, key string) (*Machine, error) {
	return get[Machine](ctx, c, "/machines/"+escape(key), nil)
}

// Racks lists the racks, and how complete each is.
func (c *Client) Racks(ctx context.Context) iter.Seq2[Rack, error] {
	return list[Rack](ctx, c, "/racks", nil)
}

// Port is an interface of a machine: a MAC and its Role.
type Port = record.Port

// PortRole is what an interface is for.
type PortRole = record.PortRole

// The roles of an interface. A dormant interface is the host port of a DPU other than the primary.
const (
	PortBMC     = record.PortBMC
	PortOOB     = record.PortOOB
	PortBoot    = record.PortBoot
	PortData    = record.PortData
	PortDormant = record.PortDormant
)

package inventory

import (
	"time"

	"github.com/google/uuid"
)

// Subject is the NATS subject of an event.
type Subject string

// The events that Muster publishes.
const (
	// ExpectedChanged: an entry was added, changed or removed.
	ExpectedChanged Subject = "muster.expected.changed"
	// EndpointLeased: a client on an underlay segment took a lease, other than by renewal.
	EndpointLeased Subject = "muster.endpoint.leased"
	// EndpointRequested: an operator or a later stage wants a fresh probe.
	EndpointRequested Subject = "muster.endpoint.requested"
	// EndpointExplored: a probe ended, with a report or with an error.
	EndpointExplored Subject = "muster.endpoint.explored"
	// EndpointPreingested: the endpoint passed preingestion.
	EndpointPreingested Subject = "muster.endpoint.preingested"
	// EndpointDeleted: the endpoint was forgotten.
	EndpointDeleted Subject = "muster.endpoint.deleted"
	// HostAffected: something that a host's pairing depends on changed at another endpoint.
	HostAffected Subject = "muster.host.affected"
	// DPUClaimed: a DPU's host became known, or changed. It is published only while
	// some change to hardware is enabled, since nothing else waits for it.
	DPUClaimed Subject = "muster.dpu.claimed"
	// HostIdentified: a host's pairing became complete, or changed while complete.
	// Switches and power shelves have this event too.
	HostIdentified Subject = "muster.host.identified"
	// MachineCreated: a machine, switch or power shelf entered the inventory.
	MachineCreated Subject = "muster.machine.created"
	// MachineUpdated: a machine's DPUs, BMC, serial or description changed.
	MachineUpdated Subject = "muster.machine.updated"
	// MachineReady: a machine can be handed to a provisioner.
	MachineReady Subject = "muster.machine.ready"
	// MachineAccepted, MachineRejected and MachineUnverified: a machine got this verdict, or kept it on other grounds.
	MachineAccepted   Subject = "muster.machine.accepted"
	MachineRejected   Subject = "muster.machine.rejected"
	MachineUnverified Subject = "muster.machine.unverified"
	// MachineDeleted: a machine left the inventory.
	MachineDeleted Subject = "muster.machine.deleted"
)

// Event is the JSON body of every message. It says "look at this key": it may come
// twice, late or out of order, so read the current state rather than infer it.
type Event struct {
	Subject Subject `json:"subject"`
	// MAC is the BMC that the event is about.
	MAC MAC `json:"mac"`
	// MachineID is set on muster.machine.* events.
	MachineID uuid.UUID `json:"machine_id,omitzero"`
	// At is when the change was made, by the database's clock.
	At time.Time `json:"at"`
}

package redfish

import (
	"context"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// inspection is one reading of a machine's parts in progress. Its steps pass each error to failed.
type inspection struct {
	client *Client
	root   *Root
	report *inventory.Report
	// err is the failure that ended the reading. stop cancels the steps' context, so that later reads send nothing.
	err  error
	stop context.CancelFunc

	// systems has the host system first. It is empty on a power shelf.
	systems []partsSystem
	chassis []partsChassis
	// thermals keeps each ThermalSubsystem that was read, because fans and leak detectors both begin there.
	thermals map[link]subsystem
	// leaksAtUsualPath is set once a chassis has had its detectors' collection where the standard puts it.
	leaksAtUsualPath bool

	parts partList
	// machineHealth is the worst that has been stated of the machine and its subsystems.
	machineHealth inventory.Health
	// unread has the first failure that may hide each kind.
	unread   map[inventory.PartKind]error
	warnings []string
	watch    inventory.HealthWatch
	// signs are what the digest is made from.
	signs []string
}

type partKinds = []inventory.PartKind

// What a failed read may hide. One part shows in several resources, so a failure concerns every kind
// that the resource could have added to, or could have kept from being listed twice.
var (
	hiddenByProcessor = partKinds{inventory.PartCPU, inventory.PartGPU, inventory.PartCard, inventory.PartBoard}
	hiddenByMemory    = partKinds{inventory.PartMemory, inventory.PartGPU}
	hiddenByDrive     = partKinds{inventory.PartDrive, inventory.PartCard}
	hiddenByAdapter   = partKinds{inventory.PartNIC, inventory.PartCard, inventory.PartBoard}
	hiddenByPCIe      = partKinds{inventory.PartGPU, inventory.PartDrive, inventory.PartNIC, inventory.PartCard}
	hiddenByPort      = partKinds{inventory.PartNIC}
	hiddenBySupply    = partKinds{inventory.PartPSU}
	hiddenByFan       = partKinds{inventory.PartFan}
	hiddenByDetector  = partKinds{inventory.PartLeakDetector}
)

// Inspect reads the parts of the machine that report describes, and changes nothing. A resource that cannot be
// read makes its kinds of part unread. An error means that the BMC as a whole failed, or went past a limit.
func (c *Client) Inspect(ctx context.Context, report *inventory.Report) (*inventory.Inspection, error) {
	in := c.inspect(ctx, report,
		(*inspection).readSystems, (*inspection).readChassis, (*inspection).readLeakDetectors,
		(*inspection).readProcessors, (*inspection).readMemory, (*inspection).readDrives,
		(*inspection).readAdapters, (*inspection).readPCIeDevices, (*inspection).readSuppliesAndFans)
	if in.err != nil {
		return nil, in.err
	}
	in.addBoards()
	return in.result(), nil
}

// inspect runs steps within the limits of one call, until one fails for good.
func (c *Client) inspect(
	ctx context.Context, report *inventory.Report, steps ...func(*inspection, context.Context),
) *inspection {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	in := &inspection{
		client: c, report: report, stop: stop, machineHealth: inventory.HealthUnknown,
		thermals: map[link]subsystem{}, unread: map[inventory.PartKind]error{},
	}
	in.root, in.err = c.Root(ctx)
	if in.err == nil && in.root.locked {
		in.err = failure(ClassUnauthorized, "the BMC shows nothing without a login")
	}
	for _, step := range steps {
		if in.err == nil {
			step(in, ctx)
		}
	}
	return in
}

// failed reports whether err is a failure, and records it. The failure of one resource
// makes the kinds that it may hide unread. Any other failure ends the reading.
func (in *inspection) failed(err error, hidden partKinds) bool {
	switch {
	case err == nil:
		return false
	case isLocal(err):
		addWarning(&in.warnings, err)
		for _, kind := range hidden {
			if in.unread[kind] == nil {
				in.unread[kind] = err
			}
		}
	case in.err == nil:
		in.err = err
		in.stop()
	}
	return true
}

// noteFault adds a fault of a subsystem to the machine's health. A subsystem that is well says nothing of the whole.
func (in *inspection) noteFault(health inventory.Health) {
	if health.IsFault() {
		in.machineHealth = in.machineHealth.Worse(health)
	}
}

// listMembers lists a collection that a BMC need not have.
func listMembers[T any](ctx context.Context, in *inspection, s shape[T], l link, hidden partKinds) []member[T] {
	if l == "" {
		return nil
	}
	members, err := s.list(ctx, in.client, l)
	in.failed(err, hidden)
	return members
}

// loadMembers returns the members that could be read, each with its value.
func loadMembers[T any](
	ctx context.Context, in *inspection, s shape[T], members []member[T], hidden partKinds,
) []member[T] {
	loaded := members[:0]
	for _, m := range members {
		value, err := s.load(ctx, in.client, m)
		if !in.failed(err, hidden) {
			loaded = append(loaded, member[T]{link: m.link, value: value, loaded: true})
		}
	}
	return loaded
}

// readParts reads a collection of parts and empty slots.
func (in *inspection) readParts(ctx context.Context, s shape[sighting], l link, hidden partKinds) []sighting {
	return in.loadParts(ctx, s, listMembers(ctx, in, s, l, hidden), hidden)
}

func (in *inspection) loadParts(
	ctx context.Context, s shape[sighting], members []member[sighting], hidden partKinds,
) []sighting {
	found := make([]sighting, 0, len(members))
	for _, m := range loadMembers(ctx, in, s, members, hidden) {
		m.value.path = m.link.path()
		found = append(found, m.value)
	}
	return in.withinLimit(found)
}

// withinLimit ends the reading if found would make too many parts.
func (in *inspection) withinLimit(found []sighting) []sighting {
	if len(in.parts.fitted)+len(found) <= maxParts {
		return found
	}
	in.failed(failure(ClassTooLarge, "the BMC lists more than %d parts", maxParts), nil)
	return nil
}

func (in *inspection) result() *inventory.Inspection {
	result := &inventory.Inspection{
		Health: in.machineHealth, MachineHealth: in.machineHealth, Components: in.parts.components(),
		Power: in.report.Power, Watch: in.watch, Warnings: in.warnings,
	}
	if len(in.systems) > 0 {
		host := in.systems[0]
		result.Power = host.power
		result.InPOST = in.report.Kind == inventory.KindHost && host.inPOST
		result.PastPOST = in.report.Kind == inventory.KindHost && host.pastPOST && !host.inPOST
	}
	for _, kind := range inventory.PartKinds() {
		switch {
		case in.unread[kind] != nil:
			result.Unread = append(result.Unread, kind)
			result.Health = result.Health.Worse(inventory.HealthUnknown)
		case !slices.Contains(in.parts.shown, kind):
			result.NotShown = append(result.NotShown, kind)
		}
	}
	// Many sound parts state no health. A leak detector that states none is not doing its job.
	for _, part := range result.Components {
		if part.Health.IsFault() || part.Kind == inventory.PartLeakDetector {
			result.Health = result.Health.Worse(part.Health)
		}
	}
	result.Watch.Digest, result.Watch.Parts = in.digest(), partsDigest(result)
	result.Watch.Blind = result.Watch.Blind || result.Health.IsFault()
	return result
}

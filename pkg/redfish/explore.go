package redfish

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// probe is one exploration in progress. Its steps pass each error to require or to tolerate.
type probe struct {
	client *Client
	root   *Root
	report *inventory.Report
	// err is the failure that ended the probe. stop cancels the steps' context, so that later reads send nothing.
	err  error
	stop context.CancelFunc

	// system is the host system; its link is "" on a power shelf.
	system  system
	chassis []chassis
	// main is the chassis that represents the whole machine.
	main chassis
	// nics and adapters are the system's, as far as they have been read.
	nics     []nic
	adapters []card
}

// Explore reads the BMC's report, and changes nothing. A resource that cannot be read
// costs a warning, unless the machine's kind or identity rests on it.
func (c *Client) Explore(ctx context.Context) (*inventory.Report, error) {
	bounded, cancel := c.begin(ctx)
	defer cancel()
	root, err := c.Root(bounded)
	if err != nil {
		return nil, err
	}
	if root.locked {
		return nil, failure(ClassUnauthorized, "the BMC shows nothing without a login")
	}
	bounded, stop := context.WithCancel(bounded)
	defer stop()
	p := &probe{client: c, root: root, stop: stop, report: &inventory.Report{
		HostMACs: []inventory.MAC{}, DPUs: []inventory.Device{}, Warnings: []string{},
	}}
	for _, step := range []func(context.Context){
		p.readSystem, p.readChassis, p.readMachine,
		p.readNICs, p.readDevices, p.readDPU, p.readShelfPower, p.readManager, p.readPorts,
	} {
		step(bounded)
		if p.err != nil {
			return nil, p.err
		}
	}
	// The firmware inventory is read last and under its own deadline, so that a slow BMC still gives the rest.
	p.readFirmware(ctx)
	if p.err != nil {
		return nil, p.err
	}
	return p.report, nil
}

// readMachine finds the machine's kind and identity.
func (p *probe) readMachine(ctx context.Context) {
	r := p.report
	r.Kind = kindOf(p.system.id, p.chassis)
	if r.Kind == inventory.KindPowerShelf {
		p.system = system{} // where a shelf lists a system, it is a stub
	} else if p.system.link == "" {
		p.require(p.noSystem())
		return
	}
	p.identify(ctx)

	r.SystemID, r.SystemPath = p.system.id, p.client.pathOf(p.system.link)
	r.Serial, r.SKU = p.system.serial, p.system.sku
	r.PartNumber = cmp.Or(p.system.partNumber, p.main.partNumber)
	r.Vendor = cmp.Or(p.system.manufacturer, p.main.manufacturer, p.root.Vendor, p.root.oem)
	r.BMCVendor = p.root.bmcVendor(r.Vendor)
	r.Model = cmp.Or(p.system.model, p.main.model, modelOf(p.chassis), p.root.Product)
	r.Power, r.UUID = p.system.power, p.system.uuid
	r.InPOST = r.Kind == inventory.KindHost && p.system.inPOST
	r.PastPOST = r.Kind == inventory.KindHost && p.system.pastPOST && !r.InPOST
	r.Position = positionOf(p.chassis)
}

// warn notes a resource that could not be read.
func (p *probe) warn(err error) { addWarning(&p.report.Warnings, err) }

func addWarning(warnings *[]string, err error) {
	switch text := err.Error(); {
	case slices.Contains(*warnings, text):
	case len(*warnings) < maxWarnings-1:
		*warnings = append(*warnings, text)
	case len(*warnings) < maxWarnings:
		*warnings = append(*warnings, "further warnings are left out")
	}
}

// require ends the probe if err is not nil. The first failure is the one that Explore returns.
func (p *probe) require(err error) {
	if err != nil && p.err == nil {
		p.err = err
		p.stop()
	}
}

// tolerate turns the failure of one resource into a warning. Any other failure ends the probe.
func (p *probe) tolerate(err error) {
	if isLocal(err) {
		p.warn(err)
	} else {
		p.require(err)
	}
}

// readAll reads a collection that a BMC need not have. What cannot be read costs a warning, and sets hasGap.
func readAll[T any](ctx context.Context, p *probe, s shape[T], collection link) (values []T, hasGap bool) {
	if collection == "" {
		return nil, false
	}
	values, err := s.all(ctx, p.client, collection, func(err error) {
		p.warn(err)
		hasGap = true
	})
	p.require(err)
	return values, hasGap
}

// best returns the first of the items with the highest score, or the zero T.
func best[T any](items []T, score func(T) int) (none T) {
	if len(items) == 0 {
		return none
	}
	return slices.MaxFunc(items, func(a, b T) int { return score(a) - score(b) })
}

// rank turns criteria into a score. Each criterion outweighs all that follow it.
func rank(criteria ...bool) int {
	score := 0
	for _, met := range criteria {
		score *= 2
		if met {
			score++
		}
	}
	return score
}

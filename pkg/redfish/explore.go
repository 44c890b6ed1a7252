package redfish

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// probe is one exploration in progress.
type probe struct {
	client *Client
	root   *Root
	report *inventory.Report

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
	p := &probe{client: c, root: root, report: &inventory.Report{
		HostMACs: []inventory.MAC{}, DPUs: []inventory.Device{}, Warnings: []string{},
	}}
	for _, step := range []func(context.Context) error{
		p.readMachine, p.readNICs, p.readDevices, p.readDPU, p.readShelfPower, p.readManager, p.readPorts,
	} {
		if err := step(bounded); err != nil {
			return nil, err
		}
	}
	// The firmware inventory is read last and under its own deadline, so that a slow BMC still gives the rest.
	if err := p.readFirmware(ctx); err != nil {
		return nil, err
	}
	return p.report, nil
}

// readMachine finds the machine's kind and identity.
func (p *probe) readMachine(ctx context.Context) error {
	if err := p.readSystem(ctx); err != nil {
		return err
	}
	if err := p.readChassis(ctx); err != nil {
		return err
	}
	r := p.report
	r.Kind = kindOf(p.system.id, p.chassis)
	if r.Kind == inventory.KindPowerShelf {
		p.system = system{} // where a shelf lists a system, it is a stub
	} else if p.system.link == "" {
		return p.noSystem()
	}
	if err := p.identify(ctx); err != nil {
		return err
	}

	r.SystemID, r.SystemPath = p.system.id, p.client.pathOf(p.system.link)
	r.Serial, r.SKU = p.system.serial, p.system.sku
	r.PartNumber = cmp.Or(p.system.partNumber, p.main.partNumber)
	r.Vendor = cmp.Or(p.system.manufacturer, p.main.manufacturer, p.root.Vendor, p.root.oem)
	r.Model = cmp.Or(p.system.model, p.main.model, modelOf(p.chassis), p.root.Product)
	r.Power, r.UUID = p.system.power, p.system.uuid
	r.InPOST = r.Kind == inventory.KindHost && p.system.inPOST
	r.PastPOST = r.Kind == inventory.KindHost && p.system.pastPOST && !r.InPOST
	r.Position = positionOf(p.chassis)
	return nil
}

// warn notes a resource that could not be read.
func (p *probe) warn(err error) {
	warnings := &p.report.Warnings
	switch text := err.Error(); {
	case slices.Contains(*warnings, text):
	case len(*warnings) < maxWarnings-1:
		*warnings = append(*warnings, text)
	case len(*warnings) < maxWarnings:
		*warnings = append(*warnings, "further warnings are left out")
	}
}

// warnOfGap returns a function that warns of an unread resource, and sets hasGap.
func (p *probe) warnOfGap(hasGap *bool) func(error) {
	return func(err error) {
		p.warn(err)
		*hasGap = true
	}
}

// tolerate turns the failure of one resource into a warning, and passes any other on.
func (p *probe) tolerate(err error) error {
	if isLocal(err) {
		p.warn(err)
		return nil
	}
	return err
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

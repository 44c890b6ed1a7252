package redfish

import (
	"context"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// bootOptionReader returns boot options in the order in which the firmware tries them.
type bootOptionReader func(context.Context, *Client) ([]bootOption, error)

// vendorPortOrder returns nil for a system that orders its ports in BootOrder.
func vendorPortOrder(system node) bootOptionReader {
	for _, v := range vendors {
		if v.portOrder == nil {
			continue
		}
		if read := v.portOrder(system); read != nil {
			return read
		}
	}
	return nil
}

// readBootPorts ranks the host's ports as its firmware tries them, and adds those that only
// a boot option names. A GH200 shows its ports nowhere else.
func (p *probe) readBootPorts(ctx context.Context) {
	place := 0
	for _, option := range p.readOrderedOptions(ctx) {
		mac := option.port(p.nics)
		if mac.IsZero() {
			continue
		}
		if isUSBPath(option.path) {
			p.markToBMC(mac)
			continue
		}
		if option.disabled {
			continue
		}
		i := slices.IndexFunc(p.nics, func(n nic) bool { return n.MAC == mac })
		if i < 0 {
			i = len(p.nics)
			p.nics = append(p.nics, nic{NIC: inventory.NIC{ID: option.name, MAC: mac}, fromBootOption: true})
		}
		if p.nics[i].BootPlace == 0 {
			place++
			p.nics[i].BootPlace = place
		}
	}
}

// readOrderedOptions returns the boot options in the order in which the firmware tries them.
func (p *probe) readOrderedOptions(ctx context.Context) (ordered []bootOption) {
	if p.system.portOrder != nil {
		options, err := p.system.portOrder(ctx, p.client)
		if len(options) > 0 {
			return options
		}
		p.tolerate(err)
	}
	if len(p.system.bootOrder) == 0 {
		return nil
	}
	options, hasGap := readAll(ctx, p, bootOptionShape, p.system.bootOptions)
	if hasGap {
		return nil // an option that was not read may have come first
	}
	for _, entry := range p.system.bootOrder {
		if i := slices.IndexFunc(options, func(o bootOption) bool { return o.isEntry(entry) }); i >= 0 {
			ordered = append(ordered, options[i])
		}
	}
	return ordered
}

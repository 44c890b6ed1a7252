package redfish

import (
	"cmp"
	"context"

	"github.com/muster/muster/pkg/inventory"
)

var (
	firmwareShape = shape[inventory.Firmware]{
		needs:   []string{"Version"},
		patient: true,
		decode: func(id string, n node) inventory.Firmware {
			return inventory.Firmware{ID: id, Version: n.get("Version").text()}
		},
	}
	inventoryLinkShape = shape[link]{decode: func(_ string, n node) link { return n.get("FirmwareInventory").link() }}
)

// Firmware reads the whole firmware inventory, or fails. It is empty if the BMC has none.
func (c *Client) Firmware(ctx context.Context) ([]inventory.Firmware, error) {
	c.resetBudget()
	root, err := c.Root(ctx)
	if err != nil {
		return nil, err
	}
	var gap error
	firmware, err := c.readFirmware(ctx, root, func(err error) { gap = cmp.Or(gap, err) })
	if err = cmp.Or(err, gap); err != nil {
		return nil, err
	}
	return firmware, nil
}

// readFirmware returns what it has read, even with an error.
func (c *Client) readFirmware(ctx context.Context, root *Root, skipped func(error)) ([]inventory.Firmware, error) {
	if root.update == "" {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.config.FirmwareTimeout)
	defer cancel()
	// The standard fixes this path, which saves a request on all but the oldest BMCs.
	usual := root.update.child("FirmwareInventory")
	members, err := firmwareShape.list(ctx, c, usual)
	if isMissing(err) {
		actual, serviceErr := inventoryLinkShape.fetch(ctx, c, root.update)
		switch {
		case serviceErr != nil && !isMissing(serviceErr):
			return nil, serviceErr
		case actual == "":
			return nil, nil
		case actual.path() != usual.path():
			members, err = firmwareShape.list(ctx, c, actual)
		}
	}
	if isLocal(err) {
		skipped(err)
	} else if err != nil {
		return nil, err
	}
	return firmwareShape.loadAll(ctx, c, members, skipped)
}

// readFirmware adds the inventory, and whatever only the inventory tells.
func (p *probe) readFirmware(ctx context.Context) error {
	r := p.report
	skipped := func(err error) {
		p.warn(failure(ClassRedfish, "the firmware inventory is incomplete: %v", err))
		r.FirmwareIncomplete = true
	}
	firmware, err := p.client.readFirmware(ctx, p.root, skipped)
	if err != nil {
		if ctx.Err() != nil || hasClass(err, ClassUnauthorized, ClassPasswordChange, ClassCertificate) {
			return err
		}
		skipped(err)
	}
	r.Firmware = firmware
	r.BMCFirmware = cmp.Or(r.BMCFirmware, versionOf(firmware, r.ManagerID))

	if r.DPU == nil || !r.DPU.PFMAC.IsZero() {
		return nil
	}
	guid := versionOf(firmware, sysImageID)
	if guid == "" && r.FirmwareIncomplete {
		// Pairing needs this one entry, however the rest fared.
		if hasClass(err, ClassBusy) {
			return err
		}
		entry := shape[inventory.Firmware]{decode: firmwareShape.decode}
		image, err := entry.fetch(ctx, p.client, p.root.update.child("FirmwareInventory/"+sysImageID))
		if err := p.tolerate(err); err != nil {
			return err
		}
		guid = image.Version
	}
	r.DPU.PFMAC = macOfSysImage(guid)
	return nil
}

func versionOf(firmware []inventory.Firmware, id string) string {
	for _, f := range firmware {
		if f.ID == id {
			return f.Version
		}
	}
	return ""
}

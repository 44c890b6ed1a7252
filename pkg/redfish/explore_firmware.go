package redfish

import (
	"cmp"
	"context"

	"github.com/muster/muster/pkg/inventory"
)

type firmwareMember struct {
	inventory.Firmware

	updating bool
}

var (
	firmwareShape = shape[firmwareMember]{
		needs:   []string{"Version"},
		patient: true,
		decode: func(id string, n node) firmwareMember {
			entry := inventory.Firmware{ID: id, Version: n.get("Version").text(), Name: firmwareName(id, n)}
			return firmwareMember{entry, isUpdating(n)}
		},
	}
	inventoryLinkShape = property("FirmwareInventory", node.link)
)

// firmwareName is "" for a name that adds nothing to the id. OpenBMC gives all members the same name.
func firmwareName(id string, member node) string {
	name := clean(member.get("Name").label(), maxFirmwareNameBytes)
	if name == id || equalsFold(name, "Software Inventory", "Firmware Inventory") {
		return ""
	}
	return name
}

// Firmware reads the whole firmware inventory, or fails. It is empty if the BMC has none.
func (c *Client) Firmware(ctx context.Context) ([]inventory.Firmware, error) {
	read, err := c.FirmwareMatching(ctx, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	return read.Firmware, nil
}

// FirmwareMatching reads the firmware inventory, and fails if a member whose id or name is wanted may be
// missing, or if it cannot tell which are missing. With an error, it still returns what it has read.
func (c *Client) FirmwareMatching(ctx context.Context, wanted func(id string) bool) (FirmwareReading, error) {
	c.resetBudget()
	defer c.endCall()
	root, err := c.Root(ctx)
	if err != nil {
		return FirmwareReading{}, err
	}
	read, err := c.readFirmware(ctx, root)
	mayLack := len(read.Unread) == 0 || inventory.MayBeUnread(read.Firmware, read.Unread, wanted)
	if err == nil && len(read.gaps) > 0 && mayLack {
		err = read.gaps[0]
	}
	return read, err
}

// FirmwareReading is as much of the firmware inventory as could be read.
type FirmwareReading struct {
	Firmware []inventory.Firmware
	// Updating has the ids of the members that are being written.
	Updating []string
	// Unread has the ids of the members that could not be read, if those are known to be all that is missing.
	Unread []string
	// gaps are the failures that hide a part of the inventory.
	gaps []error
}

// readFirmware returns what it has read, even with an error.
func (c *Client) readFirmware(ctx context.Context, root *Root) (read FirmwareReading, _ error) {
	if root.update == "" {
		return read, nil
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
			return read, serviceErr
		case actual == "":
			return read, nil
		case actual.path() != usual.path():
			members, err = firmwareShape.list(ctx, c, actual)
		}
	}
	if isLocal(err) {
		read.gaps = append(read.gaps, err)
	} else if err != nil {
		return read, err
	}

	// An unread member is known only by its link. The link is trusted to give the member's id
	// only if every member that was read has the id that its link suggests.
	var unread []string
	linksGiveIDs := err == nil
	read.Firmware = make([]inventory.Firmware, 0, len(members))
	for _, m := range members {
		part, err := firmwareShape.load(ctx, c, m)
		if isLocal(err) {
			read.gaps = append(read.gaps, err)
			unread = append(unread, m.link.id())
			continue
		}
		if err != nil {
			return read, err
		}
		read.Firmware = append(read.Firmware, part.Firmware)
		if part.updating {
			read.Updating = append(read.Updating, part.ID)
		}
		linksGiveIDs = linksGiveIDs && part.ID == m.link.id()
	}
	if linksGiveIDs {
		read.Unread = unread
	}
	return read, nil
}

// readFirmware adds the inventory, and whatever only the inventory tells.
func (p *probe) readFirmware(ctx context.Context) {
	r := p.report
	skipped := func(err error) {
		p.warn(failure(ClassRedfish, "the firmware inventory is incomplete: %v", err))
		r.FirmwareIncomplete = true
	}
	read, err := p.client.readFirmware(ctx, p.root)
	for _, gap := range read.gaps {
		skipped(gap)
	}
	if err != nil {
		if ctx.Err() != nil || hasClass(err, ClassUnauthorized, ClassPasswordChange, ClassCertificate) {
			p.require(err)
			return
		}
		skipped(err)
	}
	r.Firmware, r.FirmwareUnread = read.Firmware, read.Unread
	r.BMCFirmware = cmp.Or(r.BMCFirmware, versionOf(r.Firmware, r.ManagerID))
	p.readSysImageMAC(ctx, err)
}

func versionOf(firmware []inventory.Firmware, id string) string {
	for _, f := range firmware {
		if f.ID == id {
			return f.Version
		}
	}
	return ""
}

package redfish

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// BootState is the place of one NIC in a system's boot order.
type BootState string

// The states of a boot order.
const (
	// BootFirst means that the system boots from the NIC first, over IPv4.
	BootFirst BootState = "first"
	// BootPending means that it will, after a restart.
	BootPending BootState = "pending"
	// BootOther means that something else comes first.
	BootOther BootState = "other"
	// BootNoOption means that no enabled boot option boots the NIC over IPv4.
	BootNoOption BootState = "no_option"
)

// bootStep is one of the settings that must all be right for a system to boot from a port.
type bootStep struct {
	// now says that the setting is right as it is in effect, and next that it is right after a restart.
	now, next bool
	// stage makes next true.
	stage func(ctx context.Context) error
}

// bootReading is a system's standard boot settings, and the port that it should boot from.
type bootReading struct {
	client *Client
	report *inventory.Report
	mac    inventory.MAC
	system *reply
	// settings is the resource that takes changes, and staged its reading, which is empty if it cannot be read.
	// Where the system has no settings resource, they are the system's own.
	settings link
	staged   *reply
	// fallback, if set, takes the changes that settings turns down.
	fallback link
}

// NetworkBoot says whether the system boots first from the NIC with the given address, over IPv4.
//
// Some BMCs do not show an order that is staged. The state then stays [BootOther] until the restart.
func (c *Client) NetworkBoot(ctx context.Context, r *inventory.Report, mac inventory.MAC) (BootState, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	steps, err := c.readBootSteps(ctx, r, mac)
	switch {
	case err != nil:
		return "", err
	case len(steps) == 0:
		return BootNoOption, nil
	case slices.ContainsFunc(steps, func(s bootStep) bool { return !s.next }):
		return BootOther, nil
	case slices.ContainsFunc(steps, func(s bootStep) bool { return !s.now }):
		return BootPending, nil
	}
	return BootFirst, nil
}

// SetNetworkBoot puts the NIC's IPv4 boot option first, keeps the order of the rest, and clears any
// boot override. It prefers an option without a VLAN, and is safe to repeat. See also [Error.AwaitsRestart].
func (c *Client) SetNetworkBoot(ctx context.Context, r *inventory.Report, mac inventory.MAC) error {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	steps, err := c.readBootSteps(ctx, r, mac)
	if err != nil {
		return err
	}
	if len(steps) == 0 {
		advice := cmp.Or(driverOf(r).settings.bootAdvice, "enable network boot for that port in the BIOS")
		return failure(ClassRedfish, "%s has no boot option for %s over IPv4: %s", r.SystemPath, mac, advice)
	}
	for i, step := range slices.DeleteFunc(steps, func(s bootStep) bool { return s.next }) {
		err := step.stage(ctx)
		if err != nil && i > 0 {
			return afterChange(err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readBootSteps returns no steps if the port has no boot option.
func (c *Client) readBootSteps(ctx context.Context, r *inventory.Report, mac inventory.MAC) ([]bootStep, error) {
	system, err := c.getPath(ctx, "system", r.SystemPath)
	if err != nil || mac.IsZero() {
		return nil, err
	}
	b := &bootReading{client: c, report: r, mac: mac, system: system, settings: link(r.SystemPath), staged: system}
	if settings := settingsOf(system.body()); settings != "" {
		b.settings = settings
		b.staged, err = c.getIfReadable(ctx, settings)
		if err != nil {
			return nil, err
		}
	}
	var steps []bootStep
	if read := driverOf(r).settings.bootSteps; read != nil {
		steps, err = read(ctx, b)
	} else {
		steps, err = b.standardSteps(ctx)
	}
	if len(steps) == 0 || err != nil {
		return nil, err
	}
	// The override goes first, because a BMC may take nothing more once an order is staged.
	return append([]bootStep{b.overrideStep()}, steps...), nil
}

// standardSteps puts the port's own option first in the BootOrder.
func (b *bootReading) standardSteps(ctx context.Context) ([]bootStep, error) {
	options, err := b.portOptions(ctx)
	if len(options) == 0 {
		return nil, err
	}
	return []bootStep{b.orderStep(options)}, nil
}

func (b *bootReading) portOptions(ctx context.Context) ([]bootOption, error) {
	return b.client.optionsOfNIC(ctx, systemShape.read(link(b.report.SystemPath), b.system.body()), b.mac)
}

// orderStep puts one of the options first in the BootOrder.
func (b *bootReading) orderStep(options []bootOption) bootStep {
	live, staged := b.system.body().get("Boot"), b.staged.body().get("Boot")
	order, next := entriesOf(live.get("BootOrder")), entriesOf(staged.get("BootOrder"))
	if len(next) == 0 {
		next = order
	}
	change := properties{"BootOrder": withFirst(next, options)}

	// A system can be told to go by another list, and then ignores its BootOrder.
	const selection, otherList = "BootOrderPropertySelection", "AliasBootOrder"
	ignoredNow := live.get(selection).text() == otherList
	ignoredNext := cmp.Or(staged.get(selection).text(), live.get(selection).text()) == otherList
	if ignoredNext {
		change[selection] = "BootOrder"
	}
	return bootStep{
		now:   leads(order, options) && !ignoredNow,
		next:  leads(next, options) && !ignoredNext,
		stage: func(ctx context.Context) error { return b.stageBoot(ctx, change) },
	}
}

// stageBoot writes boot settings to the settings resource.
func (b *bootReading) stageBoot(ctx context.Context, boot properties) error {
	err := b.client.patch(ctx, b.settings, b.staged, properties{"Boot": boot})
	if b.fallback == "" || !wasTurnedDown(err) {
		return err
	}
	fallbackErr := b.client.patch(ctx, b.fallback, unread(), properties{"Boot": boot})
	if isMissing(fallbackErr) {
		return err
	}
	return fallbackErr
}

// overrideStep clears a boot override, which wins over the order. Even one for the network
// must go, since it does not say which port.
func (b *bootReading) overrideStep() bootStep {
	live, staged := hasOverride(b.system), hasOverride(b.staged)
	// A settings resource may show no override only because nothing is staged, so it proves nothing by itself.
	step := bootStep{now: !live, next: !live && !staged}
	step.stage = func(ctx context.Context) error {
		off := properties{"BootSourceOverrideEnabled": "Disabled", "BootSourceOverrideTarget": "None"}
		if staged {
			return b.stageBoot(ctx, off)
		}
		err := b.client.patch(ctx, link(b.report.SystemPath), b.system, properties{"Boot": off})
		if wasTurnedDown(err) && b.staged != b.system {
			return b.stageBoot(ctx, off)
		}
		return err
	}
	return step
}

func hasOverride(system *reply) bool {
	boot := system.body().get("Boot")
	return equalsFold(boot.get("BootSourceOverrideEnabled").text(), "Once", "Continuous") &&
		!equalsFold(boot.get("BootSourceOverrideTarget").text(), "", "None")
}

// entriesOf reads a boot order as it is spelt, since the BMC must recognise each entry that it gets back.
func entriesOf(order node) (entries []string) {
	for item := range order.items() {
		entries = append(entries, item.raw())
	}
	return entries
}

// leads reports whether an order starts with one of the options.
func leads(order []string, options []bootOption) bool {
	return len(order) > 0 && slices.ContainsFunc(options, func(o bootOption) bool { return o.isEntry(order[0]) })
}

// withFirst returns the order with one of the options in front: the earliest, if possible without a VLAN.
func withFirst(order []string, options []bootOption) []string {
	place := func(o bootOption) int {
		if i := slices.IndexFunc(order, o.isEntry); i >= 0 {
			return i
		}
		return len(order)
	}
	option := slices.MinFunc(options, func(a, b bootOption) int {
		return cmp.Or(rank(a.usesVLAN())-rank(b.usesVLAN()), place(a)-place(b))
	})
	entry := option.reference
	if i := place(option); i < len(order) {
		entry = order[i]
	}
	return append([]string{entry}, slices.DeleteFunc(slices.Clone(order), option.isEntry)...)
}

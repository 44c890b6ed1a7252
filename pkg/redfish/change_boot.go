package redfish

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// BootState is the place of one NIC in a system's boot order.
type BootState string

// The states of a boot order.
const (
	// BootFirst means that the system boots from the NIC first.
	BootFirst BootState = "first"
	// BootPending means that it will, after a restart.
	BootPending BootState = "pending"
	// BootOther means that something else comes first.
	BootOther BootState = "other"
	// BootNoOption means that no enabled boot option belongs to the NIC.
	BootNoOption BootState = "no_option"
)

// bootPlan is a system's boot order, seen from one NIC.
type bootPlan struct {
	// options are the boot options that belong to the NIC.
	options []bootOption
	// order is in effect; next is what a restart would bring.
	order, next []string
	// target is the resource that takes a new order. reading has its ETag, unless it cannot be read.
	target  link
	reading *reply
	// hidesStaged is set where a staged order shows only as a waiting job.
	hidesStaged bool
}

// NetworkBoot says whether the system boots first from the NIC with the given address.
//
// A BMC without a settings resource may hide a staged order, so only a restart settles
// it. On such a Dell, any waiting BIOS job counts as [BootPending].
func (c *Client) NetworkBoot(ctx context.Context, r *inventory.Report, mac inventory.MAC) (BootState, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	plan, err := c.readBootPlan(ctx, r, mac)
	if err != nil {
		return "", err
	}
	state := plan.state()
	if state == BootOther && plan.hidesStaged {
		_, waiting, err := jobsOf(r).read(ctx, c, r)
		if err != nil {
			return "", err
		}
		if waiting {
			state = BootPending
		}
	}
	return state, nil
}

// SetNetworkBoot puts the NIC's boot option first, and keeps the order of the rest. It
// prefers IPv4 without a VLAN, and is safe to repeat.
func (c *Client) SetNetworkBoot(ctx context.Context, r *inventory.Report, mac inventory.MAC) error {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	plan, err := c.readBootPlan(ctx, r, mac)
	if err != nil {
		return err
	}
	switch plan.state() {
	case BootNoOption:
		return failure(ClassRedfish, "%s has no boot option for %s: enable network boot for that port in the BIOS",
			r.SystemPath, mac)
	case BootFirst:
		return nil
	case BootPending:
		return c.commitBootOrder(ctx, r, mac)
	case BootOther:
	}
	err = c.patch(ctx, plan.target, plan.reading, properties{"Boot": properties{"BootOrder": plan.reordered()}})
	if err == nil {
		return afterChange(c.commitBootOrder(ctx, r, mac))
	}
	if plan.hidesStaged {
		return c.unlessJobWaits(ctx, r, err)
	}
	return err
}

// commitBootOrder queues the job that a staged order needs on some systems.
func (c *Client) commitBootOrder(ctx context.Context, r *inventory.Report, mac inventory.MAC) error {
	jobs := jobsOf(r)
	if jobs == nil {
		return nil
	}
	plan, err := c.readBootPlan(ctx, r, mac)
	if err != nil || plan.state() == BootFirst {
		return err
	}
	bios, err := c.readBIOS(ctx, r)
	if err != nil {
		return err
	}
	// A BMC that applies an order by itself refuses a job, as having nothing to do.
	err = jobs.ensure(ctx, c, r, bios.settings)
	if hasStatus(err, http.StatusBadRequest) {
		return nil
	}
	return err
}

// unlessJobWaits returns nil for a refusal that a waiting job explains. The report's vendor must have jobs.
func (c *Client) unlessJobWaits(ctx context.Context, r *inventory.Report, refusal error) error {
	if wasTurnedDown(refusal) {
		if _, waiting, _ := jobsOf(r).read(ctx, c, r); waiting {
			return nil
		}
	}
	return refusal
}

func (c *Client) readBootPlan(ctx context.Context, r *inventory.Report, mac inventory.MAC) (bootPlan, error) {
	s, err := c.getPath(ctx, "system", r.SystemPath)
	if err != nil {
		return bootPlan{}, err
	}
	plan := bootPlan{order: bootOrderOf(s), target: link(r.SystemPath), reading: s}
	plan.next, plan.hidesStaged = plan.order, jobsOf(r) != nil
	if settings := settingsOf(s.body()); settings != "" {
		plan.target, plan.hidesStaged = settings, false
		plan.reading, err = c.getIfReadable(ctx, settings)
		if err != nil {
			return bootPlan{}, err
		}
		if staged := bootOrderOf(plan.reading); len(staged) > 0 {
			plan.next = staged
		}
	}
	plan.options, err = c.optionsOfNIC(ctx, systemShape.read(link(r.SystemPath), s.body()), mac)
	return plan, err
}

func bootOrderOf(r *reply) []string { return r.body().get("Boot", "BootOrder").texts(maxValues) }

func (p bootPlan) state() BootState {
	leads := func(order []string) bool {
		return len(order) > 0 && slices.ContainsFunc(p.options, func(o bootOption) bool { return o.isEntry(order[0]) })
	}
	switch {
	case len(p.options) == 0:
		return BootNoOption
	case !leads(p.next):
		return BootOther
	case !leads(p.order):
		return BootPending
	}
	return BootFirst
}

// reordered returns the next boot order with the NIC's plainest option moved to the front.
func (p bootPlan) reordered() []string {
	place := func(o bootOption) int {
		if i := slices.IndexFunc(p.next, o.isEntry); i >= 0 {
			return i
		}
		return len(p.next)
	}
	option := slices.MinFunc(p.options, func(a, b bootOption) int {
		return cmp.Or(b.plainness()-a.plainness(), place(a)-place(b))
	})
	entry := option.reference
	if i := place(option); i < len(p.next) {
		entry = p.next[i]
	}
	return append([]string{entry}, slices.DeleteFunc(slices.Clone(p.next), option.isEntry)...)
}

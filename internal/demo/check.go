package demo

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/sim"
	"github.com/muster/muster/internal/site"
	"github.com/muster/muster/pkg/inventory"
)

// findings collects what differs from the simulator's truth.
type findings []error

func (f *findings) want(ok bool, format string, args ...any) {
	if !ok {
		*f = append(*f, fmt.Errorf(format, args...))
	}
}

func (f findings) err() error {
	const shown = 10
	if len(f) == 0 {
		return nil
	}
	return fmt.Errorf("the result differs from the simulator in %d ways:\n%w", len(f), errors.Join(f[:min(len(f), shown)]...))
}

// CheckInventory compares every machine, pairing and address with the simulator's truth.
func CheckInventory(ctx context.Context, s site.Site, fleet *sim.Fleet) error {
	machines := map[inventory.MAC]site.Machine{}
	filter := site.MachineFilter{Kinds: []inventory.Kind{inventory.KindHost, inventory.KindDPU, inventory.KindSwitch, inventory.KindPowerShelf}}
	for cursor, more := "", true; more; more = cursor != "" {
		page, err := s.Machines(ctx, filter, cursor, 2000)
		if err != nil {
			return err
		}
		for _, m := range page.Items {
			machines[m.BMCMAC] = m
		}
		cursor = page.Next
	}
	var f findings
	f.want(len(machines) == len(fleet.BMCs()), "%d machines for %d BMCs", len(machines), len(fleet.BMCs()))
	for _, b := range fleet.BMCs() {
		m := machines[b.MAC]
		if f.want(m.ID != uuid.Nil, "%s has no machine", b.MAC); m.ID == uuid.Nil {
			continue
		}
		f.want(m.Kind == b.Kind && m.Serial == inventory.NormalizeSerial(b.Serial), "%s is %s %s, not %s %s", b.MAC, b.Kind, b.Serial, m.Kind, m.Serial)
		f.want(m.BMCIP == b.Addr(), "%s is at %s, not %s", b.MAC, b.Addr(), m.BMCIP)
		f.want(len(m.DPUIDs) == len(b.DPUs), "%s has %d DPUs, not %d", b.MAC, len(b.DPUs), len(m.DPUIDs))
		f.want(b.Kind != inventory.KindHost || m.BootMAC == b.BootMAC, "%s boots from %q, not %q", b.MAC, b.BootMAC, m.BootMAC)
		for i, d := range b.DPUs {
			dpu := machines[d.MAC]
			f.want(dpu.HostID == m.ID, "DPU %s is in host %s, not in %s", d.MAC, m.ID, dpu.HostID)
			f.want(dpu.Primary == (i == 0), "DPU %s is number %d of its host, and primary is %t", d.MAC, i+1, dpu.Primary)
		}
	}
	return f.err()
}

package demo

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/pkg/client"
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
	return fmt.Errorf("the result differs from the simulator in %d ways:\n%w",
		len(f), errors.Join(f[:min(len(f), shown)]...))
}

// CheckInventory compares every machine, pairing and address with the simulator's truth.
// A BMC that is excluded from the fleet must have no machine.
func CheckInventory(ctx context.Context, s operator.Site, fleet *sim.Fleet) error {
	bmcs, machines := fleet.BMCs(), map[inventory.MAC]client.Machine{}
	if err := s.EachMachine(ctx, func(m client.Machine) { machines[m.BMCMAC] = m }); err != nil {
		return err
	}
	var f findings
	f.want(len(machines) == len(bmcs), "%d machines for %d BMCs", len(machines), len(bmcs))
	for _, b := range bmcs {
		m := machines[b.MAC]
		f.want(m.ID != uuid.Nil, "%s has no machine", b.MAC)
		if m.ID == uuid.Nil {
			continue
		}
		f.want(m.Kind == b.Kind && m.Serial == inventory.NormalizeSerial(b.Serial),
			"%s is %s %s, not %s %s", b.MAC, b.Kind, b.Serial, m.Kind, m.Serial)
		f.want(m.BMCIP == b.Addr(), "%s is at %s, not %s", b.MAC, b.Addr(), m.BMCIP)
		f.want(len(m.DPUIDs) == len(b.DPUs), "%s has %d DPUs, not %d", b.MAC, len(b.DPUs), len(m.DPUIDs))
		f.want(b.Kind != inventory.KindHost || m.BootMAC == b.BootMAC,
			"%s boots from %q, not %q", b.MAC, b.BootMAC, m.BootMAC)
		for i, d := range b.DPUs {
			dpu := machines[d.MAC]
			f.want(dpu.HostID == m.ID, "DPU %s is in host %s, not in %s", d.MAC, m.ID, dpu.HostID)
			f.want(dpu.Primary == (i == 0), "DPU %s is number %d of its host, and primary is %t", d.MAC, i+1, dpu.Primary)
		}
	}
	return f.err()
}

// CheckHardware compares the simulator's own state with what the settings ask of every BMC.
func CheckHardware(s operator.Site, fleet *sim.Fleet) error {
	var f findings
	cfg, stats := s.Config, fleet.Stats()
	f.want(cfg.ChangesHardware() || stats.Writes == 0, "%d writes, though no change is enabled", stats.Writes)
	f.want(stats.Lockouts == 0, "%d BMCs were locked", stats.Lockouts)
	f.want(stats.RepeatFlashes == 0, "%d images were flashed a second time", stats.RepeatFlashes)
	f.want(stats.PowerActionsDuringFlash == 0, "%d power actions came during a flash", stats.PowerActionsDuringFlash)
	f.want(stats.BMCResetsDuringFlash == 0, "%d BMCs were reset during a flash", stats.BMCResetsDuringFlash)
	f.want(stats.UploadsDuringFlash == 0, "%d images were sent during a flash", stats.UploadsDuringFlash)
	for _, b := range fleet.BMCs() {
		password := map[config.Rotation]inventory.Password{
			config.RotateSite: cfg.Credentials.SitePassword, config.RotateUnique: s.Key.Derive(b.MAC),
		}
		if want, rotated := password[cfg.Credentials.Rotate]; rotated {
			f.want(b.Password() == string(want), "%s does not have the %s password", b.MAC, cfg.Credentials.Rotate)
		}
		f.want(!cfg.Firmware.Autoupdate || b.FirmwareCurrent(), "%s runs %v", b.MAC, b.Firmware())
		f.want(!cfg.Changes.RepairClock || b.ClockSkew().Abs() <= cfg.Changes.MaxClockSkew.Duration,
			"%s is %s off", b.MAC, b.ClockSkew())
		switch b.Kind {
		case inventory.KindHost:
			f.want(!cfg.Init.NetworkBoot || b.BootsFromNetwork(), "%s does not boot from the network", b.MAC)
			f.want(!cfg.Init.Power || b.PoweredOn(), "%s is off", b.MAC)
		case inventory.KindDPU:
			f.want(!cfg.Changes.SetDPUMode || b.Mode() == inventory.ModeDPU, "%s is in %s mode", b.MAC, b.Mode())
		default:
			f.want(b.Stats().PowerActions == 0, "%s %s got a power action", b.Kind, b.MAC)
		}
		if cfg.Init.ApplyBIOS {
			have := b.BIOS()
			for name, want := range b.WantedBIOS() {
				f.want(fmt.Sprint(have[name]) == fmt.Sprint(want), "%s has %s = %v, not %v", b.MAC, name, have[name], want)
			}
		}
	}
	return f.err()
}

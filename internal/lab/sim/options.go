package sim

import (
	"errors"
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/pkg/inventory"
)

// Options describes a fleet. The same options always give the same hardware.
type Options struct {
	Seed uint64
	// Hosts is the number of Dell R750 hosts, and DPUs the BlueField-3 cards in each: 0 to 2.
	Hosts, DPUs int
	// Racks is the number of GB200 NVL72 racks, in addition.
	Racks int
	// Mixed is the number of racks, in addition, that hold one machine of every model, each host with its DPUs.
	Mixed int
	// Models limits those racks to the models named; a DPU's name stands for the hosts that hold it.
	// With Models, there is at least one such rack.
	Models []string
	Replay []Replay

	// Latency delays every request.
	Latency time.Duration
	// OOB makes the DPUs' OOB ports and the switches' NVOS ports take leases too.
	OOB bool
	// Proxy serves every BMC on 127.0.0.1, and picks one by the Forwarded or Host header.
	Proxy bool
	// Port and RelayPort are the HTTPS port and the relay's UDP port; 0 picks a free one.
	Port, RelayPort uint16
	// Gateway is the relay's address on the BMCs' segment; the default is 127.64.0.1.
	Gateway netip.Addr
	// HostGateway, if set, is the relay's address on the segment where hosts network-boot.
	HostGateway netip.Addr
	// Outstanding bounds the DHCP exchanges in flight: 0 is 256, and negative is no bound.
	Outstanding int
	// Retransmit is the delay of the first DHCP retransmission; 0 is four seconds.
	Retransmit time.Duration

	// FactoryPasswords makes every BMC demand a new password before it shows anything.
	FactoryPasswords bool
	// These are shares, from 0 to 1: the first two of all BMCs, then of DPUs, then of hosts.
	OldFirmware, WrongClocks, WrongMode, PoweredOff float64
	// BadImage names, as MODEL/COMPONENT, an image that every BMC takes and then fails to write.
	BadImage string
	// SecondConfiguration is the share of hosts, from the first, that were ordered with less: see
	// [BMC.FitSecondConfiguration]. Defects is how many are planted, as by [Fleet.PlantDefects].
	SecondConfiguration float64
	Defects             int
	// ListPorts makes the inventory give each BMC's switch port.
	ListPorts bool
	// These are the lengths of a firmware task, a BMC's restart and a system's boot.
	FlashTime, ResetTime, BootTime time.Duration
	// ShutdownTime is how long an OS takes to obey a graceful shutdown or restart; 0 is 20 ms.
	ShutdownTime time.Duration
	// LockoutReset is how long failed logins are remembered; 0 is for ever.
	LockoutReset time.Duration
}

// Replay is a number of machines that serve a capture, each with serials and MACs of its own.
type Replay struct {
	// Host is usually a host's tree, but may be any BMC's.
	Host capture.Tree
	// DPU serves each DPU that Host reports. Without it they are reported, but not cabled.
	DPU   capture.Tree
	Count int
}

func DefaultGateway() netip.Addr { return netip.AddrFrom4([4]byte{127, 64, 0, 1}) }

// BindFlags adds the fleet's flags. They default to o's values, but proxy mode is on where nothing else works.
func (o *Options) BindFlags(fs *pflag.FlagSet) {
	fs.IntVar(&o.Hosts, "hosts", o.Hosts, "Dell R750 hosts")
	fs.IntVar(&o.DPUs, "dpus", o.DPUs, "BlueField-3 DPUs in each of those hosts, 0 to 2")
	fs.IntVar(&o.Racks, "racks", o.Racks, "GB200 NVL72 racks, of 71 BMCs each")
	fs.IntVar(&o.Mixed, "mixed", o.Mixed, "machines of every model, each host with its DPUs")
	fs.StringSliceVar(&o.Models, "models", o.Models, "limit --mixed to these `NAMES`: "+strings.Join(model.Names(), ", "))
	fs.Uint64Var(&o.Seed, "seed", o.Seed, "seed for serials, MACs, passwords and order of arrival")
	fs.DurationVar(&o.Latency, "latency", o.Latency, "delay of each Redfish request")
	fs.BoolVar(&o.OOB, "oob", o.OOB, "let DPU OOB ports and switch NVOS ports take leases too")
	fs.BoolVar(&o.Proxy, "proxy", o.Proxy || runtime.GOOS != "linux",
		"serve every BMC on 127.0.0.1, for site_explorer.bmc_proxy")
	fs.IntVar(&o.Outstanding, "outstanding", o.Outstanding, "DHCP exchanges in flight: 0 is 256, negative is no limit")
	fs.BoolVar(&o.FactoryPasswords, "factory-passwords", o.FactoryPasswords, "make every BMC demand a new password first")
	fs.Float64Var(&o.OldFirmware, "old-firmware", o.OldFirmware, "share of BMCs with old firmware, 0 to 1")
	fs.StringVar(&o.BadImage, "bad-image", o.BadImage,
		"the `MODEL/COMPONENT` whose image every BMC fails to write, as in r750/bmc")
	fs.Float64Var(&o.WrongClocks, "wrong-clocks", o.WrongClocks, "share of BMCs with a wrong clock, 0 to 1")
	fs.Float64Var(&o.WrongMode, "wrong-mode", o.WrongMode, "share of DPUs in NIC mode, 0 to 1")
	fs.Float64Var(&o.PoweredOff, "powered-off", o.PoweredOff, "share of hosts that are off, 0 to 1")
	fs.Float64Var(&o.SecondConfiguration, "second-configuration", o.SecondConfiguration,
		"share of hosts that were ordered with half of the drives, 0 to 1")
	fs.BoolVar(&o.ListPorts, "list-ports", o.ListPorts, "give each BMC's switch port in the inventory")
	fs.DurationVar(&o.FlashTime, "flash-time", o.FlashTime, "how long a firmware task runs")
	fs.DurationVar(&o.ResetTime, "reset-time", o.ResetTime, "how long a restarting BMC is away")
	fs.DurationVar(&o.BootTime, "boot-time", o.BootTime, "how long a system takes to boot")
	fs.DurationVar(&o.ShutdownTime, "shutdown-time", o.ShutdownTime, "how long an OS takes to shut down; 0 is 20ms")
	fs.DurationVar(&o.LockoutReset, "lockout-reset", o.LockoutReset,
		"how long failed logins are remembered; 0 is for ever")
}

// maxBMCs leaves half of the identities for hardware that is replaced later.
const maxBMCs = 1 << (identityBits - 1)

var errTooMany = fmt.Errorf("a fleet holds at most %d BMCs", maxBMCs)

func (o *Options) Validate() error {
	var errs []error
	check := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	check(o.Hosts >= 0 && o.Racks >= 0, "hosts and racks cannot be negative")
	check(o.Defects >= 0, "defects cannot be negative")
	check(o.Mixed >= 0, "mixed cannot be negative")
	for _, name := range o.Models {
		check(model.Named(name) != nil, "there is no model %q: want one of %s", name, strings.Join(model.Names(), ", "))
	}
	check(o.BadImage == "" || slices.Contains(imageNames(), o.BadImage),
		"there is no image %q: want one of %s", o.BadImage, strings.Join(imageNames(), ", "))
	check(o.DPUs >= 0 && o.DPUs <= 2, "dpus is %d: want 0, 1 or 2", o.DPUs)
	check(max(o.Hosts, o.Racks, o.Mixed) <= maxBMCs && o.BMCs() <= maxBMCs, "%w", errTooMany)
	for i, r := range o.Replay {
		check(r.Count >= 0, "replay %d: the count cannot be negative", i+1)
	}
	for _, share := range []float64{o.OldFirmware, o.WrongClocks, o.WrongMode, o.PoweredOff, o.SecondConfiguration} {
		check(share >= 0 && share <= 1, "%v is not a share: want 0 to 1, as in 0.2", share)
	}
	check(min(o.Latency, o.Retransmit, o.FlashTime, o.ResetTime, o.BootTime, o.ShutdownTime, o.LockoutReset) >= 0,
		"a duration cannot be negative")
	for _, gateway := range []netip.Addr{o.Gateway, o.HostGateway} {
		check(!gateway.IsValid() || isLoopback(gateway), "gateway %s is outside 127.0.0.0/8", gateway)
	}
	return errors.Join(errs...)
}

// BMCs returns the size of the fleet, without replayed machines.
func (o *Options) BMCs() int {
	mixed := 0
	for _, m := range o.mixedModels() {
		mixed += 1 + m.MixedCards()
	}
	return o.Hosts*(1+o.DPUs) + o.Racks*rackBMCs + o.mixedRacks()*mixed
}

// HasRacks reports whether the fleet has machines beside its Dell hosts and replays.
func (o *Options) HasRacks() bool { return o.Racks > 0 || o.mixedRacks() > 0 }

func (o *Options) mixedRacks() int { return max(o.Mixed, min(1, len(o.Models))) }

// mixedModels returns the machines of one mixed rack.
func (o *Options) mixedModels() []*model.Model {
	return slices.DeleteFunc(model.BuiltIn(), func(m *model.Model) bool {
		holdsNamedDPU := m.MixedCards() > 0 && slices.Contains(o.Models, m.DPU().Name)
		named := len(o.Models) == 0 || slices.Contains(o.Models, m.Name) || holdsNamedDPU
		return m.Kind == inventory.KindDPU || !named
	})
}

func isLoopback(addr netip.Addr) bool { return addr.Is4() && addr.IsLoopback() }

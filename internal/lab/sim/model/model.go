// Package model holds the hardware that the simulator imitates: each model's resources,
// its firmware, and the habits in which vendors differ. Each built-in model has a file,
// and [Replay] makes a model of a capture.
package model

import (
	"maps"
	"sync"
	"time"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

// Model is one type of BMC.
type Model struct {
	// Name marks the model's firmware images.
	Name string
	Kind inventory.Kind
	// Vendor and Product are as the BMC reports them.
	Vendor, Product string
	// VendorClass is the BMC's DHCP option 60, and BootClass its host's boot firmware's.
	VendorClass, BootClass string
	// SerialPrefix is empty for a model that reports no serial.
	SerialPrefix string
	Username     string
	// Password is the published factory password; without one, each unit has its own.
	Password                 string
	MinPassword, MaxPassword int
	MaxSessions              int
	// Zone is that of the BMC's clock; nil is UTC.
	Zone *time.Location
	// MaxCards is how many DPUs fit.
	MaxCards int
	// OwnPort is the port that a host without DPUs boots from, if it has one.
	OwnPort tree.Slot
	// IDRAC selects Dell's habits: a service tag, configuration jobs, tasks that outlive
	// a restart, and a refusal to enter the power state that it is in.
	IDRAC bool
	// StartsOff is set for a capture of a host that was off.
	StartsOff bool

	BMC, UEFI Firmware
	// WantedBIOS is what a site might ask for; each value differs from the factory's.
	WantedBIOS map[string]any

	build func(Shape) docs
	mu    sync.Mutex
	sites map[Shape]*Site
}

// BuiltIn returns the models that need no capture.
func BuiltIn() []*Model {
	return []*Model{DellR750(), GB200Tray(), BlueField3(), NVLinkSwitch(), PowerShelf()}
}

// Components returns the firmware that the model has, by its name in the configuration.
func (m *Model) Components() map[string]Firmware {
	all := map[string]Firmware{"bmc": m.BMC, "uefi": m.UEFI}
	maps.DeleteFunc(all, func(_ string, f Firmware) bool { return f.Current == "" })
	return all
}

// Firmware is a component that can be updated. The zero value means that there is none.
type Firmware struct {
	// Old is what outdated hardware runs. Threshold, below which a site would update, lies between Old and Current.
	Old, Threshold, Current string
	// ReportedAs is a regular expression for its id in the firmware inventory.
	ReportedAs string
	// SelfRestart is set where the BMC restarts into a new image unasked.
	SelfRestart bool
}

// Shape is the state that decides which resources exist, as opposed to what fills their slots.
type Shape struct {
	Cards     int
	BMC, UEFI string
	NoExpand  bool
}

// The ports of a DPU or a switch, as indexes of [tree.PortMAC].
const (
	OOBPort = 1
	PFPort  = 2
)

// The vendor classes of x86-64 and Arm64 boot firmware.
const (
	bootClassX86 = "PXEClient:Arch:00007:UNDI:003016"
	bootClassArm = "PXEClient:Arch:00011:UNDI:003000"
)

// Site returns the resources of every BMC of this model and shape.
func (m *Model) Site(shape Shape) *Site {
	m.mu.Lock()
	defer m.mu.Unlock()
	site := m.sites[shape]
	if site == nil {
		if m.sites == nil {
			m.sites = map[Shape]*Site{}
		}
		site = newSite(m, m.build(shape), shape)
		m.sites[shape] = site
	}
	return site
}

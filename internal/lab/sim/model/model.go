// Package model holds the hardware that the simulator imitates: each model's resources,
// its firmware, and the habits in which vendors differ. Each built-in model has a file,
// and [Replay] makes a model of a capture.
package model

import (
	"cmp"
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
	// Habits names the vendor's behaviour in package sim; without it, the BMC follows the standard.
	Habits string
	// Capture names the capture that the model is built on, if there is one.
	Capture string
	// Vendor and Product are as the BMC reports them.
	Vendor, Product string
	// Part and CardName are what a host calls a DPU.
	Part, CardName string
	// VendorClass is the BMC's DHCP option 60, and BootClass its host's boot firmware's.
	VendorClass, BootClass string
	// SerialPrefix is empty for a model that reports no serial.
	SerialPrefix string
	Username     string
	// Password is the published factory password; without one, each unit has its own.
	Password                 string
	MinPassword, MaxPassword int
	MaxSessions              int
	// KeepsFactoryPassword is set for a BMC that never demands a new password at the first login.
	KeepsFactoryPassword bool
	// Zone is that of the BMC's clock; nil is UTC.
	Zone *time.Location
	// MaxCards is how many DPUs fit.
	MaxCards int
	// Cards is how many it has in a mixed fleet, and Card their model. The default is one BlueField-3, if it fits.
	Cards int
	Card  string
	// OwnPort is the port that a host without DPUs boots from, if it has one.
	OwnPort tree.Slot
	// ServiceTag is set for a machine that operators know by its tag, and not by its serial.
	ServiceTag bool
	// KeepsDeviceList is set for a host that lists the devices of its last boot while it is off.
	KeepsDeviceList bool
	// OmitsDPUs is set for a host that never shows its DPUs' serials, so that its expected entry must.
	OmitsDPUs bool
	// AuxPoweredDPUs is set for a host whose DPUs keep running while it is off.
	AuxPoweredDPUs bool
	// StartsOff is set for a capture of a host that was off.
	StartsOff bool

	// Firmware is in the order that a site would update it.
	Firmware []Firmware
	// OnlyFetches is set for a BMC that takes no upload, and must be given a URL.
	OnlyFetches bool
	// Optional components take images too, but are in no baseline and never outdated.
	Optional []Firmware
	// WantedBIOS is what a site might ask for; each value differs from the factory's.
	WantedBIOS map[string]any

	build func(Shape) docs
	// parts, if set, adds processors, memory and the like to what build returns.
	parts func(*fitter)
	// bind, if set, corrects the site once the standard routes and slots are in place.
	bind func(*Site, docs)

	current, old Versions
	mu           sync.Mutex
	sites        map[Shape]*Site
}

// DPU returns the model of the host's cards in a mixed fleet.
func (m *Model) DPU() *Model { return Named(cmp.Or(m.Card, "bluefield3")) }

// MixedCards returns how many cards the host has in a mixed fleet.
func (m *Model) MixedCards() int { return min(cmp.Or(m.Cards, 1), m.MaxCards) }

// Shape is the state that decides which resources exist, as opposed to what fills their slots.
type Shape struct {
	Cards    int
	Versions Versions
	NoExpand bool
	// Unlisted is set while a host's BMC does not know its devices.
	Unlisted bool
}

// BMC returns the version of the component that is named bmc.
func (s Shape) BMC() string { return s.Versions.Of("bmc") }

// UEFI returns the version of the component that is named uefi.
func (s Shape) UEFI() string { return s.Versions.Of("uefi") }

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
		d := m.build(shape)
		if m.parts != nil {
			m.parts(&fitter{docs: d})
		}
		site = newSite(m, d, shape)
		m.sites[shape] = site
	}
	return site
}

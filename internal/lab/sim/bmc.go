package sim

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

// BMC is one simulated controller. Its exported fields are what a test should expect Muster to find.
// They change only in [Fleet.ReplaceDPU], [Fleet.MoveDPU] and [Fleet.ReplaceBMC].
type BMC struct {
	Kind inventory.Kind
	MAC  inventory.MAC
	// Serial identifies the machine, whatever [BMC.SetSerial] makes it report.
	// It is empty for a replayed tree that has none.
	Serial string
	// ServiceTag is what operators know a Dell by.
	ServiceTag string
	Username   string
	Rack       string
	// DPUs are a host's, primary first.
	DPUs []*BMC
	// BootMAC is the port that a host boots from, and PFMAC the port that a DPU shows its
	// host. OOBMAC is the port of a DPU's or a switch's own OS.
	BootMAC, PFMAC, OOBMAC inventory.MAC

	fleet *Fleet
	state

	host *BMC
	// cards are the DPUs by slot, cabled or not.
	cards []*BMC

	gateway netip.Addr
	static  bool
	// away is set while the BMC restarts, or is dark for lack of power. epoch counts its restarts.
	away, dark bool
	epoch      int
	conns      []*conn
	tls        *tls.Config

	password, factoryPassword string
	failures                  int
	lastFailure               time.Time

	// boots counts power changes, so that the timer of an interrupted boot does nothing.
	boots int
	// asked is set once the running OS has been asked to shut down or restart.
	asked       bool
	pendingMode inventory.DPUMode
	// staged images wait for a restart, and loading ones run when the BMC is back. flashed are all that it was given.
	staged, loading, flashed []stagedImage
	deferred                 []deferredFlash
	// flashTask is the id of the running flash, and finishFlash ends it.
	flashTask   string
	finishFlash func()
	// writings changes as a flash begins and ends, so that the timer of an interrupted one does nothing.
	writings int

	// shaped is the site that was last looked up, for shape.
	shaped *model.Site
	shape  model.Shape

	// position is its rack unit, or 0 outside a rack.
	position uint8
	// port is where its cable leads, and plannedPort where it should.
	port, plannedPort switchPort
	defects           []Defect
	// swaps counts the parts that were swapped, to give each a serial.
	swaps int

	excluded bool
	stats    Stats
	refusals []Refusal
	// replied is when it last answered, in Unix nanoseconds.
	replied atomic.Int64
	// recording is nil unless Record was called.
	recording *[]string
}

// state is what answers show. A copy is rendered outside the lock: replace its maps and slices, never change them.
type state struct {
	model  *model.Model
	vendor vendor
	// own points to the vendor's own state, or is nil.
	own    any
	id     identity
	mac    inventory.MAC
	serial string
	tray   uint8
	faults *Faults
	// parts are those that differ from the model's.
	parts []partState

	mustChange               bool
	minPassword, maxPassword int
	sessions                 []*session
	// revisions counts the changes to each resource, for its ETag.
	revisions map[string]int

	skew time.Duration
	ntp  ntpSettings
	// systemReset and managerReset are Unix times on the BMC's clock.
	systemReset, managerReset int64

	on, booting bool
	// earlyPOST is the first half of a boot, before the firmware has found the devices.
	earlyPOST  bool
	mode       inventory.DPUMode
	versions   model.Versions
	tasks      []task
	flashStyle FlashStyle
	// flashState is that of the latest flash, if any, and flashMember matches its members of the firmware inventory.
	flashState  taskState
	flashMember *regexp.Regexp

	// settings are those that differ from the factory's, and pending those for the next boot.
	settings, pending settings
	override          bootOverride
}

func (b *BMC) lock() (unlock func()) {
	b.fleet.mu.Lock()
	return b.fleet.mu.Unlock
}

// site returns the resources that the BMC has now.
func (b *BMC) site() *model.Site {
	keepsList := b.Kind != inventory.KindHost || b.model.KeepsDeviceList || b.faults.KeepsDeviceList
	shape := model.Shape{
		Cards: max(0, len(b.cards)-max(0, b.faults.HideDPUs)), NoExpand: b.faults.NoExpand,
		Versions: b.versions, Unlisted: !keepsList && (!b.on || b.earlyPOST),
	}
	if b.shaped == nil || shape != b.shape {
		b.shaped, b.shape = b.model.Site(shape), shape
	}
	return b.shaped
}

// SetSerial changes the serial that the BMC reports. A DPU's host reports it too.
func (b *BMC) SetSerial(serial string) {
	defer b.lock()()
	b.serial = serial
}

// Record starts a list of the BMC's reads. The function that it returns ends the list, and gives their URIs.
func (b *BMC) Record() (stop func() []string) {
	defer b.lock()()
	recording := new([]string)
	b.recording = recording
	return func() []string {
		defer b.lock()()
		b.recording = nil
		return *recording
	}
}

// LastReply returns when the BMC last answered a request, or the zero time.
func (b *BMC) LastReply() time.Time {
	if at := b.replied.Load(); at != 0 {
		return time.Unix(0, at)
	}
	return time.Time{}
}

// Model names the BMC's model. All BMCs of one model serve the same paths.
func (b *BMC) Model() string { return b.model.Name }

// identityBits leaves three of a MAC's low 24 bits for the port.
const identityBits = 21

// identity is all that a unit stores of its serials, MACs and UUIDs, which derive from it.
type identity struct {
	// number is unique in the fleet.
	number uint32
	// batch follows from the seed, and keeps two fleets apart.
	batch uint8
}

// newIdentity permutes a counter, so that no order of serials or MACs hints at the pairing.
func (f *Fleet) newIdentity() identity {
	const mask = 1<<identityBits - 1
	key := (f.opts.Seed + 1) * 0x9e3779b97f4a7c15
	n := (f.built*0x1b873593 + uint32(key>>32)) & mask
	n = (n ^ n>>11) * 0x2c1b3c6d & mask
	f.built++
	return identity{number: n ^ n>>10, batch: uint8(key >> 56)}
}

// appendCode appends the seven characters that end each of the unit's serials.
func (id identity) appendCode(buf []byte) []byte {
	const digits = "0123456789ABCDEFGHJKLMNPQRSTUVWX"
	buf = append(buf, 'Z', digits[id.batch>>3])
	for shift := 20; shift >= 0; shift -= 5 {
		buf = append(buf, digits[id.number>>shift&31])
	}
	return buf
}

// mac returns the address of a PortMAC or LocalMAC slot.
func (id identity) mac(s tree.Slot) inventory.MAC {
	low := id.number<<3 | uint32(s.Index&7)
	mac := inventory.MAC{0x5c, id.batch, byte(s.Index >> 3), byte(low >> 16), byte(low >> 8), byte(low)}
	if s.Field == tree.LocalMAC {
		mac[0] |= 2
	}
	return mac
}

func (id identity) appendUUID(buf []byte, index uint16) []byte {
	return fmt.Appendf(buf, "%02x%06x-%04x-4000-8000-5c5c5c5c5c5c", id.batch, id.number, index)
}

func appendMAC(buf []byte, mac inventory.MAC, style tree.Style) []byte {
	switch style {
	case tree.Bare:
		return fmt.Appendf(buf, "%X", mac[:])
	case tree.GUID:
		return fmt.Appendf(buf, "%x:%02x03:00%02x:%x", mac[:2], mac[2], mac[3], mac[4:])
	case tree.Upper:
		return append(buf, strings.ToUpper(net.HardwareAddr(mac[:]).String())...)
	default:
		return append(buf, net.HardwareAddr(mac[:]).String()...)
	}
}

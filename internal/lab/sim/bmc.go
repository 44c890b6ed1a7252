package sim

import (
	"crypto/tls"
	"net/netip"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/muster/muster/internal/lab/sim/model"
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
	// away is set while the BMC restarts. epoch counts its restarts.
	away  bool
	epoch int
	conns []*conn
	tls   *tls.Config

	password, factoryPassword string
	failures                  int
	lastFailure               time.Time

	// boots counts power changes, so that the timer of an interrupted boot does nothing.
	boots       int
	pendingMode inventory.DPUMode
	// staged versions are flashed, and wait for a restart.
	staged  versions
	flashed []image
	// flashTask is the id of the running flash, and biosJob that of an iDRAC's scheduled configuration job.
	flashTask, biosJob string
	// finishFlash ends the running flash, and flashAtBoot starts that of a staged image.
	finishFlash, flashAtBoot func()

	// position is its rack unit, or 0 outside a rack.
	position uint8

	// excluded is set by [Fleet.SetExcluded].
	excluded bool
	stats    Stats
	// replied is when it last answered, in Unix nanoseconds.
	replied atomic.Int64
	// recording is nil unless Record was called.
	recording *[]string
}

// state is what answers show. A copy is rendered outside the lock: replace its maps and slices, never change them.
type state struct {
	model  *model.Model
	id     identity
	mac    inventory.MAC
	serial string
	tray   uint8
	faults *Faults

	mustChange               bool
	minPassword, maxPassword int
	sessions                 []*session
	// revisions counts the changes to each resource, for its ETag.
	revisions map[string]int

	skew time.Duration
	ntp  *ntpSettings
	// systemReset and managerReset are Unix times on the BMC's clock.
	systemReset, managerReset int64

	on, booting bool
	mode        inventory.DPUMode
	versions    versions
	tasks       []task
	flashStyle  FlashStyle
	// flashState is that of the latest flash, if any, and flashMember matches its id in the firmware inventory.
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
	return b.model.Site(model.Shape{
		Cards: max(0, len(b.cards)-max(0, b.faults.HideDPUs)), NoExpand: b.faults.NoExpand,
		BMC: b.versions.bmc, UEFI: b.versions.uefi,
	})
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

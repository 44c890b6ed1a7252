package sim

import (
	"maps"
	"strings"
	"time"
)

// Faults is what is wrong with a BMC. The zero value is a healthy one.
// A field that counts requests goes down as they arrive.
type Faults struct {
	// Unplugged stops DHCP and resets every connection.
	Unplugged bool
	// Hang accepts connections and never answers.
	Hang bool
	// Flood answers with a body that never ends.
	Flood bool
	// Latency is added to the fleet's.
	Latency time.Duration
	// SlowFirmware delays the firmware inventory, and any expansion that includes it.
	SlowFirmware time.Duration
	// RSAKeyExchange offers nothing but TLS 1.2 with RSA key exchange. It has no effect in proxy mode.
	RSAKeyExchange bool

	// ThinExpand expands members to their names alone. NoExpand neither advertises nor
	// accepts $expand. IgnoreExpand advertises it, and answers with links.
	ThinExpand, NoExpand, IgnoreExpand bool
	// PageSize is the most members that a collection shows at once.
	PageSize int
	// Broken maps part of a path to the status for that path, and for any expansion that includes it.
	Broken map[string]int
	// BIOSMissing leaves the BIOS attributes empty, and a DPU without a mode.
	BIOSMissing bool
	// HideDPUs is how many of a host's DPUs, last first, it omits until its BMC restarts.
	HideDPUs int

	// Busy is how many requests get 503 with Retry-After.
	Busy int
	// Stray401 is how many good logins are refused. They do not count as failed.
	Stray401 int
	// SessionLimit replaces the model's cap on open sessions.
	SessionLimit int
	// SessionsOnly answers 401 to every Basic login, and counts it as failed. Its 401s offer
	// Basic authentication only with FalseChallenge.
	SessionsOnly, FalseChallenge bool

	// RequireIfMatch answers 428 to a PATCH without If-Match; AlwaysStaleETag, 412 to any If-Match but "*".
	RequireIfMatch, AlwaysStaleETag bool
	// DropReplyAfterWrite is how many writes are applied, and then lose their connection.
	DropReplyAfterWrite int
	// MuteWrites applies a write and never answers it. MuteRejections does the same for a failed login.
	MuteWrites, MuteRejections bool
	// ClockStuck accepts a new time, and keeps the old one.
	ClockStuck bool
	// TaskCritical ends a good flash as Completed with status Critical. TaskVanishes
	// deletes the task as it ends. FlashFails ends it as Exception, with nothing flashed.
	TaskCritical, TaskVanishes, FlashFails bool
	// ResetTime replaces the fleet's.
	ResetTime time.Duration
	// ModeStuck keeps a DPU in its mode through a power cycle.
	ModeStuck bool
	// NeverBoots leaves the system in its power-on self-test.
	NeverBoots bool
	// IgnoresShutdown accepts a graceful shutdown or restart, and keeps running.
	IgnoresShutdown bool
	// AuxPoweredDPUs keeps a host's DPUs running while it is off.
	AuxPoweredDPUs bool
	// KeepsDeviceList shows a host's devices and boot options while it is off, or early in its POST.
	KeepsDeviceList bool
	// Lockdown refuses every write, in the vendor's words.
	Lockdown bool
}

// noFaults is shared by all healthy BMCs, and never written.
var noFaults Faults

// SetFaults replaces the BMC's faults. Clearing Unplugged starts its DHCP.
func (b *BMC) SetFaults(faults Faults) {
	defer b.lock()()
	faults.Broken = maps.Clone(faults.Broken)
	was := b.faults.Unplugged
	b.faults = &faults
	switch {
	case faults.Unplugged && !was:
		b.disconnect()
	case !faults.Unplugged && was:
		b.connect()
	}
	b.feedCards()
}

// Faults returns the BMC's faults, with what is left of each count.
func (b *BMC) Faults() Faults {
	defer b.lock()()
	faults := *b.faults
	faults.Broken = maps.Clone(faults.Broken)
	return faults
}

// editFaults returns a copy to change, since answers in flight still read the old one.
func (b *BMC) editFaults() *Faults {
	b.faults = new(*b.faults)
	return b.faults
}

// brokenStatus returns the highest status that matches the path, or 0.
func (f *Faults) brokenStatus(path string) int {
	worst := 0
	for part, status := range f.Broken {
		if strings.Contains(path, part) {
			worst = max(worst, status)
		}
	}
	return worst
}

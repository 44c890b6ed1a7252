package rules

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Action is a kind of write, under its name in a BMC's history, or the pause between two writes.
type Action string

// The actions. Those of the last group may be part of a [Sequence].
const (
	SetPassword    Action = "set_password"
	SetClock       Action = "set_clock"
	ResumeNTP      Action = "resume_ntp"
	SetDPUMode     Action = "set_dpu_mode"
	SetBIOS        Action = "set_bios"
	SetNetworkBoot Action = "set_network_boot"
	Flash          Action = "flash"
	Restore        Action = "restore" // undoes a trial of `muster qualify`

	Shutdown        Action = "shutdown"
	GracefulRestart Action = "graceful_restart"

	PowerOff Action = "power_off"
	CycleAC  Action = "ac_cycle"
	Drain    Action = "drain" // leaves the machine off for a while
	PowerOn  Action = "power_on"
	Restart  Action = "restart"
	ResetBMC Action = "reset_bmc"
	ResetRoT Action = "reset_root_of_trust"
)

// Disruptive reports whether the action needs the host's claim, and a BMC that shows no update in progress.
func (a Action) Disruptive() bool {
	return !slices.Contains([]Action{SetPassword, SetClock, ResumeNTP, SetDPUMode, SetBIOS, SetNetworkBoot}, a)
}

// Away returns for how long the action may keep a BMC from answering.
func (a Action) Away(settings config.Firmware) time.Duration {
	reset := settings.ResetTimeout.Duration
	return map[Action]time.Duration{
		Flash: settings.TaskTimeout.Duration + reset, ResetBMC: reset, ResetRoT: reset, CycleAC: reset,
	}[a]
}

// Write is one change to a BMC.
type Write struct {
	Action Action
	// Enabled is the setting that allows the write, and Detail goes in the history.
	Enabled bool
	Detail  string
	// Restores is set when switching on a host, or its NTP client, that Muster switched off.
	// That needs no setting, scope or entry; only a pause holds it.
	Restores bool

	// Each of these is the argument of one action.
	Password inventory.Password
	NTP      []netip.Addr
	Time     time.Time // zero means now
	Mode     inventory.DPUMode
	BIOS     map[string]any
	BootMAC  inventory.MAC
	Image    redfish.Image
	Snapshot *redfish.Snapshot
	// WithoutJob leaves BIOS attributes to the job of a later write.
	WithoutJob bool

	// Intend puts "about to send" in the state, which is then stored. It is given what the BMC showed just before
	// a disruptive write. Sent follows the sending, whatever the reply. Undo reverses Intend if the BMC
	// certainly did nothing. Each may be nil.
	Intend func(Activity)
	Sent   func(task string)
	Undo   func()
}

// The reasons for which a write is not sent.
var (
	// ErrForbidden says that a change which was under way should be given up.
	ErrForbidden  = errors.New("the settings or the inventory no longer allow the change")
	ErrStale      = errors.New("the change must be planned again")
	ErrFlashing   = errors.New("the BMC shows an update in progress")
	ErrPowerQueue = errors.New("waiting for a turn to power on")
	ErrNoLogin    = errors.New("the BMC has no address, or no login that is known to work")
)

// Forbids reports whether the settings or the inventory rule the write out, rather than delay it.
func (t *Target) Forbids(w Write) bool { return !w.Restores && (!w.Enabled || t.ReadOnly()) }

// CheckWrite returns why a write may not be sent to an address, or nil. The BMC and the slots that it
// holds must be read in the transaction that records the write. A BMC that has been deleted is nil.
func CheckWrite(w Write, to netip.Addr, t *Target, held []string) error {
	switch {
	case t == nil, t.Forbids(w):
		return ErrForbidden
	case t.paused(), !w.Restores && t.Permission() != Allowed, t.IP != to:
		return ErrStale
	case w.Action.Disruptive() && !slices.Contains(held, t.hostLimit().Name):
		return ErrStale
	}
	return nil
}

// PasswordFacts decide whether a password change may be sent. Unlike other writes, it needs no report,
// and applies to ready machines too.
type PasswordFacts struct {
	SitePaused bool
	// Wanted says that the settings and the entries still ask for this password. If not, Exemption may say why.
	Wanted    bool
	Exemption string
	// Ownerless says that no entry covers the BMC, and Awaited that a host within [changes] is waiting for a DPU.
	Ownerless, Awaited bool
}

// HeldError says why a password change may not be sent.
type HeldError struct {
	// Reason is what to report if the BMC demands the change.
	Reason reason.Reason
	Why    string
}

func (e *HeldError) Error() string { return e.Why }

// CheckPassword returns a *HeldError, or nil.
func CheckPassword(f PasswordFacts) error {
	switch {
	case f.SitePaused:
		return &HeldError{reason.PasswordChangeRequired, "changes are paused"}
	case !f.Wanted:
		return &HeldError{reason.PasswordChangeRequired, cmp.Or(f.Exemption, "its entry has just changed")}
	case f.Ownerless && !f.Awaited:
		return &HeldError{reason.DPUNotAwaited, "no host within [changes] is waiting for a DPU"}
	}
	return nil
}

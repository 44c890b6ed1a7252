package query

import (
	"fmt"
	"slices"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// These rules say which hardware cannot go on without the operator. A reason that is not named here may clear
// by itself: a silent BMC may be starting, one that rejects its login has others still to be tried, and a
// changed certificate may be that of a device which had the address for a moment.

var (
	// mendedInMuster end only with a command or a new setting, which has the BMC looked at again at once.
	mendedInMuster = []reason.Reason{
		reason.MissingCredentials, reason.PasswordDoesNotFit, reason.KindMismatch, reason.BootMACMismatch,
		reason.MultipleSystems, reason.PoolEmpty, reason.FirmwareFailed, reason.DPUModeUnchanged,
		reason.ClockStuck, reason.NoBootOption, reason.RolloutStopped,
	}
	// mendedAtTheMachine may have been put right since the last probe, without a word to Muster.
	mendedAtTheMachine = []reason.Reason{reason.HostOff, reason.HostStaysOff, reason.DPUModeWrong, reason.VikingCPLD}
	// conditional depend on the settings, or on other BMCs.
	conditional = []reason.Reason{
		reason.PasswordChangeRequired, reason.DPUNotFound, reason.Paused,
		reason.AwaitingPreingestion, reason.AwaitingDPUs,
	}
)

// mayHold is false for a reason that never waits for the operator alone.
func mayHold(why reason.Reason) bool {
	return slices.Contains(mendedInMuster, why) || slices.Contains(mendedAtTheMachine, why) ||
		slices.Contains(conditional, why)
}

// holdFacts is what the rules need to know of the whole site.
type holdFacts struct {
	config *config.Config
	counts *client.Status
	paused bool
	// freshDPUs counts the BMCs without an entry that demand a new password. Only a DPU's gets that far.
	// unreadDPUs counts the DPUs that the blocked hosts are waiting for.
	freshDPUs, unreadDPUs int
	// othersMayOwnDPUs says that hosts which nobody waits for demand a password too, and so hide their lists of DPUs.
	othersMayOwnDPUs bool
}

// isChanging reports whether Muster is at work on any BMC's firmware, mode or power. That can
// switch a host off and on again, or hold a DPU back, so no other reason is final meanwhile.
func (f holdFacts) isChanging() bool { return f.counts.Phases[inventory.PhasePreingestion].Pending > 0 }

// firstDemands counts the BMCs that demand a new password, and have never been read.
// In a later phase, such a BMC has the alert too.
func firstDemands(counts *client.Status) (n int64) {
	for _, r := range counts.Reasons {
		if r.Reason == reason.PasswordChangeRequired && r.Phase == inventory.PhaseExploration {
			n += r.Count
		}
	}
	return n
}

// holds reports whether a BMC with this reason waits for the operator. entry is nil for a DPU. It goes by
// the present settings, since a stored reason outlasts a restart or a resume until the BMC's next turn.
func (f holdFacts) holds(why reason.Reason, entry *inventory.Expected) bool {
	switch why {
	case reason.PasswordChangeRequired:
		return f.keepsPassword(entry)
	case reason.DPUNotFound:
		// A fresh DPU shows no serial, so only the numbers say that no host's DPU is still to come.
		return f.keepsPassword(entry) && f.freshDPUs >= max(f.unreadDPUs, 1) && !f.othersMayOwnDPUs &&
			f.counts.Phases[inventory.PhaseExploration].Pending == 0
	case reason.Paused:
		return f.paused || entry != nil && entry.Paused
	case reason.AwaitingPreingestion:
		return f.holdsAllIn(inventory.PhasePreingestion)
	case reason.AwaitingDPUs:
		return f.holdsAllIn(inventory.PhaseInit)
	default:
		return mayHold(why)
	}
}

func (f holdFacts) keepsPassword(entry *inventory.Expected) bool {
	return f.config.Credentials.Rotate == config.RotateOff || f.paused || credentials.Protection(f.config, entry) != ""
}

// holdsAllIn reports whether a phase has BMCs that wait for the operator, and none that may move.
func (f holdFacts) holdsAllIn(phase inventory.Phase) bool {
	var held, following int64
	for _, r := range f.counts.Reasons {
		switch {
		case r.Phase != phase || r.State == reason.StateSkipped:
		case r.Reason == reason.AwaitingDPUs:
			following += r.Count
		case f.holds(r.Reason, nil):
			held += r.Count
		}
	}
	counts := f.counts.Phases[phase]
	return held > 0 && held+following == counts.Pending+counts.Blocked
}

// settingNotes names the settings that hardware is waiting for, with how much of it waits.
func settingNotes(cfg *config.Config, counts *client.Status) (notes []string) {
	var expired, off int64
	for _, r := range counts.Reasons {
		if r.Reason == reason.HostOff {
			off += r.Count
		}
	}
	for _, r := range counts.Alerts {
		if r.Reason == reason.PasswordChangeRequired {
			expired += r.Count
		}
	}
	if n := firstDemands(counts) + expired; n > 0 && cfg.Credentials.Rotate == config.RotateOff {
		note := text.Count(n, "BMC") + " demand a new password"
		if n == 1 {
			note = "1 BMC demands a new password"
		}
		if expired > 0 {
			note += fmt.Sprintf(" (%d after an expiry or a reset)", expired)
		}
		notes = append(notes, note+`: set credentials.rotate = "unique" and restart Muster, `+
			"which then gives every BMC a password of its own")
	}
	if off > 0 && !cfg.Init.Power {
		notes = append(notes, fmt.Sprintf("%s cannot go on while switched off: "+
			"set init.power = true and restart Muster, or power on by hand", text.Count(off, "host")))
	}
	return notes
}

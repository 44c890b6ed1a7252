package query

import (
	"net/netip"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// RoleOf names the value of --roles that works on a phase.
var RoleOf = map[inventory.Phase]string{
	inventory.PhaseDHCP: "dhcp", inventory.PhaseExploration: "explorer", inventory.PhasePreingestion: "preingest",
	inventory.PhaseIdentification: "identify", inventory.PhaseCreation: "creator", inventory.PhaseInit: "initializer",
	inventory.PhaseInspection: "inspector",
}

// AdviceTarget returns the values that fill in the commands of an endpoint's next step.
func (s Reader) AdviceTarget(e client.Endpoint) reason.Target {
	target := reason.Target{Listing: reason.Unlisted, Values: map[reason.Placeholder]string{
		reason.PlaceholderKey:    e.MAC.String(),
		reason.PlaceholderSerial: string(e.Serial),
	}}
	if e.Expected {
		target.Listing = reason.Listed
	}
	if e.IP.IsValid() {
		address := netip.AddrPortFrom(e.IP, s.Config.SiteExplorer.OverrideTargetPort)
		target.Values[reason.PlaceholderURL] = "https://" + address.String()
	}
	return target
}

// FitAdvice keeps a next step from asking for a setting that is on already.
func (s Reader) FitAdvice(why reason.Reason, step reason.NextStep) reason.NextStep {
	if why == reason.FirmwareOutdated && s.Config.Firmware.Autoupdate ||
		why == reason.ClockSkew && s.Config.Changes.RepairClock {
		step.Text = "The settings have Muster mend this before a machine is ready, where [changes] covers it; " +
			"`muster plan` lists those."
		for i := range step.Commands {
			step.Commands[i].When = "For a machine that is ready already"
		}
	}
	if why == reason.PasswordChangeRequired && s.Config.Credentials.Rotate != config.RotateOff {
		step.Text = "Rotation is on, and the detail says what keeps it from this BMC. " +
			"Remove that cause, or change the password yourself."
	}
	return step
}

func (s Reader) addAdvice(st *client.Status) {
	unread := st.Phases[inventory.PhaseExploration].Pending
	for _, list := range [][]client.ReasonCount{st.Reasons, st.Alerts} {
		for i := range list {
			r := &list[i]
			r.Meaning = r.Reason.Meaning()
			r.Routine = r.Reason.Routine()
			r.NextStep = s.FitAdvice(r.Reason, r.Reason.NextStepForAll())
			r.Action = s.FitAdvice(r.Reason, r.Reason.NextStep(reason.Target{})).String()
			// A host and its DPUs are seldom read at the same moment.
			if unread > 0 && (r.Reason == reason.DPUNotFound || r.Reason == reason.DPUUnclaimed) {
				r.NextStep.Text = "While BMCs are still being read, this mostly clears by itself. " + r.NextStep.Text
			}
		}
	}
}

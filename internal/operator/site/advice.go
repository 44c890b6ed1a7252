package site

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// roleOf names the value of --roles that works on a phase.
var roleOf = map[inventory.Phase]string{
	inventory.PhaseDHCP: "dhcp", inventory.PhaseExploration: "explorer", inventory.PhasePreingestion: "preingest",
	inventory.PhaseIdentification: "identify", inventory.PhaseCreation: "creator", inventory.PhaseInit: "initializer",
}

// unreadable are the alerts of a BMC that a probe has failed on.
var unreadable = []reason.Reason{
	reason.BMCUnreachable, reason.Unauthorized, reason.PasswordChangeRequired, reason.PasswordDoesNotFit,
	reason.PasswordNotChanged, reason.CertificateRejected, reason.WrongDevice,
}

// subject is what a next step's commands are filled in from.
func (s Site) subject(e Endpoint) reason.Subject {
	subject := reason.Subject{Listing: reason.Unlisted, Values: map[reason.Blank]string{reason.BlankKey: e.MAC.String(), reason.BlankSerial: string(e.Serial)}}
	if e.Expected {
		subject.Listing = reason.Listed
	}
	if e.IP.IsValid() {
		subject.Values[reason.BlankURL] = "https://" + netip.AddrPortFrom(e.IP, s.Config.SiteExplorer.OverrideTargetPort).String()
	}
	return subject
}

// forSettings keeps a next step from asking for a setting that is on already.
func (s Site) forSettings(why reason.Reason, step reason.NextStep) reason.NextStep {
	if why == reason.FirmwareOutdated && s.Config.Firmware.Autoupdate || why == reason.ClockSkew && s.Config.Changes.RepairClock {
		step.Text = "The settings have Muster mend this before a machine is ready, where [changes] covers it; `muster plan` lists those."
		for i := range step.Commands {
			step.Commands[i].When = "For a machine that is ready already"
		}
	}
	return step
}

// trouble returns the reason or alert that the next step is about.
func trouble(e Endpoint) reason.Reason {
	if e.Reason == reason.AwaitingReport || e.Reason == reason.AwaitingLogin {
		if i := slices.IndexFunc(e.Alerts, func(a Alert) bool { return slices.Contains(unreadable, a.Reason) }); i >= 0 {
			return e.Alerts[i].Reason
		}
	}
	if e.Reason == "" && len(e.Alerts) > 0 {
		return e.Alerts[0].Reason
	}
	return e.Reason
}

// advise gives an explanation the next step for its root cause.
func (s Site) advise(ctx context.Context, x *Explanation, root Endpoint) (err error) {
	why, subject := trouble(root), s.subject(root)
	if x.RootCause = why; why != "" && !why.Routine() {
		if x.Hint, err = s.LikelyTypo(ctx, root.MAC); err != nil {
			return err
		}
		if x.Hint != nil && (x.Hint.Kind == HintMACTypo || why == reason.SerialMismatch) {
			x.NextStep = hintStep(x.Hint)
			return nil
		}
	}
	// What the rest of the site tells comes before the reason's own advice.
	var finding reason.NextStep
	switch why {
	case "":
		if root.Phase != "" {
			finding.Text = fmt.Sprintf("It is on its way. If it stays here, check that some replica has %s in its --roles.", roleOf[root.Phase])
		}
	case reason.DPUNotFound:
		var count int
		if x.MissingDPUs, count, err = s.missingDPUs(ctx, root); err != nil {
			return err
		}
		subject.Values[reason.BlankCount] = strconv.Itoa(count)
		finding, err = s.whereIsTheDPU(ctx, root.MAC)
	case reason.DPUUnclaimed:
		finding, err = s.whereIsTheHost(ctx)
	case reason.RolloutStopped:
		subject.Values[reason.BlankRollout], err = s.stoppedRollout(ctx, root.Detail)
	}
	step := s.forSettings(why, why.NextStep(subject))
	step.Text, step.Commands = strings.TrimSpace(finding.Text+" "+step.Text), slices.Insert(step.Commands, 0, finding.Commands...)
	x.NextStep = step
	return err
}

func hintStep(h *Hint) reason.NextStep {
	step := reason.NextStep{Text: h.Message}
	for _, line := range h.Commands {
		step.Commands = append(step.Commands, reason.Command{When: "If the label on the hardware agrees", Line: line})
	}
	for _, line := range h.IfMACs {
		step.Commands = append(step.Commands, reason.Command{When: "Instead, if it is the MACs that are swapped", Line: line})
	}
	return step
}

// whereIsTheHost says whether a DPU that no host lists may be in one that has not been read.
func (s Site) whereIsTheHost(ctx context.Context) (reason.NextStep, error) {
	st, _, err := s.counts(ctx)
	if err != nil {
		return reason.NextStep{}, err
	}
	dhcp, exploration := st.Phases[inventory.PhaseDHCP], st.Phases[inventory.PhaseExploration]
	unread := dhcp.Pending + dhcp.Blocked + exploration.Pending + exploration.Blocked
	if unread == 0 {
		return reason.NextStep{Text: "Muster has read every BMC that it knows of, so its host has no entry, or does not list its cards."}, nil
	}
	return reason.NextStep{
		Text:     fmt.Sprintf("Muster has %s still to read, so its host may yet list it.", text.Count(unread, "BMC")),
		Commands: []reason.Command{{When: "To see what holds them", Line: "muster status"}},
	}, nil
}

func (s Site) stoppedRollout(ctx context.Context, detail string) (id string, _ error) {
	rollouts, err := s.Store.RolloutAll(ctx)
	for _, r := range rollouts {
		if strings.HasPrefix(detail, "image "+r.ID+" ") {
			id = r.ID
		}
	}
	return id, err
}

package diagnose

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// unreadable are the alerts of a BMC that a probe has failed on.
var unreadable = []reason.Reason{
	reason.BMCUnreachable, reason.Unauthorized, reason.PasswordChangeRequired, reason.PasswordDoesNotFit,
	reason.PasswordNotChanged, reason.CertificateRejected, reason.WrongDevice,
}

// trouble returns the reason or alert that the next step is about.
func trouble(e client.Endpoint) reason.Reason {
	if e.Reason == reason.AwaitingReport || e.Reason == reason.AwaitingLogin {
		if i := slices.IndexFunc(e.Alerts, func(a client.Alert) bool { return slices.Contains(unreadable, a.Reason) }); i >= 0 {
			return e.Alerts[i].Reason
		}
	}
	if e.Reason == "" && len(e.Alerts) > 0 {
		return e.Alerts[0].Reason
	}
	return e.Reason
}

// advise gives an explanation the next step for its root cause.
func (s Diagnoser) advise(ctx context.Context, x *client.Explanation, root client.Endpoint) (err error) {
	why, subject := trouble(root), s.AdviceTarget(root)
	if x.RootCause = why; why != "" && !why.Routine() {
		if x.Hint, err = s.LikelyTypo(ctx, root.MAC); err != nil {
			return err
		}
		if x.Hint != nil && (x.Hint.Kind == client.HintMACTypo || why == reason.SerialMismatch) {
			x.NextStep = hintStep(x.Hint)
			return nil
		}
	}
	// What the rest of the site tells comes before the reason's own advice.
	var finding reason.NextStep
	switch why {
	case "":
		if root.Phase != "" {
			finding.Text = fmt.Sprintf("It is on its way. If it stays here, check that some replica has %s in its --roles.", query.RoleOf[root.Phase])
		}
	case reason.DPUNotFound:
		var count int
		if x.MissingDPUs, count, err = s.missingDPUs(ctx, root); err != nil {
			return err
		}
		subject.Values[reason.PlaceholderCount] = strconv.Itoa(count)
		finding, err = s.whereIsTheDPU(ctx, root.MAC)
	case reason.DPUUnclaimed:
		finding, err = s.whereIsTheHost(ctx)
	case reason.RolloutStopped:
		subject.Values[reason.PlaceholderRollout], err = s.stoppedRollout(ctx, root.Detail)
	}
	step := s.FitAdvice(why, why.NextStep(subject))
	step.Text, step.Commands = strings.TrimSpace(finding.Text+" "+step.Text), slices.Insert(step.Commands, 0, finding.Commands...)
	x.NextStep = step
	return err
}

func hintStep(h *client.Hint) reason.NextStep {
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
func (s Diagnoser) whereIsTheHost(ctx context.Context) (reason.NextStep, error) {
	st, _, err := s.Counts(ctx)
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

func (s Diagnoser) stoppedRollout(ctx context.Context, detail string) (id string, _ error) {
	rollouts, err := s.Store.RolloutAll(ctx)
	for _, r := range rollouts {
		if strings.HasPrefix(detail, "image "+r.ID+" ") {
			id = r.ID
		}
	}
	return id, err
}

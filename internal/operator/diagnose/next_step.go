package diagnose

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/pkg/client"
)

// trouble returns the reason or alert that the next step is about.
func trouble(e client.Endpoint) reason.Reason {
	if e.Reason == reason.AwaitingReport || e.Reason == reason.AwaitingLogin {
		if i := slices.IndexFunc(e.Alerts, query.IsUnread); i >= 0 {
			return e.Alerts[i].Reason
		}
	}
	if e.Reason == "" && len(e.Alerts) > 0 {
		return e.Alerts[0].Reason
	}
	return e.Reason
}

func (s Diagnoser) advise(ctx context.Context, x *client.Explanation, root client.Endpoint) (err error) {
	why, target := trouble(root), s.AdviceTarget(root)
	x.RootCause = why
	if why != "" && !why.Routine() {
		x.Hint, err = s.LikelyTypo(ctx, root.MAC)
		if err != nil {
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
			finding = say("It is on its way. If it stays here, check that some replica has %s in its --roles.",
				query.RoleOf[root.Phase])
		}
	case reason.DPUNotFound:
		var count int
		x.MissingDPUs, count, err = s.missingDPUs(ctx, root)
		if err != nil {
			return err
		}
		target.Values[reason.PlaceholderCount] = strconv.Itoa(count)
		finding, err = s.whereIsTheDPU(ctx, root.MAC)
	case reason.DPUUnclaimed:
		finding, err = s.whereIsTheHost(ctx)
	case reason.RolloutStopped:
		target.Values[reason.PlaceholderRollout], err = s.stoppedRollout(ctx, root.Detail)
	}
	x.NextStep = s.FitAdvice(why, why.NextStep(target))
	x.NextStep.Text = strings.TrimSpace(finding.Text + " " + x.NextStep.Text)
	x.NextStep.Commands = slices.Insert(x.NextStep.Commands, 0, finding.Commands...)
	return err
}

// say makes a step that has no commands.
func say(format string, args ...any) reason.NextStep {
	return reason.NextStep{Text: fmt.Sprintf(format, args...)}
}

func hintStep(h *client.Hint) reason.NextStep {
	step := reason.NextStep{Text: h.Message}
	for _, line := range h.Commands {
		step.Commands = append(step.Commands, reason.Command{When: "If the label on the hardware agrees", Line: line})
	}
	for _, line := range h.IfMACs {
		const when = "Instead, if it is the MACs that are swapped"
		step.Commands = append(step.Commands, reason.Command{When: when, Line: line})
	}
	return step
}

// stoppedRollout returns the id of the roll-out that a reason's detail names.
func (s Diagnoser) stoppedRollout(ctx context.Context, detail string) (id string, _ error) {
	rollouts, err := s.Store.RolloutAll(ctx)
	for _, r := range rollouts {
		if strings.HasPrefix(detail, "image "+r.ID+" ") {
			id = r.ID
		}
	}
	return id, err
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/site"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

const (
	waitInterval = 250 * time.Millisecond
	// lastAnswer is how long past the time-out the service may take to say what is missing.
	lastAnswer = 10 * time.Second
	// surveyInterval is how often a wait for the whole site has it read, whatever the counts say.
	surveyInterval = 15 * time.Second
	// surveyRest is how many times as long as a survey took the wait rests, before it repeats one unprompted.
	surveyRest = 20
)

// waiter waits for expected hardware to pass a phase.
type waiter struct {
	goal    string
	timeout time.Duration
	racks   []string

	// surveyed is when it last asked for what is missing, and counts how the phase stood then.
	surveyed time.Time
	counts   site.PhaseCounts
	// surveyTook is how long the answer took, which grows with the site.
	surveyTook time.Duration
}

func newWaitCommand() *cobra.Command {
	var w waiter
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Wait until all expected hardware is created, or ready",
		Long: "Wait until all expected hardware, with its DPUs, is created, or ready. It also waits for the\n" +
			"service to answer and for a first import. On a time-out it lists what is missing, and exits 1.",
		Example: "  muster wait --for ready --timeout 30m\n" +
			"  muster wait --rack rack-07 --timeout 1h && muster machines list --rack rack-07\n" +
			"  muster wait --timeout 1s -o json | jq .reasons",
		Args: cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if w.timeout < 0 {
				return errors.New("--timeout is negative")
			}
			_, err := serverURL(cmd)
			_, caErr := httpClient()
			return errors.Join(err, caErr, oneOf(cmd, "for", "created", "ready"), checkFilter(cmd, site.Filter{Racks: w.racks}))
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return w.run(cmd) },
	}
	cmd.Flags().StringVar(&w.goal, "for", "ready", "created or ready")
	cmd.Flags().DurationVar(&w.timeout, "timeout", 0, "give up after this long (default never)")
	cmd.Flags().StringSliceVar(&w.racks, "rack", nil, "wait only for these `RACKS`")
	return cmd
}

func (w *waiter) run(cmd *cobra.Command) error {
	interrupt := cmd.Context()
	if w.timeout > 0 {
		// A service that accepts the connection and says nothing must not outlast the time-out.
		ctx, cancel := context.WithTimeoutCause(interrupt, w.timeout+lastAnswer, errors.New("timed out"))
		defer cancel()
		cmd.SetContext(ctx)
	}
	for start, said := time.Now(), ""; ; {
		last := w.timeout > 0 && time.Since(start) >= w.timeout
		left, lacking, err := w.look(cmd, last)
		if r, ok := errors.AsType[*refusal](err); ok && r.Status < http.StatusInternalServerError && r.Status != http.StatusTooManyRequests {
			return err
		}
		switch {
		case err != nil && (last || cmd.Context().Err() != nil):
			return err
		case last && lacking != "":
			return errors.New("timed out: " + lacking)
		case left != nil && left.Total == 0:
			return show(cmd, left, func(p *printer) { p.line("All %d expected are %s.", left.Expected, w.goal) })
		case last:
			return errors.Join(show(cmd, left, func(p *printer) { describeOutstanding(p, left) }),
				fmt.Errorf("timed out: %d of %d expected are not %s", left.Total, left.Expected, w.goal))
		case err != nil && said != "service":
			said = "service"
			warn(cmd, "Waiting for the service: %v", err)
		case lacking != "" && said != lacking:
			said = lacking
			warn(cmd, "Waiting for `muster expected import`: %s.", lacking)
		}
		if !pace.Sleep(interrupt, waitInterval) {
			return context.Canceled
		}
	}
}

func (w *waiter) phase() inventory.Phase {
	if w.goal == "created" {
		return inventory.PhaseCreation
	}
	return inventory.PhaseInit
}

// look returns what is missing; or what has yet to be imported; or neither, if it is too soon to ask.
func (w *waiter) look(cmd *cobra.Command, must bool) (_ *site.Outstanding, lacking string, _ error) {
	query := url.Values{"phase": {string(w.phase())}, "rack": w.racks}
	if len(w.racks) == 0 {
		status, err := get[site.Status](cmd, "/status", nil)
		if err != nil {
			return nil, "", err
		}
		if len(status.Expected) > 0 && !w.worthSurveying(&status) && !must {
			return nil, "", nil
		}
	}
	asked := time.Now()
	left, err := get[site.Outstanding](cmd, "/outstanding", query)
	w.surveyTook = time.Since(asked)
	switch {
	case err != nil:
		w.surveyed = time.Time{}
		return nil, "", err
	case len(left.EmptyRacks) > 0: // a misspelt rack must not pass for a finished one
		return nil, "no entry is in rack " + strconv.Quote(left.EmptyRacks[0]), nil
	case left.Expected == 0:
		return nil, "the expected inventory is empty", nil
	}
	return &left, "", nil
}

// worthSurveying spares the service a read of the whole site at each look. The counts are only a guide:
// a machine can outlive its entry, and an entry that gives a DPU's login never becomes a machine of its kind.
func (w *waiter) worthSurveying(status *site.Status) bool {
	counts, enough, expected := status.Phases[w.phase()], true, int64(0)
	for kind, n := range status.Expected {
		have := status.Machines[kind]
		enough, expected = enough && have.Created >= n && (w.goal == "created" || have.Ready >= n), expected+n
	}
	since := time.Since(w.surveyed)
	// The counts can be enough for hours, as when one BMC of a ready site is dead.
	rested := since > max(time.Second, surveyRest*w.surveyTook)
	worth := enough && (counts != w.counts || rested) || counts.Done >= expected && since > surveyInterval
	if worth {
		w.surveyed, w.counts = time.Now(), counts
	}
	return worth
}

func describeOutstanding(p *printer, left *site.Outstanding) {
	p.header("BMC MAC,SERIAL,RACK,STATE,REASON,DETAIL")
	for _, e := range left.Items {
		p.row(e.MAC, serialOf(e), e.Rack, e.State, reasonsOf(e.Standing), e.Detail)
	}
	if more := left.Total - int64(len(left.Items)); more > 0 {
		var parts []string
		moving := left.Total
		for _, why := range slices.SortedFunc(maps.Keys(left.Reasons), func(a, b reason.Reason) int {
			return cmp.Or(cmp.Compare(left.Reasons[b], left.Reasons[a]), cmp.Compare(a, b))
		}) {
			parts, moving = append(parts, fmt.Sprintf("%d %s", left.Reasons[why], why)), moving-left.Reasons[why]
		}
		if left.WithoutMAC > 0 {
			parts = append(parts, fmt.Sprintf("%d without a MAC", left.WithoutMAC))
			moving -= left.WithoutMAC
		}
		if moving > 0 {
			parts = append(parts, fmt.Sprintf("%d on their way", moving))
		}
		p.line("… and %d more. In all: %s.", more, strings.Join(parts, ", "))
	}
	p.line("`muster explain MAC` gives the next step for each.")
}

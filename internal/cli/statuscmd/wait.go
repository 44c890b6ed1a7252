package statuscmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

const (
	waitInterval = 250 * time.Millisecond
	// lastAnswer is how long past the time-out the service may take to say what is missing.
	lastAnswer = 10 * time.Second
	// A survey asks the service what is missing, which makes it read the whole site.
	// surveyInterval is the time between surveys while the machine counts say that some are still missing.
	surveyInterval = 15 * time.Second
	// surveyRest spaces the surveys while no count changes, as a multiple of the last survey's duration.
	surveyRest = 20
)

// waiter waits for expected hardware to pass a phase.
type waiter struct {
	goal    string
	timeout time.Duration
	racks   []string
	// keepWaiting outlasts a standstill, for an operator who is putting things right meanwhile.
	keepWaiting bool

	// quiet is when the site's counts last changed, and seen are those counts.
	quiet time.Time
	seen  map[inventory.Phase]client.PhaseCounts
	// surveyed is the time of the last survey, and counts are the phase's counts at that time.
	surveyed time.Time
	counts   client.PhaseCounts
	// surveyTook is how long the answer took, which grows with the site.
	surveyTook time.Duration
}

func newWaitCommand() *cobra.Command {
	var w waiter
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Wait until all expected hardware is created, ready or accepted",
		Long: "Wait until all expected hardware, with its DPUs, is created, ready or accepted. It also waits\n" +
			"for the service to answer and for a first import. On a time-out it lists what is missing, and exits 1.\n" +
			"It does the same once all that is missing waits for you, such as BMCs that demand a new password.\n" +
			"With --for accepted, one machine that cannot be accepted without you is enough to end it.",
		Example: "  muster wait --for ready --timeout 30m\n" +
			"  muster wait --rack rack-07 --timeout 1h && muster machines list --rack rack-07\n" +
			"  muster wait --for accepted --timeout 1h && muster export metal3\n" +
			"  muster wait --timeout 1s -o json | jq .reasons",
		Args: cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if w.timeout < 0 {
				return errors.New("--timeout is negative")
			}
			return errors.Join(kit.OneOf(cmd, "for", "created", "ready", "accepted"),
				kit.CheckFilter(cmd, client.Filter{Racks: w.racks}))
		},
		RunE: kit.WithClient(w.run),
	}
	cmd.Flags().StringVar(&w.goal, "for", "ready", "created, ready or accepted")
	cmd.Flags().DurationVar(&w.timeout, "timeout", 0, "give up after this long (default never)")
	cmd.Flags().StringSliceVar(&w.racks, "rack", nil, "wait only for these `RACKS`")
	cmd.Flags().BoolVar(&w.keepWaiting, "keep-waiting", false, "go on waiting even if nothing can progress without you")
	return cmd
}

func (w *waiter) run(cmd *cobra.Command, c *client.Client, _ []string) error {
	ctx := cmd.Context()
	if w.timeout > 0 {
		// A service that accepts the connection and says nothing must not outlast the time-out.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, w.timeout+lastAnswer, errors.New("timed out"))
		defer cancel()
	}
	if w.goal == "accepted" {
		return w.awaitAcceptance(ctx, cmd, c)
	}
	start, said := time.Now(), ""
	still := standstill{start: start}
	for {
		last := w.timeout > 0 && time.Since(start) >= w.timeout
		left, lacking, err := w.poll(ctx, c, last)
		status := client.StatusCode(err)
		refused := status != 0 && status < http.StatusInternalServerError && status != http.StatusTooManyRequests
		if left != nil || err != nil || lacking != "" {
			still.observe(left, time.Now())
		}
		switch {
		case err != nil && (refused || last || ctx.Err() != nil):
			return err
		case last && lacking != "":
			return errors.New("timed out: " + lacking)
		case left != nil && left.Total == 0:
			return kit.Show(cmd, left, func(p *kit.Printer) { p.Line("All %d expected are %s.", left.Expected, w.goal) })
		case last:
			return errors.Join(kit.Show(cmd, left, func(p *kit.Printer) { describeOutstanding(p, left) }),
				fmt.Errorf("timed out: %d of %d expected are not %s", left.Total, left.Expected, w.goal))
		case left != nil && still.certain && !w.keepWaiting:
			return errors.Join(kit.Show(cmd, left, func(p *kit.Printer) { describeOutstanding(p, left) }),
				fmt.Errorf("%d of %d expected are not %s, and cannot go on without you", left.Total, left.Expected, w.goal))
		case left != nil && still.steady && len(left.Notes) > 0 && said != strings.Join(left.Notes, "; "):
			said = strings.Join(left.Notes, "; ")
			kit.Warn(cmd, "Still waiting. %s.", said)
		case err != nil && said != "service":
			said = "service"
			kit.Warn(cmd, "Waiting for the service: %v", err)
		case lacking != "" && said != lacking:
			said = lacking
			kit.Warn(cmd, "Waiting for `muster expected import`: %s.", lacking)
		}
		if !pace.Sleep(cmd.Context(), waitInterval) {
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

// poll returns what is missing, or else says what has yet to be imported. It returns neither if no survey is due.
func (w *waiter) poll(ctx context.Context, c *client.Client, force bool) (*client.Outstanding, string, error) {
	if len(w.racks) == 0 {
		status, err := c.Status(ctx)
		if err != nil {
			return nil, "", err
		}
		if !maps.Equal(status.Phases, w.seen) {
			w.quiet, w.seen = time.Now(), status.Phases
		}
		switch {
		case len(status.Expected) == 0:
		case w.surveyDue(status):
			w.surveyed, w.counts = time.Now(), status.Phases[w.phase()]
		case !force:
			return nil, "", nil
		}
	}
	asked := time.Now()
	left, err := c.Outstanding(ctx, w.phase(), w.racks...)
	w.surveyTook = time.Since(asked)
	switch {
	case err != nil:
		w.surveyed = time.Time{}
		return nil, "", err
	case len(left.EmptyRacks) > 0: // A misspelt rack must not pass for a finished rack.
		return nil, "no entry is in rack " + strconv.Quote(left.EmptyRacks[0]), nil
	case left.Expected == 0:
		return nil, "the expected inventory is empty", nil
	}
	return left, "", nil
}

// surveyDue spares the service a read of the whole site at each poll. The counts are only a guide:
// a machine can outlive its entry, and an entry that gives a DPU's login never becomes a machine of its kind.
func (w *waiter) surveyDue(status *client.Status) bool {
	enough, expected := true, int64(0)
	for kind, n := range status.Expected {
		have := status.Machines[kind]
		enough = enough && have.Created >= n && (w.goal == "created" || have.Ready >= n)
		expected += n
	}
	counts, since := status.Phases[w.phase()], time.Since(w.surveyed)
	// The counts can be enough for hours, as when one BMC of a ready site is dead.
	rested := since > max(time.Second, surveyRest*w.surveyTook)
	var all client.PhaseCounts
	for _, phase := range status.Phases {
		all.Pending += phase.Pending
		all.Blocked += phase.Blocked
	}
	mayStandStill := (all.Blocked > 0 || all.Pending == 0) && time.Since(w.quiet) > time.Second
	return enough && (counts != w.counts || rested) || mayStandStill && rested ||
		counts.Done >= expected && since > surveyInterval
}

func describeOutstanding(p *kit.Printer, left *client.Outstanding) {
	p.Header("BMC MAC,SERIAL,RACK,STATE,REASON,DETAIL")
	for _, e := range left.Items {
		p.Row(e.MAC, kit.SerialOf(e), e.Rack, e.State, kit.ReasonsOf(e.Progress), e.Detail)
	}
	if more := left.Total - int64(len(left.Items)); more > 0 {
		var parts []string
		moving := left.Total
		for _, why := range slices.SortedFunc(maps.Keys(left.Reasons), func(a, b client.Reason) int {
			return cmp.Or(cmp.Compare(left.Reasons[b], left.Reasons[a]), cmp.Compare(a, b))
		}) {
			parts = append(parts, fmt.Sprintf("%d %s", left.Reasons[why], why))
			moving -= left.Reasons[why]
		}
		if left.WithoutMAC > 0 {
			parts = append(parts, fmt.Sprintf("%d without a MAC", left.WithoutMAC))
			moving -= left.WithoutMAC
		}
		if moving > 0 {
			parts = append(parts, fmt.Sprintf("%d on their way", moving))
		}
		p.Line("… and %d more. In all: %s.", more, strings.Join(parts, ", "))
	}
	for _, note := range left.Notes {
		p.Line("%s.", note)
	}
	p.Line("`muster explain MAC` gives the next step for each.")
}

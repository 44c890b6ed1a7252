package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/pace"
	"github.com/muster/muster/internal/site"
	"github.com/muster/muster/pkg/inventory"
)

const (
	waitInterval = 250 * time.Millisecond
	// lastAnswer is how long past the time-out the service may take to say what is missing.
	lastAnswer = 10 * time.Second
)

func newWaitCommand() *cobra.Command {
	var (
		goal    string
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Wait until all expected hardware is created, or ready",
		Long: "Wait until all expected hardware is created, or ready. It also waits for the service to\n" +
			"answer and for a first import. On a time-out it lists what is missing, and exits 1.",
		Example: "  muster wait --for ready --timeout 30m",
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if timeout < 0 {
				return errors.New("--timeout is negative")
			}
			_, err := serverURL(cmd)
			_, caErr := httpClient()
			return errors.Join(err, caErr, oneOf(cmd, "for", "created", "ready"))
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return wait(cmd, goal, timeout) },
	}
	cmd.Flags().StringVar(&goal, "for", "ready", "created or ready")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up after this long (default never)")
	return cmd
}

func wait(cmd *cobra.Command, goal string, timeout time.Duration) error {
	phase := map[string]inventory.Phase{"created": inventory.PhaseCreation, "ready": inventory.PhaseInit}[goal]
	interrupt := cmd.Context()
	if timeout > 0 {
		// A service that accepts the connection and says nothing must not outlast the time-out.
		ctx, cancel := context.WithTimeoutCause(interrupt, timeout+lastAnswer, errors.New("timed out"))
		defer cancel()
		cmd.SetContext(ctx)
	}
	for start, said := time.Now(), ""; ; {
		last := timeout > 0 && time.Since(start) >= timeout
		expected, left, err := outstanding(cmd, phase, last)
		if r, ok := errors.AsType[*refusal](err); ok && r.Status < http.StatusInternalServerError && r.Status != http.StatusTooManyRequests {
			return err
		}
		switch {
		case err != nil && (last || cmd.Context().Err() != nil):
			return err
		case left != nil && expected > 0 && left.Total == 0:
			return show(cmd, left, func(p *printer) { p.line("All %d expected are %s.", expected, goal) })
		case last && expected == 0:
			return errors.New("timed out: the expected inventory is empty")
		case last:
			return errors.Join(show(cmd, left, func(p *printer) { describeOutstanding(p, left) }),
				fmt.Errorf("timed out: %d of %d expected are not %s", left.Total, expected, goal))
		case err != nil && said != "service":
			said = "service"
			warn(cmd, "Waiting for the service: %v", err)
		case err == nil && expected == 0 && said != "import":
			said = "import"
			warn(cmd, "Waiting for `muster expected import`: the expected inventory is empty.")
		}
		if !pace.Sleep(interrupt, waitInterval) {
			return context.Canceled
		}
	}
}

// outstanding asks for the list of what is missing, which is costly, only when the counts
// say that it may be empty, or when it must.
func outstanding(cmd *cobra.Command, phase inventory.Phase, must bool) (expected int64, _ *site.Outstanding, _ error) {
	status, err := get[site.Status](cmd, "/status", nil)
	if err != nil {
		return 0, nil, err
	}
	enough := true
	for kind, n := range status.Expected {
		have := status.Machines[kind]
		expected += n
		enough = enough && have.Created >= n && (phase == inventory.PhaseCreation || have.Ready >= n)
	}
	if !enough && !must {
		return expected, nil, nil
	}
	left, err := get[*site.Outstanding](cmd, "/outstanding", url.Values{"phase": {string(phase)}})
	return expected, left, err
}

func describeOutstanding(p *printer, left *site.Outstanding) {
	p.header("BMC MAC,SERIAL,STATE,REASON,DETAIL")
	for _, e := range left.Items {
		p.row(e.MAC, cmp.Or(e.ExpectedSerial, string(e.Serial)), e.State, e.Reason, e.Detail)
	}
	if more := left.Total - int64(len(left.Items)); more > 0 {
		p.line("… and %d more.", more)
	}
}

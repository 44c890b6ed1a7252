package statuscmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// awaitAcceptance waits until all are accepted. It fails once any machine cannot be, without the operator.
func (w *waiter) awaitAcceptance(ctx context.Context, cmd *cobra.Command, c *client.Client) error {
	// Verdicts come in bursts and a rejection should end the wait soon, so this rests less than other waits.
	const rest = surveyRest / 2
	start, said := time.Now(), ""
	still := standstill{start: start}
	for {
		asked, last := time.Now(), w.timeout > 0 && time.Since(start) >= w.timeout
		site, err := w.pollAcceptance(ctx, c, &still)
		status := client.StatusCode(err)
		// An unknown rack may be yet to be imported.
		refused := status != 0 && status < http.StatusInternalServerError &&
			status != http.StatusTooManyRequests && status != http.StatusNotFound
		var waitingFor string
		switch {
		case err != nil && (refused || ctx.Err() != nil):
			return err
		case err != nil && last:
			return fmt.Errorf("timed out: %w", err)
		case status == http.StatusNotFound:
			waitingFor = "`muster expected import`: " + err.Error()
		case err != nil:
			waitingFor = "the service: " + err.Error()
		case site.AllAccepted:
			return kit.Show(cmd, site, func(p *kit.Printer) { p.Line("All %d machines are accepted.", site.Total()) })
		case site.Total() == 0 && last:
			return errors.New("timed out: the expected inventory is empty")
		case site.Total() == 0:
			waitingFor = "`muster expected import`: the expected inventory is empty"
		case last:
			return errors.Join(showUnaccepted(cmd, site),
				fmt.Errorf("timed out: %d of %d are not accepted", len(site.Items), site.Total()))
		case !w.keepWaiting && (still.certain || slices.ContainsFunc(site.Items, isFinal)):
			return errors.Join(showUnaccepted(cmd, site), cannotSucceed(site))
		case site.Counts[inventory.VerdictPending] == 0 && time.Since(start) > steadyAfter:
			waitingFor = describeUnaccepted(site.Items[0])
		}
		if waitingFor != "" && waitingFor != said {
			said = waitingFor
			kit.Warn(cmd, "Waiting for %s", waitingFor)
		}
		pause := max(waitInterval, min(rest*time.Since(asked), surveyInterval))
		if w.timeout > 0 {
			pause = min(pause, w.timeout-time.Since(start))
		}
		if !pace.Sleep(cmd.Context(), pause) {
			return context.Canceled
		}
	}
}

// pollAcceptance also follows what is no machine yet, which may have come to a standstill as in any other wait.
func (w *waiter) pollAcceptance(ctx context.Context, c *client.Client, still *standstill) (*client.Acceptance, error) {
	site, err := c.Acceptance(ctx, client.AcceptanceFilter{Racks: w.racks, OmitAccepted: true})
	var left *client.Outstanding
	if err == nil && slices.ContainsFunc(site.Items, isUncreated) {
		left, err = c.Outstanding(ctx, inventory.PhaseCreation, w.racks...)
	}
	still.observe(left, time.Now())
	return site, err
}

func isFinal(a client.Assessment) bool     { return a.Final }
func isUncreated(a client.Assessment) bool { return a.MachineID == uuid.Nil }

func cannotSucceed(site *client.Acceptance) error {
	first := slices.IndexFunc(site.Items, isFinal)
	if first < 0 {
		first = slices.IndexFunc(site.Items, isUncreated)
	}
	return fmt.Errorf("not all can be accepted without you: %s", describeUnaccepted(site.Items[first]))
}

func describeUnaccepted(a client.Assessment) string {
	name := cmp.Or(a.Name, a.Serial, a.BMCMAC.String())
	return fmt.Sprintf("%s %s, which is %s: %s", a.Kind, name, a.Verdict, a.Why())
}

// showUnaccepted lists first those that need the operator.
func showUnaccepted(cmd *cobra.Command, site *client.Acceptance) error {
	const shown = 20
	rank := func(a client.Assessment) int { return slices.Index(inventory.Verdicts(), a.Verdict) }
	slices.SortStableFunc(site.Items, func(a, b client.Assessment) int { return rank(a) - rank(b) })
	return kit.Show(cmd, site, func(p *kit.Printer) {
		p.Header("BMC MAC,SERIAL,RACK,VERDICT,WHY")
		for _, a := range site.Items[:min(len(site.Items), shown)] {
			p.Row(a.BMCMAC, a.Serial, a.Rack, a.Verdict, a.Why())
		}
		if more := len(site.Items) - shown; more > 0 {
			p.Line("… and %d more.", more)
		}
		p.Line("In all: %s. `muster accept` gives the punch list.", kit.CountVerdicts(site.Counts))
	})
}

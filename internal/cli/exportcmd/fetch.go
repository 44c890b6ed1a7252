package exportcmd

import (
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/client"
)

// fetch reads the machines once their verdicts are in. The command waits itself, so that it can say so.
func (r *exportRun) fetch(cmd *cobra.Command, c *client.Client) (*client.Handoff, error) {
	r.filter.NoWait = true
	h, err := r.awaitVerdicts(cmd, c)
	if err != nil || r.prepare == nil && !r.secrets {
		return h, err
	}
	if r.prepare != nil {
		if err := r.prepare(cmd, c); err != nil {
			return nil, err
		}
	}
	// A probe may have a machine judged again. The service waits that out, unless waiting has failed already.
	r.filter.NoWait = h.Pending > 0 || r.patience == 0
	if r.secrets {
		return c.ExportWithLogins(cmd.Context(), r.filter)
	}
	return c.Export(cmd.Context(), r.filter)
}

// awaitVerdicts returns once no verdict is pending, or their number has not fallen for the length of --wait.
func (r *exportRun) awaitVerdicts(cmd *cobra.Command, c *client.Client) (*client.Handoff, error) {
	const firstPause, longestPause = 100 * time.Millisecond, 5 * time.Second
	fewest, progressed := math.MaxInt, time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		h, err := c.Export(cmd.Context(), r.filter)
		if err != nil || h.Pending == 0 || r.patience == 0 {
			return h, err
		}
		if pause == firstPause {
			kit.Warn(cmd, "Waiting for machines whose inspection is pending: %d. With --wait 0 they are left out.",
				h.Pending)
		}
		if h.Pending < fewest {
			fewest, progressed = h.Pending, time.Now()
		}
		left := r.patience - time.Since(progressed)
		if left <= 0 {
			kit.Warn(cmd, "No verdict has come for %s, so the export goes on without those machines.", r.patience)
			return h, nil
		}
		if !pace.Sleep(cmd.Context(), min(pause, left)) {
			return nil, cmd.Context().Err()
		}
	}
}

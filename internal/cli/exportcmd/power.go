package exportcmd

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/operator/export"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// powerRecheck reads power states again. Metal3 switches a host to whatever the export says,
// and anyone may have switched the host since its stored report.
type powerRecheck struct {
	filter  *client.ExportFilter
	format  *export.Metal3
	which   string
	timeout time.Duration
}

func (r *powerRecheck) probe(cmd *cobra.Command, c *client.Client) error {
	if err := kit.OneOf(cmd, "recheck-power", "not-on", "all", "none"); err != nil {
		return kit.Usagef("%w", err)
	}
	if r.which == "none" {
		return nil
	}
	h, err := r.hosts(cmd.Context(), c)
	if err != nil {
		return err
	}
	// failures holds the hosts to probe, and how many of their probes had failed before.
	failures := map[inventory.MAC]int{}
	for _, a := range h.Items {
		if a.State == client.AssetReady && a.BMCIP.IsValid() && (a.Power != inventory.PowerOn || r.which == "all") {
			failures[a.BMCMAC] = a.ProbeFailures
		}
	}
	if len(failures) == 0 {
		return nil
	}
	asked, err := c.RefreshForExport(cmd.Context(), slices.Collect(maps.Keys(failures)))
	if client.StatusCode(err) == http.StatusForbidden {
		kit.Warn(cmd, "Only an admin may ask for the probes that confirm power states, so every host is paused.")
		return nil
	}
	if err != nil {
		return err
	}
	r.format.ProbedSince = asked.At
	kit.Warn(cmd, "Probing hosts for their power state: %d.", len(failures))
	return r.await(cmd.Context(), c, failures)
}

// hosts reads the hosts whatever their verdicts, which a probe may change.
func (r *powerRecheck) hosts(ctx context.Context, c *client.Client) (*client.Handoff, error) {
	filter := *r.filter
	filter.NotAccepted = true
	return c.Export(ctx, filter)
}

// await returns once each probe has succeeded or failed, or none has for the length of the time-out.
func (r *powerRecheck) await(ctx context.Context, c *client.Client, failures map[inventory.MAC]int) error {
	const longestPause = 10 * time.Second
	asked, waiting, progressed := r.format.ProbedSince, len(failures), time.Now()
	pause := 100 * time.Millisecond
	for waiting > 0 && time.Since(progressed) < r.timeout {
		if !pace.Sleep(ctx, min(pause, r.timeout)) {
			return ctx.Err()
		}
		pause = min(2*pause, longestPause)
		h, err := r.hosts(ctx, c)
		if err != nil {
			return err
		}
		left := 0
		for _, a := range h.Items {
			if before, ok := failures[a.BMCMAC]; ok && a.ExploredAt.Before(asked) && a.ProbeFailures <= before {
				left++
			}
		}
		if left < waiting {
			waiting, progressed = left, time.Now()
		}
	}
	return nil
}

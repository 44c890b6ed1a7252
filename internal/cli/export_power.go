package cli

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/operator/export"
	"github.com/muster/muster/internal/operator/site"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// exportRecheck reads power states again. Metal3 switches a host to whatever the export says,
// and anyone may have switched the host since its stored report.
type exportRecheck struct {
	run     *exportRun
	format  *export.Metal3
	which   string
	timeout time.Duration
}

func (r *exportRecheck) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.which, "recheck-power", "all",
		"`WHICH` hosts to probe first: all, not-on or none; the others are paused")
	cmd.Flags().DurationVar(&r.timeout, "timeout", 2*time.Minute, "how long to wait for the next of those probes")
}

func (r *exportRecheck) probe(cmd *cobra.Command) error {
	if err := oneOf(cmd, "recheck-power", "not-on", "all", "none"); err != nil {
		return usageError{err}
	}
	if r.which == "none" {
		return nil
	}
	h, err := r.run.fetch(cmd, false)
	if err != nil {
		return err
	}
	failures := map[inventory.MAC]int{}
	for _, a := range h.Items {
		if a.State == export.Ready && a.BMCIP.IsValid() && (a.Power != inventory.PowerOn || r.which == "all") {
			failures[a.BMCMAC] = a.ProbeFailures
		}
	}
	if len(failures) == 0 {
		return nil
	}
	body, err := json.Marshal(site.ExportRefresh{MACs: slices.Collect(maps.Keys(failures))})
	if err != nil {
		return err
	}
	asked, err := send[site.ExportRefreshed](cmd, call{method: http.MethodPost, path: "/export/refresh", body: body})
	if refused, ok := errors.AsType[*refusal](err); ok && refused.Status == http.StatusForbidden {
		warn(cmd, "Only an admin may ask for the probes that confirm power states, so every host is paused.")
		return nil
	}
	if err != nil {
		return err
	}
	r.format.ProbedSince = asked.At
	warn(cmd, "Probing hosts for their power state: %d.", len(failures))
	return r.await(cmd, asked.At, failures)
}

// await returns once each probe has succeeded or failed, or none has for the length of the time-out.
func (r *exportRecheck) await(cmd *cobra.Command, asked time.Time, failures map[inventory.MAC]int) error {
	const longestPause = 10 * time.Second
	waiting, progressed := len(failures), time.Now()
	for pause := 100 * time.Millisecond; waiting > 0 && time.Since(progressed) < r.timeout; pause = min(2*pause, longestPause) {
		if !pace.Sleep(cmd.Context(), min(pause, r.timeout)) {
			return cmd.Context().Err()
		}
		h, err := r.run.fetch(cmd, false)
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

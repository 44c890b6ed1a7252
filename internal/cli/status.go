package cli

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/pace"
	"github.com/muster/muster/internal/site"
	"github.com/muster/muster/pkg/inventory"
)

const (
	watchInterval = 2 * time.Second
	clearScreen   = "\x1b[H\x1b[2J"
)

var allKinds = []inventory.Kind{inventory.KindHost, inventory.KindDPU, inventory.KindSwitch, inventory.KindPowerShelf}

func newStatusCommand() *cobra.Command {
	var watch bool
	cmd := &cobra.Command{
		Use: "status", Short: "Show progress per phase, and what is held back", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for first := true; ; first = false {
				status, err := get[site.Status](cmd, "/status", nil)
				switch {
				case err == nil:
					if watch && !wantsJSON(cmd) && isTerminal(cmd.OutOrStdout()) {
						_, _ = fmt.Fprint(cmd.OutOrStdout(), clearScreen)
					}
					if err := show(cmd, status, func(p *printer) { describeStatus(p, &status) }); err != nil {
						return err
					}
				case first:
					return err
				case cmd.Context().Err() == nil:
					warn(cmd, "%v", err) // a watch outlasts a restart of the service
				}
				if !watch || !pace.Sleep(cmd.Context(), watchInterval) {
					return nil
				}
			}
		},
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "show it again every two seconds")
	return cmd
}

func describeStatus(p *printer, s *site.Status) {
	p.header("PHASE,DONE,PENDING,BLOCKED,SKIPPED")
	for _, phase := range inventory.Phases() {
		c := s.Phases[phase]
		p.row(phase, c.Done, c.Pending, c.Blocked, c.Skipped)
	}
	p.line("")
	p.header("KIND,EXPECTED,CREATED,READY")
	for _, kind := range allKinds {
		expected := any(s.Expected[kind])
		if kind == inventory.KindDPU {
			expected = "" // DPUs have no entries
		}
		if c := s.Machines[kind]; kind == inventory.KindHost || s.Expected[kind]+c.Created > 0 {
			p.row(kind, expected, c.Created, c.Ready)
		}
	}
	if len(s.Segments)+len(s.Pools) > 0 {
		p.line("")
		p.header("SEGMENT OR POOL,USED,SIZE")
		for _, u := range slices.Concat(s.Segments, s.Pools) {
			p.row(u.Name, u.Used, u.Size)
		}
	}
	if len(s.Reasons)+len(s.Alerts) > 0 {
		p.line("")
		p.header("REASON,BMCS,STATE")
		reasons := slices.Concat(s.Reasons, s.Alerts)
		for _, r := range reasons {
			p.row(r.Reason, r.Count, cmp.Or(string(r.State), "alert"))
		}
		p.line("")
		for i, r := range reasons {
			if slices.IndexFunc(reasons, func(first site.ReasonCount) bool { return first.Reason == r.Reason }) == i {
				p.prose(string(r.Reason), r.Action)
			}
		}
	}
	for _, note := range s.Notes {
		p.line("")
		p.line("Note: %s.", note)
	}
}

package labcmd

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/lab/bench/dhcpload"
	"github.com/muster/muster/internal/util/column"
)

func newBenchDHCPCommand() *cobra.Command {
	var opts dhcpload.Options
	var servers, settings []string
	cmd := &cobra.Command{
		Use:   "dhcp",
		Short: "Measure the DHCP role under perfdhcp, beside Kea",
		Long: "Find the most new clients a second that each server serves with under 1% drops, and what it\n" +
			"serves when offered three times that. Each trial has a fresh server and an empty lease store, in\n" +
			"network namespaces that lead nowhere. It takes some minutes; run nothing else meanwhile.\n" +
			"Kea offers an address without checking that it is unused, so Muster runs with that check and without.\n" +
			"It needs Linux, root, and Debian's iproute2, kea-admin and kea-dhcp4-server.",
		Example: "  muster bench dhcp\n  muster bench dhcp --servers muster --duration 10s --set dhcp.shards=2",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) (err error) {
			opts.Servers = column.Of(servers, func(name string) dhcpload.Server { return dhcpload.Server(name) })
			parsed, err := parseSettings(settings)
			if err != nil {
				return err
			}
			opts.Environ, err = parsed.Environ()
			if err != nil {
				return fmt.Errorf("--set: %w", err)
			}
			return opts.Validate()
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts.Progress = func(server dhcpload.Server, t dhcpload.Trial) {
				kit.Warn(cmd, "%s: asked for %d a second, offered %.0f, served %.0f; %.1f%% dropped.",
					server, t.Rate, t.OfferedPerSecond, t.ServedPerSecond, 100*t.DropShare)
			}
			report, err := dhcpload.Run(cmd.Context(), opts)
			if err != nil {
				return err
			}
			return kit.Show(cmd, report, func(p *kit.Printer) { describeBenchDHCP(p, report) })
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&servers, "servers", column.Strings(dhcpload.Servers()), "the servers to measure")
	flags.DurationVar(&opts.Duration, "duration", 5*time.Second, "how long each trial offers new clients")
	flags.IntVar(&opts.MaxRate, "max-rate", 100_000, "the highest rate at which to look for the peak")
	flags.StringArrayVar(&settings, "set", nil, "a tuning setting of the service, as `KEY=VALUE`")
	return cmd
}

func describeBenchDHCP(p *kit.Printer, report *dhcpload.Report) {
	p.Header("SERVER,RATE,OFFERED,SERVED,DROPPED,ACKNOWLEDGED,STORED,LOST BY PERFDHCP")
	for _, r := range report.Servers {
		trials := r.Trials
		if r.Overload != nil {
			trials = append(slices.Clone(trials), *r.Overload)
		}
		for _, t := range trials {
			p.Row(r.Server, t.Rate, int(t.OfferedPerSecond), int(t.ServedPerSecond),
				fmt.Sprintf("%.1f%%", 100*t.DropShare), t.Acknowledged, t.Stored, t.GeneratorDrops)
		}
	}
	p.Line("")
	peaks := map[dhcpload.Server]float64{}
	for _, r := range report.Servers {
		peaks[r.Server] = r.PeakPerSecond
	}
	times := func(r dhcpload.Result, kea dhcpload.Server) string {
		if peaks[kea] == 0 {
			return ""
		}
		return fmt.Sprintf("%.2f", r.PeakPerSecond/peaks[kea])
	}
	p.Header("SERVER,PEAK PER SECOND,× KEA ON POSTGRESQL,× MEMFILE,OVERLOAD: OFFERED,SERVED,OF PEAK")
	for _, r := range report.Servers {
		if r.Overload == nil {
			p.Row(r.Server, "none", "", "", "", "", "")
			continue
		}
		peak := fmt.Sprintf("%.0f", r.PeakPerSecond)
		if r.PeakIsLowerBound {
			peak = "at least " + peak
		}
		p.Row(r.Server, peak, times(r, dhcpload.KeaPostgres), times(r, dhcpload.KeaMemfile),
			int(r.Overload.OfferedPerSecond), int(r.Overload.ServedPerSecond),
			fmt.Sprintf("%.0f%%", 100*r.OverloadShare))
	}
}

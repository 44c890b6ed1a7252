package labcmd

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/bench"
	"github.com/muster/muster/internal/lab/cycle"
	"github.com/muster/muster/internal/lab/sim"
)

func newBenchCommand() *cobra.Command {
	opts := bench.Options{Fleet: sim.Options{DPUs: 2, Seed: 1}}
	var (
		settings       []string
		csv, svg       string
		late           bool
		engine, preset string
	)
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure ingestion against the simulator",
		Long: "Run the service, as processes of its own, against a simulated site of each size, on a fresh\n" +
			"database. Each result is checked against the simulator and /metrics before it is reported.\n" +
			"Each run ingests the site twice: without inspection, to count rows and compare creation, and then with it.\n" +
			"Run nothing else meanwhile.",
		Example: "  muster bench --hosts 1000,4500 --repeats 3 --svg curves.svg\n" +
			"  muster bench --hosts 1000 --latency 250ms --set site_explorer.concurrent_explorations=100\n" +
			"  muster bench --hosts 4500 --separate-nats --rest 2m --late\n" +
			"  muster bench --hosts 4500 --latency 250ms --hanging 0.05 --slow 1\n" +
			"  muster bench --hosts 1000 --engine cycle --preset scale --limit 10m\n" +
			"  muster bench --factory-passwords --old-firmware 0.2 --changes --set firmware_global.max_uploads=64",
		Args: cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if !cmd.Flags().Changed("hosts") && opts.Fleet.HasRacks() {
				opts.Hosts = []int{0}
			}
			if !late && !cmd.Flags().Changed("late-hosts") {
				opts.Late = 0
			}
			opts.Cycle, err = cycleKnobs(bench.Engine(engine), cycle.Preset(preset), cmd.Flags().Changed("preset"))
			if err != nil {
				return err
			}
			parsed, err := parseSettings(settings)
			if err != nil {
				return err
			}
			opts, err = opts.With(parsed)
			if err != nil {
				return fmt.Errorf("--set: %w", err)
			}
			return opts.Validate()
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts.Progress = func(format string, args ...any) { kit.Warn(cmd, format, args...) }
			report, err := bench.Run(cmd.Context(), opts)
			if err != nil {
				return err
			}
			err = kit.Show(cmd, report, func(p *kit.Printer) { describeBench(p, report) })
			return errors.Join(err, writeIfNamed(csv, report.CSV, 0o644), writeIfNamed(svg, report.SVG, 0o644))
		},
	}
	flags, fleet := cmd.Flags(), pflag.NewFlagSet("fleet", pflag.ContinueOnError)
	flags.IntSliceVar(&opts.Hosts, "hosts", []int{1000}, "the sizes to run")
	opts.Fleet.BindFlags(fleet)
	flags.AddFlagSet(fleet) // This skips the fleet's own --hosts, since that name is taken.
	flags.StringVar(&engine, "engine", string(bench.EngineEvent),
		"event, which is the service, or cycle, a model of a controller that works in cycles")
	flags.StringVar(&preset, "preset", string(cycle.PresetScale),
		"the cycle engine's knobs: may, scale, tuned or unlimited")
	flags.BoolVar(&opts.Changes, "changes", false, changesUsage)
	flags.BoolVar(&opts.NoInspection, "no-inspection", false,
		"ingest only once, without the inspector role, and measure no verdicts")
	flags.Float64Var(&opts.Hanging, "hanging", 0, "share of BMCs that take connections and never answer, 0 to 1")
	flags.IntVar(&opts.Slow, "slow", 0, "hosts whose BMC needs --slow-latency for each reply")
	flags.DurationVar(&opts.SlowLatency, "slow-latency", 20*time.Second, "added delay of each request to a slow BMC")
	flags.DurationVar(&opts.Rest, "rest", 0, "how long to measure the finished site's CPU time, scraping it every 15 s")
	flags.BoolVar(&late, "late", false, "add hosts to the finished site, one at a time")
	flags.IntVar(&opts.Late, "late-hosts", 200, "how many hosts --late adds; giving it implies --late")
	flags.DurationVar(&opts.Limit, "limit", 0, "end an ingestion after this much real time, and report how far it got")
	flags.IntVar(&opts.Repeats, "repeats", 1, "runs of each size; the median is reported")
	flags.IntVar(&opts.Replicas, "replicas", 1, "service processes; the first serves DHCP")
	flags.StringVar(&opts.Database, "database", "", "a PostgreSQL `URL`, beside which each run makes and drops a database")
	flags.StringVar(&opts.NATS, "nats", "", "a NATS `URL` that has no Muster stream")
	flags.BoolVar(&opts.SeparateNATS, "separate-nats", false,
		"run a private NATS in a process of its own, not inside the service")
	flags.StringArrayVar(&settings, "set", nil,
		"a tuning setting of the service, or a knob of the cycle engine, as `KEY=VALUE`")
	flags.StringVar(&csv, "csv", "", "write the curves to `FILE`")
	flags.StringVar(&svg, "svg", "", "draw the curves in `FILE`")
	cmd.AddCommand(newBenchDHCPCommand(), &cobra.Command{
		Use: bench.FloorCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return bench.Floor(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}, &cobra.Command{
		Use: bench.NATSCommand + " DIR", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return bench.ServeNATS(args[0], cmd.InOrStdin(), cmd.OutOrStdout())
		},
	})
	return cmd
}

// cycleKnobs returns nil for the event engine.
func cycleKnobs(engine bench.Engine, preset cycle.Preset, presetGiven bool) (*cycle.Knobs, error) {
	switch {
	case engine == bench.EngineEvent && presetGiven:
		return nil, errors.New("--preset needs --engine cycle")
	case engine == bench.EngineEvent:
		return nil, nil
	case engine != bench.EngineCycle:
		return nil, fmt.Errorf("--engine is %q: want event or cycle", engine)
	}
	knobs, err := preset.Knobs()
	if err != nil {
		return nil, fmt.Errorf("--preset: %w", err)
	}
	return &knobs, nil
}

func parseSettings(pairs []string) (bench.Settings, error) {
	settings := bench.Settings{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		if value == "" {
			return nil, fmt.Errorf("--set %s: want KEY=VALUE", pair)
		}
		settings[config.OwnKey(key)] = value
	}
	return settings, nil
}

func writeIfNamed(path string, content func() []byte, mode os.FileMode) error {
	if path == "" {
		return nil
	}
	return os.WriteFile(path, content(), mode)
}

package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/bench"
	"github.com/muster/muster/internal/sim"
)

func newBenchCommand() *cobra.Command {
	opts := bench.Options{Fleet: sim.Options{Seed: 1, Proxy: runtime.GOOS != "linux"}}
	var (
		settings []string
		csv, svg string
	)
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure ingestion against the simulator",
		Long: "Run the service, as processes of its own, against a simulated site of each size, on a fresh\n" +
			"database. Each result is checked against the simulator before it is reported. Run nothing else meanwhile.",
		Example: "  muster bench --hosts 1000,4500 --repeats 3 --svg curves.svg\n" +
			"  muster bench --hosts 1000 --latency 250ms --set site_explorer.concurrent_explorations=100",
		Args: cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if !cmd.Flags().Changed("hosts") && opts.Fleet.Racks > 0 {
				opts.Hosts = []int{0}
			}
			if opts.Environ, err = settingsAsVariables(settings); err != nil {
				return err
			}
			return checkBench(opts)
		},
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if opts.Binary, err = os.Executable(); err != nil {
				return err
			}
			opts.Progress = func(format string, args ...any) { warn(cmd, format, args...) }
			report, err := bench.Run(cmd.Context(), opts)
			if err != nil {
				return err
			}
			return errors.Join(show(cmd, report, func(p *printer) { describeBench(p, report) }), writeIfNamed(csv, report.CSV), writeIfNamed(svg, report.SVG))
		},
	}
	flags := cmd.Flags()
	flags.IntSliceVar(&opts.Hosts, "hosts", []int{1000}, "the sizes to run")
	flags.IntVar(&opts.Fleet.DPUs, "dpus", 2, "DPUs in each host, 0 to 2")
	flags.IntVar(&opts.Fleet.Racks, "racks", 0, "GB200 NVL72 racks, in addition")
	flags.DurationVar(&opts.Fleet.Latency, "latency", 0, "delay of each Redfish request")
	flags.IntVar(&opts.Fleet.Outstanding, "outstanding", 0, "DHCP exchanges in flight: 0 is 256, negative is no limit")
	flags.IntVar(&opts.Repeats, "repeats", 1, "runs of each size; the median is reported")
	flags.IntVar(&opts.Replicas, "replicas", 1, "service processes; the first serves DHCP")
	flags.StringVar(&opts.Database, "database", "", "a PostgreSQL `URL`, beside which each run makes and drops a database")
	flags.StringVar(&opts.NATS, "nats", "", "a NATS `URL` that has no Muster stream")
	flags.StringArrayVar(&settings, "set", nil, "a tuning setting of the service, as `KEY=VALUE`")
	flags.StringVar(&csv, "csv", "", "write the curves to `FILE`")
	flags.StringVar(&svg, "svg", "", "draw the curves in `FILE`")
	cmd.AddCommand(&cobra.Command{
		Use: bench.FloorCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return bench.Floor(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	})
	return cmd
}

func checkBench(opts bench.Options) error {
	if opts.Repeats < 1 || opts.Replicas < 1 {
		return errors.New("--repeats and --replicas are at least 1")
	}
	for _, opts.Fleet.Hosts = range opts.Hosts {
		if opts.Fleet.Hosts == 0 && opts.Fleet.Racks == 0 {
			return errors.New("there is nothing to ingest: give --hosts or --racks")
		}
		if err := opts.Fleet.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// tuningKeys leaves out whatever could point the service at anything but the simulator.
var tuningKeys = []string{
	"database.max_connections", "dhcp.shards", "pipeline.batch_size", "site_explorer.concurrent_explorations", "site_explorer.explorations_per_run",
	"site_explorer.machines_created_per_run", "site_explorer.run_interval", "state_controller.max_concurrency",
}

func settingsAsVariables(settings []string) (environ []string, _ error) {
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		if !slices.Contains(tuningKeys, key) || value == "" {
			return nil, fmt.Errorf("--set %s: want KEY=VALUE, with one of %s", setting, strings.Join(tuningKeys, ", "))
		}
		environ = append(environ, "MUSTER_"+strings.ToUpper(strings.ReplaceAll(key, ".", "_"))+"="+value)
	}
	return environ, nil
}

func writeIfNamed(path string, content func() []byte) error {
	if path == "" {
		return nil
	}
	return os.WriteFile(path, content(), 0o644)
}

func describeBench(p *printer, report *bench.Report) {
	for _, r := range report.Runs {
		p.line("%d hosts, %d BMCs", r.Hosts, r.Endpoints)
		describeTimings(p, r.Phases)
		p.line("")
		p.header("PROCESS,CPU,PEAK MEMORY")
		for _, u := range r.Processes {
			memory := ""
			if u.PeakRSSBytes > 0 {
				memory = fmt.Sprintf("%d MiB", u.PeakRSSBytes>>20)
			}
			p.row(u.Name, fmt.Sprintf("%.1f s", u.CPUSeconds), memory)
		}
		p.line("")
	}
	p.header("HOSTS,CREATED,READY,FLOOR,× FLOOR,PER BMC,ROWS PER BMC,REQUESTS PER BMC")
	for _, r := range report.Runs {
		n := float64(r.Endpoints)
		p.row(r.Hosts, fmt.Sprintf("%.1f s", r.CreatedSeconds), fmt.Sprintf("%.1f s", r.ReadySeconds), fmt.Sprintf("%.1f s", r.FloorSeconds),
			fmt.Sprintf("%.2f", r.CreatedSeconds/r.FloorSeconds), fmt.Sprintf("%.2f ms", 1000*r.CreatedSeconds/n),
			fmt.Sprintf("%.0f", float64(r.DBRows)/n), fmt.Sprintf("%.1f", float64(r.RedfishRequests)/n))
	}
	if report.Exponent != nil {
		p.line("")
		p.line("Created time grows as BMCs^%.2f.", *report.Exponent)
	}
}

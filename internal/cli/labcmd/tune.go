package labcmd

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/lab/bench"
	"github.com/muster/muster/internal/lab/tune"
	"github.com/muster/muster/internal/util/text"
)

func newTuneCommand() *cobra.Command {
	var dir string
	var printPlan, reportOnly bool
	cmd := &cobra.Command{
		Use:   "tune [PLAN]",
		Short: "Measure what each knob buys, against the simulator",
		Long: "Run the campaign of a plan file, or the standard one: one knob at a time against one baseline, each\n" +
			"run on a fresh database, stream and fleet. Write the data, a report and a recommended profile.\n" +
			"It takes an hour or more; run nothing else meanwhile. The same command resumes it.",
		Example: "  muster tune --hosts 300 --latency 200ms --dir our-site\n" +
			"  muster tune --print-plan\n" +
			"  muster tune plan.toml --report-only",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if printPlan {
				if len(args) > 0 {
					return kit.Usagef("--print-plan prints the standard plan, and takes no other")
				}
				_, err := cmd.OutOrStdout().Write(tune.StandardPlan)
				return err
			}
			campaign, err := loadCampaign(cmd, args)
			if err != nil {
				return err
			}
			opts := tune.Options{Dir: dir, Version: cmd.Root().Version}
			opts.Progress = func(format string, args ...any) { kit.Warn(cmd, format, args...) }
			if !reportOnly {
				opts.Measure = bench.Measure
				kit.Warn(cmd, "Each run goes into %s as it ends.", dir)
			}
			report, err := campaign.Run(cmd.Context(), opts)
			if report == nil {
				return err
			}
			return errors.Join(err, kit.Show(cmd, report, func(p *kit.Printer) { describeCampaign(p, report, dir) }))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&dir, "dir", "muster-tune", "the `FOLDER` for the data, the report and the profile")
	flags.Int("hosts", 0, "the fleet's size, in place of the plan's; the winners are confirmed at this size too")
	flags.Duration("latency", 0, "delay of each Redfish request, in place of the plan's")
	flags.BoolVar(&printPlan, "print-plan", false, "print the standard plan, to start one of your own")
	flags.BoolVar(&reportOnly, "report-only", false, "run nothing, and write the report from the data that there is")
	return cmd
}

func loadCampaign(cmd *cobra.Command, args []string) (_ *tune.Campaign, err error) {
	name, content := "the standard plan", tune.StandardPlan
	if len(args) > 0 {
		name = args[0]
		content, err = os.ReadFile(name)
		if err != nil {
			return nil, err
		}
	}
	plan, err := tune.ParsePlan(name, content)
	if err != nil {
		return nil, err
	}
	flags := cmd.Flags()
	if hosts, _ := flags.GetInt("hosts"); flags.Changed("hosts") {
		if hosts < 1 {
			return nil, kit.Usagef("--hosts is at least 1")
		}
		plan.Fleet.Hosts = hosts
		if len(plan.Confirm.Hosts) > 0 {
			plan.Confirm.Hosts = []int{hosts}
		}
	}
	if latency, _ := flags.GetDuration("latency"); flags.Changed("latency") {
		if latency < 0 {
			return nil, kit.Usagef("--latency cannot be negative")
		}
		plan.Fleet.Latency.Duration = latency
	}
	campaign, err := tune.New(plan)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return campaign, nil
}

func describeCampaign(p *kit.Printer, r *tune.Report, dir string) {
	p.Header("KNOB,VALUE,RUNS,CREATED,READY,× BASELINE,EFFECT,")
	for _, knob := range r.Knobs {
		for _, v := range knob.Values {
			var note string
			if v.Value == knob.Recommended {
				note = "recommended"
			}
			p.Row(knob.Key, knob.Label(v.Value), v.Count(), v.Time(tune.GoalCreated), v.Time(tune.GoalReady),
				v.Against(r.Baseline), v.Effect, note)
		}
	}
	p.Line("")
	if len(r.Confirmations) > 0 {
		p.Header("HOSTS,CONFIGURATION,RUNS,CREATED,READY,BEHIND THE BEST")
		for _, c := range r.Confirmations {
			p.Row(c.Hosts, c.Name(), c.Count(), c.Time(tune.GoalCreated), c.Time(tune.GoalReady), c.Lag())
		}
		p.Line("")
	}
	if r.RunsOwed > 0 {
		p.Line("The campaign lacks %s. The same command goes on with it.", text.Count(r.RunsOwed, "run"))
	}
	p.Line("The report is %s, and the profile %s.",
		filepath.Join(dir, tune.ReportFile), filepath.Join(dir, tune.ProfileFile))
}

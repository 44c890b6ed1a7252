// Package labcmd holds the commands that work on a simulated site: demo, sim, bench and tune.
package labcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func Commands() []*cobra.Command {
	return []*cobra.Command{newDemoCommand(), newSimCommand(), newBenchCommand(), newTuneCommand()}
}

const changesUsage = "turn on every change to hardware: " +
	"passwords, clocks, firmware, DPU modes, BIOS, boot order and power"

func newDemoCommand() *cobra.Command {
	opts := demo.Options{Fleet: sim.Options{Hosts: 1000, DPUs: 2, Seed: 1}}
	var exit bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Ingest a simulated site, and check the result",
		Long: "Run the service, its embedded servers and a simulated site in one process, on loopback.\n" +
			"Once all is ready and has a verdict, it checks both against the simulator and prints the times.\n" +
			"Unless told to --exit, it then goes on serving the status page and the API.\n" +
			"With --changes, and no --hosts, --dpus or --racks, the site has one machine of every model, as delivered:\n" +
			"switched off, with factory passwords and settings, old firmware and wrong clocks.\n" +
			"If the hardware cannot go on without --changes, it names the setting that it waits for, and exits 1.\n" +
			"Its data lives in a temporary folder, and goes when it ends.",
		Example: "  muster demo --hosts 100 --exit\n" +
			"  muster demo --racks 12 --faults\n" +
			"  muster demo --changes\n" +
			"  muster demo --racks 10 --factory-passwords --old-firmware 0.2 --wrong-clocks 0.05 --changes",
		Args: cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if opts.Changes && !slices.ContainsFunc([]string{"hosts", "dpus", "racks"}, cmd.Flags().Changed) {
				deliver(&opts.Fleet, cmd.Flags().Changed)
			}
			if !cmd.Flags().Changed("hosts") && opts.Fleet.HasRacks() {
				opts.Fleet.Hosts = 0
			}
			switch {
			case opts.Fleet.Hosts == 0 && !opts.Fleet.HasRacks():
				return errors.New("there is nothing to ingest: give --hosts or --racks")
			case !opts.Changes && opts.Fleet.WrongMode > 0:
				return errors.New("--wrong-mode needs --changes: such hardware cannot be ingested unchanged")
			case opts.Faults && opts.Fleet.FactoryPasswords:
				return errors.New("--faults and --factory-passwords do not go together: no BMC would show its fault")
			case opts.Faults && opts.Changes:
				return errors.New("--faults and --changes do not go together: " +
					"hardware that waits to be changed would hide the faults' own reasons")
			}
			if err := opts.Fleet.Validate(); err != nil || !opts.Faults {
				return err
			}
			return demo.CheckFaults(opts.Fleet)
		},
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			opts.Log, opts.Version = cmd.ErrOrStderr(), cmd.Root().Version
			kit.Warn(cmd, "Starting a private PostgreSQL and NATS.")
			d, err := demo.Start(cmd.Context(), opts)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, d.Close()) }()
			kit.Warn(cmd, "Ingesting %d simulated BMCs. The status page is at %s/", d.BMCs(), d.URL())
			progress := newProgress(cmd.Context(), cmd.ErrOrStderr(), int64(d.BMCs()))
			result, err := d.Ingest(cmd.Context(), progress.update)
			progress.finish()
			if err != nil {
				return err
			}
			if err := kit.Show(cmd, result, func(p *kit.Printer) { describeDemo(p, result) }); err != nil || exit {
				return err
			}
			kit.Warn(cmd, "Still serving: open %s/ or try `muster --server %s status`. Ctrl-C ends it.", d.URL(), d.URL())
			<-cmd.Context().Done()
			return nil
		},
	}
	opts.Fleet.BindFlags(cmd.Flags())
	cmd.Flags().BoolVar(&opts.Changes, "changes", false, changesUsage)
	cmd.Flags().BoolVar(&opts.Faults, "faults", false,
		"plant a wrong password, an uncabled DPU, a mistyped MAC, a serial mismatch, an unlisted device, a silent BMC, "+
			"and defects such as a missing GPU or a leak")
	cmd.Flags().BoolVar(&exit, "exit", false,
		"end once the site is ready and judged; with --faults, once only they are left, each with the right reason")
	return cmd
}

// deliver makes the fleet a mixed one, fresh from the factory, in all that the flags do not say.
func deliver(fleet *sim.Options, given func(flag string) bool) {
	fresh := demo.Delivery()
	for flag, apply := range map[string]func(){
		"mixed":             func() { fleet.Mixed = fresh.Mixed },
		"factory-passwords": func() { fleet.FactoryPasswords = fresh.FactoryPasswords },
		"old-firmware":      func() { fleet.OldFirmware = fresh.OldFirmware },
		"wrong-clocks":      func() { fleet.WrongClocks = fresh.WrongClocks },
		"powered-off":       func() { fleet.PoweredOff = fresh.PoweredOff },
		"flash-time":        func() { fleet.FlashTime = fresh.FlashTime },
		"reset-time":        func() { fleet.ResetTime = fresh.ResetTime },
		"boot-time":         func() { fleet.BootTime = fresh.BootTime },
	} {
		if !given(flag) {
			apply()
		}
	}
}

func describeTimings(p *kit.Printer, phases []client.Timing) {
	seconds := func(s float64) string { return fmt.Sprintf("%.3f s", s) }
	p.Header("PHASE,BMCS,WINDOW,RATE,WAIT P50,WAIT P99,WORK P50,WORK P99")
	for _, t := range phases {
		p.Row(t.Phase, t.Done, seconds(t.WindowSeconds), kit.PerTime(t.PerSecond),
			seconds(t.WaitP50), seconds(t.WaitP99), seconds(t.WorkP50), seconds(t.WorkP99))
	}
}

func describeDemo(p *kit.Printer, r *demo.Result) {
	describeTimings(p, r.Phases)
	p.Line("")
	p.Field("Ingested", fmt.Sprintf("%d machines (%d hosts, %d DPUs)", r.Machines, r.Hosts, r.DPUs))
	if r.Switches+r.PowerShelves > 0 {
		p.Field("Rack equipment", fmt.Sprintf("%d switches, %d power shelves", r.Switches, r.PowerShelves))
	}
	p.Field("Created", fmt.Sprintf("%.1f s after the first DHCP packet", r.CreatedSeconds))
	p.Field("Ready", fmt.Sprintf("%.1f s", r.ReadySeconds))
	p.Field("Verdicts", fmt.Sprintf("%s, after %.1f s", describeVerdicts(r.Verdicts), r.AcceptedSeconds))
	s := r.Simulator
	p.Field("Redfish", fmt.Sprintf("%d requests, %d of them writes", s.Requests, s.Writes))
	if s.Writes > 0 {
		p.Field("Changed", fmt.Sprintf("%d passwords, %d clocks, %d images; %d BMC resets, %d power actions",
			s.PasswordChanges, s.ClockSets, s.Flashes, s.BMCResets, s.PowerActions))
		p.Field("Harm", fmt.Sprintf("%d lockouts, %d second flashes, %d power actions during a flash",
			s.Lockouts, s.RepeatFlashes, s.PowerActionsDuringFlash))
	}
	p.Field("Checked", "every pairing and verdict, and every BMC's state, against the simulator")
	if len(r.Faults) > 0 {
		p.Line("")
		p.Header("PLANTED,BMC,NAMED AS,OTHER BMCS HELD")
		for _, f := range r.Faults {
			p.Row(f.What, f.MAC, f.Reason, len(f.Also))
		}
	}
	if len(r.Defects) > 0 {
		p.Line("")
		p.Header("DEFECT,BMC,PART,FOUND BY,EFFECT")
		for _, d := range r.Defects {
			effect := "noted"
			if d.Rejects {
				effect = "rejected"
			}
			p.Row(d.Kind, d.MAC, d.Part.Location, d.Check, effect)
		}
	}
}

// describeVerdicts leaves out the verdicts that no machine has.
func describeVerdicts(counts map[inventory.Verdict]int64) string {
	var parts []string
	for _, verdict := range inventory.Verdicts() {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprint(counts[verdict], " ", verdict))
		}
	}
	return strings.Join(parts, ", ")
}

// progress shows a bar per phase on a terminal, and elsewhere a line every two seconds if a count has changed.
type progress struct {
	out     io.Writer
	display *mpb.Progress
	bars    map[inventory.Phase]*mpb.Bar
	printed time.Time
	last    string
}

func newProgress(ctx context.Context, out io.Writer, total int64) *progress {
	p := &progress{out: out, printed: time.Now()}
	if !kit.IsTerminal(out) {
		return p
	}
	p.display = mpb.NewWithContext(ctx, mpb.WithOutput(out), mpb.WithWidth(50))
	p.bars = map[inventory.Phase]*mpb.Bar{}
	for _, phase := range inventory.Phases() {
		p.bars[phase] = p.display.AddBar(total,
			mpb.PrependDecorators(decor.Name(string(phase), decor.WCSyncSpaceR)),
			mpb.AppendDecorators(decor.CountersNoUnit("%d / %d", decor.WCSyncSpace)))
	}
	return p
}

func (p *progress) update(status *client.Status) {
	for phase, bar := range p.bars {
		bar.SetCurrent(status.Phases[phase].Done)
	}
	if p.display == nil && time.Since(p.printed) > 2*time.Second {
		var counts []string
		for _, phase := range inventory.Phases() {
			counts = append(counts, fmt.Sprintf("%s %d", phase, status.Phases[phase].Done))
		}
		if line := strings.Join(counts, ", "); line != p.last {
			_, _ = fmt.Fprintln(p.out, line)
			p.printed, p.last = time.Now(), line
		}
	}
}

func (p *progress) finish() {
	for _, bar := range p.bars {
		bar.Abort(false) // This has no effect on a complete bar.
	}
	if p.display != nil {
		p.display.Wait()
	}
	_, _ = fmt.Fprintln(p.out)
}

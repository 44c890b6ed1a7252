package labcmd

import (
	"fmt"
	"maps"
	"slices"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/lab/bench"
	"github.com/muster/muster/internal/lab/cycle"
	"github.com/muster/muster/pkg/inventory"
)

func describeBench(p *kit.Printer, report *bench.Report) {
	for _, r := range report.Runs {
		p.Line("%d hosts, %d BMCs", r.Hosts, r.Endpoints)
		if r.Cycle != nil {
			describeBenchCycles(p, r.Cycle)
		}
		describeTimings(p, r.Phases)
		p.Line("")
		describeBenchUsage(p, r.Processes)
		describeBenchEvents(p, r)
	}
	// A figure that was not reached, or not measured, is 0.
	figure := func(format string, value float64) string {
		if value == 0 {
			return ""
		}
		return fmt.Sprintf(format, value)
	}
	p.Header("HOSTS,CREATED,READY,FLOOR,× FLOOR,PER BMC: CREATED,READY,ROWS,STATEMENTS,EVENTS,REQUESTS UNTIL CREATED")
	for _, r := range report.Runs {
		each, times := r.PerEndpoint, 0.0
		if r.FloorSeconds > 0 {
			times = r.CreatedSeconds / r.FloorSeconds
		}
		p.Row(r.Hosts, figure("%.1f s", r.CreatedSeconds), figure("%.1f s", r.ReadySeconds),
			figure("%.1f s", r.FloorSeconds), figure("%.2f", times),
			figure("%.2f ms", 1000*each.CreatedSeconds), figure("%.2f ms", 1000*each.ReadySeconds),
			figure("%.0f", each.DBRows), figure("%.2f", each.DBStatements),
			figure("%.1f", each.Events), figure("%.1f", float64(r.RequestsUntilCreated)/float64(r.Endpoints)))
	}
	describeBenchInspection(p, report.Runs)
	if report.Exponent != nil {
		p.Line("")
		p.Line("Created time grows as BMCs^%.2f.", *report.Exponent)
	}
}

// describeBenchInspection prints the runs that reached their verdicts.
func describeBenchInspection(p *kit.Printer, runs []*bench.Result) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r *bench.Result) bool { return r.InspectionFloorSeconds == 0 })
	if len(runs) == 0 {
		return
	}
	seconds := func(s float64) string { return fmt.Sprintf("%.1f s", s) }
	p.Line("")
	p.Header("HOSTS,CREATED WITHOUT INSPECTION,ACCEPTED,AFTER CREATED,ITS FLOOR,× FLOOR,REQUESTS PER BMC,VERDICTS")
	for _, r := range runs {
		took := r.AcceptedSeconds - r.CreatedSeconds
		p.Row(r.Hosts, seconds(r.CreatedWithoutInspectionSeconds), seconds(r.AcceptedSeconds), seconds(took),
			seconds(r.InspectionFloorSeconds), fmt.Sprintf("%.2f", took/r.InspectionFloorSeconds),
			fmt.Sprintf("%.1f", r.PerEndpoint.RedfishRequests), describeVerdicts(r.Verdicts))
	}
}

func describeBenchUsage(p *kit.Printer, processes []bench.Usage) {
	p.Header("PROCESS,CPU,PEAK MEMORY")
	for _, u := range processes {
		memory := ""
		if u.PeakRSSBytes > 0 {
			memory = fmt.Sprintf("%d MiB", u.PeakRSSBytes>>20)
		}
		p.Row(u.Name, fmt.Sprintf("%.2f s", u.CPUSeconds), memory)
	}
	p.Line("")
}

// describeBenchEvents prints what a plain, healthy run does not have.
func describeBenchEvents(p *kit.Printer, r *bench.Result) {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, lowered := range r.Lowered {
		add("%s.", lowered)
	}
	if r.TimedOut && r.Cycle == nil {
		add("The limit ended this run after %.1f s, with %d BMCs created and %d ready. Its result is not checked.",
			r.ElapsedSeconds, r.Reached[inventory.PhaseCreation].Done, r.Reached[inventory.PhaseInit].Done)
	}
	for _, phase := range inventory.Phases() {
		if e := r.Errors[phase]; e != (bench.PhaseErrors{}) {
			add("In %s, BMCs were blocked %d times, and %d runs failed inside Muster.", phase, e.Blocked, e.Failed)
		}
	}
	for _, class := range slices.Sorted(maps.Keys(r.RedfishErrors)) {
		add("%d conversations with BMCs failed as %s.", r.RedfishErrors[class], class)
	}
	if f := r.Faults; f != nil {
		add("%d BMCs hang and %d are slow. Created, ready and the floor are those of the %d healthy hosts.",
			f.HangingBMCs, len(f.SlowHosts), f.HealthyHosts)
		for _, slow := range f.SlowHosts {
			if slow.Created {
				add("The slow host %s was created after %.1f s.", slow.MAC, slow.CreatedSeconds)
			} else {
				add("The slow host %s did not get in.", slow.MAC)
			}
		}
	}
	if bad := r.BadImage; bad != nil {
		add("The bad image reached %d of the %d BMCs that needed it.", bad.Reached, bad.Needed)
	}
	if l := r.Late; l != nil {
		add("%d late hosts, from the last probe's end to creation: p50 %.1f ms, p99 %.1f ms, longest %.1f ms.",
			l.Hosts, 1000*l.P50, 1000*l.P99, 1000*l.Max)
	}
	if rest := r.Rest; rest != nil {
		add("At rest for %.0f s, with %d scrapes and %d routine probes: %.2f%% of one core.",
			rest.Seconds, rest.Scrapes, rest.Probes, 100*rest.CoreShare)
	}
	for _, line := range lines {
		p.Line("%s", line)
	}
	if len(lines) > 0 {
		p.Line("")
	}
	if r.Rest != nil {
		describeBenchUsage(p, r.Rest.Processes)
	}
}

func describeBenchCycles(p *kit.Printer, r *cycle.Result) {
	p.Line("The cycle engine is a model. " +
		"Its work was done and timed; its idle waits were skipped, and added to its clock.")
	p.Line("Times are on that clock: %.1f s real and %.1f s skipped, in %d cycles.",
		r.RealSeconds, r.SkippedSeconds, len(r.Cycles))
	switch r.Outcome {
	case cycle.Finished:
		p.Line("It created %d hosts, at %.0f an hour.", r.HostsCreated, r.HostsPerHour)
	case cycle.Capped:
		p.Line("Capped: the limit on real time came first. It had created %d hosts, at %.0f an hour. "+
			"The result is not checked.", r.HostsCreated, r.HostsPerHour)
	case cycle.Stalled:
		p.Line("Stalled: BMCs had stopped finishing phases, with %d hosts created. The result is not checked.",
			r.HostsCreated)
	}
	p.Line("")
	p.Header("STEP,ALL CYCLES,LONGEST")
	for _, step := range cycle.Steps {
		var all, longest float64
		for _, c := range r.Cycles {
			all += c.StepSeconds[step.Name]
			longest = max(longest, c.StepSeconds[step.Name])
		}
		p.Row(step.Name, fmt.Sprintf("%.2f s", all), fmt.Sprintf("%.2f s", longest))
	}
	p.Line("")
}

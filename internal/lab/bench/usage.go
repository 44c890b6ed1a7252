package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"
)

const PostgresProcess = "postgresql"

// reading is every running total at one moment.
type reading struct {
	metrics scrapes
	// processes has the replicas first.
	processes []Usage
	ownCPU    float64
}

func (r *run) read(ctx context.Context) (now reading, err error) {
	for _, p := range r.replicas {
		scraped, err := p.scrape(ctx)
		if err != nil {
			return now, fmt.Errorf("/metrics of %s: %w", p.name, err)
		}
		now.metrics = append(now.metrics, scraped...)
		seconds := scraped.sum("process_cpu_seconds_total")
		now.processes = append(now.processes, Usage{p.name, seconds, peakRSS(p.cmd.Process.Pid)})
	}
	if seconds, err := familyCPU(r.natsPID); err == nil {
		now.processes = append(now.processes, Usage{"nats", seconds, peakRSS(r.natsPID)})
	}
	if r.postgresPID != 0 {
		seconds, err := familyCPU(r.postgresPID)
		if err != nil {
			return now, fmt.Errorf("PostgreSQL's CPU time: %w", err)
		}
		now.processes = append(now.processes, Usage{Name: PostgresProcess, CPUSeconds: seconds})
	}
	var own syscall.Rusage
	err = syscall.Getrusage(syscall.RUSAGE_SELF, &own)
	now.ownCPU = float64(own.Utime.Nano()+own.Stime.Nano()) / 1e9
	return now, err
}

// since returns each process's CPU time since an earlier reading, and its peak memory since its start.
func (now reading) since(before reading) []Usage {
	processes := slices.Clone(now.processes)
	for i := range min(len(processes), len(before.processes)) {
		processes[i].CPUSeconds -= before.processes[i].CPUSeconds
	}
	return processes
}

// peakRSS reads /proc, so it is 0 outside Linux. An exit status's figure would include the parent's memory.
func peakRSS(pid int) int64 {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	status, _ := p.NewStatus() // On failure, the figure stays 0.
	return int64(status.VmHWM)
}

// familyCPU returns the CPU seconds of a process and its children, whether they run or have ended.
func familyCPU(pid int) (float64, error) {
	const ticksPerSecond = 100 // fixed by Linux's interface, whatever the kernel's own rate
	parent, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	for {
		before, err := parent.Stat()
		if err != nil {
			return 0, err
		}
		all, err := procfs.AllProcs()
		if err != nil {
			return 0, err
		}
		ended := before.CUTime + before.CSTime
		seconds := before.CPUTime() + float64(ended)/ticksPerSecond
		for _, p := range all {
			if stat, err := p.Stat(); err == nil && stat.PPID == pid {
				seconds += stat.CPUTime()
			}
		}
		// A child that ended meanwhile may have been missed.
		if after, err := parent.Stat(); err != nil || after.CUTime+after.CSTime == ended {
			return seconds, err
		}
	}
}

// findPostgres returns the id of the server's main process, or 0 if that is not in this machine's /proc.
func (r *run) findPostgres(ctx context.Context) int {
	var pid int
	var database string
	if r.sql.QueryRow(ctx, `SELECT pg_backend_pid(), current_database()`).Scan(&pid, &database) != nil {
		return 0
	}
	session, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	// The id may be another machine's. A session has its database in its title.
	title, _ := session.CmdLine()
	stat, err := session.Stat()
	if err != nil || !strings.Contains(strings.Join(title, " "), " "+database+" ") {
		return 0
	}
	return stat.PPID
}

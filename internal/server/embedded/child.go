package embedded

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"go.uber.org/zap"
)

// child is a running PostgreSQL program.
type child struct {
	process *os.Process
	exited  chan struct{}
	err     error // Set once exited is closed; it quotes the last output.
}

// command prepares a program to run as the account.
func (a account) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/" // Ours may be closed to the account.
	// PG* variables would redirect it, and MUSTER_* ones hold secrets.
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"}
	// Otherwise glibc returns each batch's memory to the kernel, and faults it in again for the next.
	cmd.Env = append(cmd.Env, "MALLOC_TRIM_THRESHOLD_=16777216", "MALLOC_MMAP_THRESHOLD_=4194304")
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	// A session of its own keeps the terminal's Ctrl-C away from it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: a.credential()}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// spawn starts a program on the cluster in folder, which it inherits as descriptor 3, and logs its output.
func (c *cluster) spawn(ctx context.Context, folder *os.File, program string, args ...string) (*child, error) {
	args = append([]string{"-D", reach(c.account, folder.Name())}, args...)
	cmd := c.account.command(ctx, c.binaries.program(program), args...)
	out := &output{log: c.log}
	cmd.Stdout, cmd.Stderr = out, out
	cmd.ExtraFiles = []*os.File{folder}
	dieWithParent(cmd.SysProcAttr)

	running := &child{exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The death signal follows the thread, so the thread must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err != nil {
			return
		}
		if err := cmd.Wait(); err != nil {
			running.err = fmt.Errorf("%s: %w\n%s", cmd.Path, err, strings.Join(out.last, "\n"))
		}
		close(running.exited)
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	running.process = cmd.Process
	return running, nil
}

// stop asks for a fast shutdown, and insists if that takes too long.
func (c *child) stop() error {
	for _, step := range []struct {
		signal   syscall.Signal
		patience time.Duration
	}{
		{syscall.SIGINT, time.Minute},
		{syscall.SIGQUIT, 10 * time.Second},
		{syscall.SIGKILL, 10 * time.Second},
	} {
		_ = c.process.Signal(step.signal) // Fails only if it has ended already.
		select {
		case <-c.exited:
			return c.err
		case <-time.After(step.patience):
		}
	}
	return fmt.Errorf("process %d does not end", c.process.Pid)
}

const tailLines = 12

// output logs a child's lines and keeps the last few to explain a failure.
type output struct {
	log     *zap.Logger
	partial []byte
	last    []string
}

func (o *output) Write(p []byte) (int, error) {
	o.partial = append(o.partial, p...)
	for {
		line, rest, found := bytes.Cut(o.partial, []byte("\n"))
		if !found {
			return len(p), nil
		}
		o.partial = rest
		if len(line) > 0 {
			o.record(string(line))
		}
	}
}

func (o *output) record(line string) {
	o.last = append(o.last[max(0, len(o.last)+1-tailLines):], line)
	// Lesser errors also reach the client that caused them, which reports them.
	level := zap.DebugLevel
	if strings.HasPrefix(line, "PANIC:") ||
		strings.HasPrefix(line, "LOG:") && strings.Contains(line, "terminated by signal") {
		level = zap.ErrorLevel
	}
	o.log.Log(level, "PostgreSQL output", zap.String("line", line))
}

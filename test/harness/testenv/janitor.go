package testenv

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"sync"
	"syscall"
)

// janitor removes what a test process leaves, last first.
type janitor struct {
	mu       sync.Mutex
	cleanups []func() error
}

func (j *janitor) add(cleanup func() error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.cleanups = append(j.cleanups, cleanup)
}

// runAtExit runs a command at the sweep, or when this process dies without
// one, by a panic, a timeout or Ctrl-C. A shell waits on a pipe that only this
// process holds open. It tries twice, as a dying server may still be writing.
func (j *janitor) runAtExit(command ...string) error {
	const script = `read -r _; "$@" || { sleep 2; "$@"; }`
	cmd := exec.Command("sh", append([]string{"-c", script, "janitor"}, command...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	j.add(func() error {
		if err := errors.Join(pipe.Close(), cmd.Wait()); err != nil {
			return fmt.Errorf("%q: %w", command, err)
		}
		return nil
	})
	return nil
}

func (j *janitor) sweep() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	var errs []error
	for _, cleanup := range slices.Backward(j.cleanups) {
		errs = append(errs, cleanup())
	}
	j.cleanups = nil
	return errors.Join(errs...)
}

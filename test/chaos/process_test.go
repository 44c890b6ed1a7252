package chaos

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"github.com/muster/muster/internal/lab/freeport"
	"github.com/muster/muster/test/harness"
)

// freePort stays clear of harness.FreePort's range, or another package could take the port of a killed process.
func freePort(t *testing.T) int {
	address, err := freeport.Range{First: 10000, Last: 19999}.Pick(t.Context())
	harness.Must(t, err)
	return int(address.Port())
}

// process is a program that can be killed and started again.
type process struct {
	t    *testing.T
	log  string
	args []string
	env  []string

	mu    sync.Mutex
	cmd   *exec.Cmd
	ended chan struct{}
}

func newProcess(t *testing.T, log string, env []string, args ...string) *process {
	p := &process{t: t, log: log, args: args, env: env}
	t.Cleanup(p.kill)
	return p
}

func (p *process) start() {
	p.mu.Lock()
	defer p.mu.Unlock()
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		p.t.Error(err)
		return
	}
	defer log.Close()
	cmd, ended := exec.Command(p.args[0], p.args[1:]...), make(chan struct{})
	cmd.Env, cmd.Stdout, cmd.Stderr = append([]string{"PATH=" + os.Getenv("PATH")}, p.env...), log, log
	if err := cmd.Start(); err != nil {
		p.t.Error(err)
		return
	}
	p.cmd, p.ended = cmd, ended
	go func() {
		defer close(ended)
		_ = cmd.Wait() // the state says how it ended
		if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGKILL {
			output, _ := os.ReadFile(p.log)
			p.t.Errorf("%s ended by itself (%s):\n%s", p.log, cmd.ProcessState, output[max(0, len(output)-3000):])
		}
	}()
}

func (p *process) signal(s syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cmd != nil {
		_ = p.cmd.Process.Signal(s) // one that has ended has been reported
	}
}

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cmd != nil {
		<-p.ended
		p.cmd = nil
	}
}

func (p *process) running() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cmd != nil
}

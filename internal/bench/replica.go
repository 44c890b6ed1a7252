package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/muster/muster/internal/pace"
)

// replica is one `muster serve`.
type replica struct {
	cmd    *exec.Cmd
	log    bytes.Buffer
	ended  chan struct{}
	result error
}

func (r *run) startReplica(ctx context.Context, configFile string, withDHCP bool) error {
	api, err := freeAddress(ctx)
	if err != nil {
		return err
	}
	args := []string{"serve", "--config", configFile}
	if !withDHCP {
		args = append(args, "--roles", "explorer,preingest,identify,creator,initializer")
	}
	p := &replica{cmd: exec.CommandContext(context.WithoutCancel(ctx), r.Binary, args...), ended: make(chan struct{})}
	// Nothing is inherited: a MUSTER_* variable of the caller's could name a real site's database.
	p.cmd.Env, p.cmd.Stderr = append([]string{"MUSTER_API_LISTEN=" + api}, r.Environ...), &p.log
	if err := p.cmd.Start(); err != nil {
		return err
	}
	go func() {
		defer close(p.ended)
		if err := p.cmd.Wait(); err != nil {
			p.result = fmt.Errorf("the service: %w\n%s", err, &p.log)
		}
	}()
	r.replicas = append(r.replicas, p)
	r.undo(p.stop)
	for !isReady(ctx, api) {
		if err := p.failure(); err != nil {
			return err
		}
		if !pace.Sleep(ctx, pollInterval) {
			return ctx.Err()
		}
	}
	return nil
}

// failure is non-nil once the replica has ended.
func (p *replica) failure() error {
	select {
	case <-p.ended:
		return errors.New("the service ended early")
	default:
		return nil
	}
}

func (p *replica) stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
	<-p.ended
	return p.result
}

func isReady(ctx context.Context, api string) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+api+"/readyz", nil)
	if err != nil {
		return false
	}
	resp, err := http.DefaultClient.Do(req)
	return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
}

// freeAddress returns a loopback port that is free for TCP and, all but surely, for UDP.
func freeAddress(ctx context.Context) (string, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return l.Addr().String(), l.Close()
}

func usageOf(name string, state *os.ProcessState) Usage {
	return Usage{Name: name, CPUSeconds: (state.UserTime() + state.SystemTime()).Seconds()}
}

// peakRSS reads a running replica's peak from Linux, and is 0 elsewhere. The figure that
// comes with its exit status would include the memory of the process that started it.
func (p *replica) peakRSS() (kib int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if _, line, ok := strings.Cut(string(status), "VmHWM:"); ok {
		_, _ = fmt.Sscan(line, &kib) // it stays 0
	}
	return kib << 10
}

// cpuSeconds returns the CPU time of this process, or of its children that have ended.
func cpuSeconds(who int) float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(who, &usage) // it fails only on a bad argument
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

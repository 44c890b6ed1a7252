package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/muster/muster/internal/lab/freeport"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/pace"
)

// replica is one `muster serve`.
type replica struct {
	name, api string
	cmd       *exec.Cmd
	log       bytes.Buffer
	ended     chan struct{}
	result    error
}

func (r *run) startReplicas(ctx context.Context, file string) error {
	serve := []string{"serve", "--config", file}
	if r.Cycle != nil {
		return r.startReplica(ctx, "dhcp", append(serve, "--roles", "dhcp"))
	}
	for i := range r.Replicas {
		roles := slices.DeleteFunc(server.Roles(), func(role server.Role) bool {
			return role == server.RoleDHCP && i > 0 || role == server.RoleInspector && !r.inspects()
		})
		names := column.Of(roles, func(role server.Role) string { return string(role) })
		args := slices.Concat(serve, []string{"--roles", strings.Join(names, ",")})
		if err := r.startReplica(ctx, fmt.Sprint("replica ", i+1), args); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) startReplica(ctx context.Context, name string, args []string) error {
	address, err := replicaPorts.Pick(ctx)
	if err != nil {
		return err
	}
	p := &replica{name: name, api: address.String(), ended: make(chan struct{})}
	p.cmd = exec.CommandContext(context.WithoutCancel(ctx), r.binary, args...)
	// Nothing is inherited: a MUSTER_* variable of the caller's could name a real site's database.
	p.cmd.Env = append([]string{variable("api.listen", p.api)}, r.Environ...)
	p.cmd.Stderr = &p.log
	if err := p.cmd.Start(); err != nil {
		return err
	}
	go func() {
		defer close(p.ended)
		if err := p.cmd.Wait(); err != nil {
			p.result = fmt.Errorf("%s: %w\n%s", name, err, &p.log)
		}
	}()
	r.replicas = append(r.replicas, p)
	r.undo(p.stop)
	return r.poll(ctx, func() (bool, error) {
		_, err := p.get(ctx, "/readyz")
		return err == nil, nil
	})
}

func (r *run) poll(ctx context.Context, check func() (done bool, _ error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		if err := r.pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// pause sleeps, and fails if the run was cancelled or a replica has ended.
func (r *run) pause(ctx context.Context, d time.Duration) error {
	if !pace.Sleep(ctx, d) {
		return ctx.Err()
	}
	for _, p := range r.replicas {
		select {
		case <-p.ended:
			return fmt.Errorf("%s ended early", p.name)
		default:
		}
	}
	return nil
}

// stopReplicas may be called more than once. A failed replica's log is added to the error during clean-up.
func (r *run) stopReplicas() error {
	for _, p := range r.replicas {
		if p.stop() != nil {
			return fmt.Errorf("%s failed", p.name)
		}
	}
	return nil
}

func (p *replica) stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
	<-p.ended
	return p.result
}

func (p *replica) get(ctx context.Context, path string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.api+path, nil)
	if err != nil {
		return nil, err
	}
	resp, err := (&http.Client{Timeout: time.Minute}).Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, errors.New(resp.Status)
	}
	return io.ReadAll(resp.Body)
}

var replicaPorts = freeport.Range{First: 30000, Last: 32767}

package test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/testenv"
)

func TestWithoutATokenAnotherLocalUserMayOnlyRead(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	program := testenv.Program(t, "curl")
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Begin()
	s.AwaitReady()
	host := s.Fleet.Hosts()[0]

	// curl returns the body, and then the status.
	curl := func(user *syscall.Credential, request string) string {
		method, path, _ := strings.Cut(request, " ")
		cmd := exec.CommandContext(t.Context(), program, "--disable", "--silent", "--write-out", "%{http_code}",
			"--request", method, "http://"+s.Service.API.String()+"/api/v1"+path)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Credential: user}
		out, err := cmd.Output()
		s.Must(err)
		return string(out)
	}
	other := &syscall.Credential{Uid: 54321, Gid: 54321}
	reveal := "POST /endpoints/" + host.MAC.String() + "/reveal-login"
	for _, request := range []string{
		reveal, "POST /export/reveal-logins", "POST /changes/pause", "DELETE /expected/entries/" + host.MAC.String(),
	} {
		got := curl(other, request)
		if !strings.HasSuffix(got, "403") || !strings.Contains(got, "uid 54321") ||
			strings.Contains(got, host.Password()) {
			t.Errorf("%s answers another user: %s", request, got)
		}
	}
	for _, request := range []string{"GET /status", "GET /export", "GET /expected/entries/" + host.MAC.String()} {
		if got := curl(other, request); !strings.HasSuffix(got, "200") {
			t.Errorf("%s answers another user: %s", request, got)
		}
	}
	if got := curl(nil, reveal); !strings.HasSuffix(got, "200") || !strings.Contains(got, host.Password()) {
		t.Errorf("the service's own user gets: %s", got)
	}
}

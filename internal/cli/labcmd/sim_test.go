package labcmd

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/test/harness/dhcptest"
)

func TestSimRunsUntilCancelled(t *testing.T) {
	dir := t.TempDir()
	sink := dhcptest.Start(t, dhcptest.Config{Decide: dhcptest.IgnoreAll})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		for len(sink.Seen()) < 71 && ctx.Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		cancel()
	}()

	var out strings.Builder
	cmd := newSimCommand()
	cmd.Flags().String("output", "json", "")
	cmd.SetOut(&out)
	cmd.SetArgs([]string{
		"--racks", "1", "--faults", "--port", "0", "--relay-port", "0", "--dhcp-server", sink.Addr().String(),
		"--expected", filepath.Join(dir, "site.json"), "--firmware-dir", dir,
	})
	if err := cmd.ExecuteContext(ctx); err != nil {
		t.Fatal(err)
	}
	var started, stopped struct {
		Event       string
		BMCs, Hosts int
		Defects     []sim.Defect
	}
	dec := json.NewDecoder(strings.NewReader(out.String()))
	if dec.Decode(&started) != nil || dec.Decode(&stopped) != nil || started.BMCs != 71 || started.Hosts != 18 || stopped.Event != "stopped" {
		t.Errorf("unexpected output: %s", out.String())
	}
	if len(started.Defects) != 8 {
		t.Errorf("want defects in a quarter of the 35 machines: %v", started.Defects)
	}
	for file, want := range map[string]string{"site.json": "expected_power_shelves", "host_models.toml": "[host_models.gb200]"} {
		if data, err := os.ReadFile(filepath.Join(dir, file)); err != nil || !strings.Contains(string(data), want) {
			t.Errorf("%s lacks %q (error: %v)", file, want, err)
		}
	}
}

func TestSimCountsOneInTheSingular(t *testing.T) {
	sink := dhcptest.Start(t, dhcptest.Config{Decide: dhcptest.IgnoreAll})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	var out strings.Builder
	cmd := newSimCommand()
	cmd.Flags().String("output", "text", "")
	cmd.SetOut(&out)
	cmd.SetArgs([]string{"--hosts", "1", "--dpus", "0", "--port", "0", "--relay-port", "0", "--dhcp-server", sink.Addr().String()})
	if err := cmd.ExecuteContext(ctx); err != nil || !strings.HasPrefix(out.String(), "1 BMC (1 host) on") || strings.Contains(out.String(), "1 BMCs") {
		t.Errorf("got %q (error: %v)", out.String(), err)
	}
}

func TestSimRefusesBadFlags(t *testing.T) {
	for want, args := range map[string][]string{
		"want 0, 1 or 2":     {"--dpus", "3"},
		"needs 8 machines":   {"--hosts", "7", "--faults"},
		"room for 2 defects": {"--hosts", "2", "--defects", "3"},
		"needs --replay":     {"--replay-dpu", "dpu.json"},
		"missing.json":       {"--replay", filepath.Join(t.TempDir(), "missing.json")},
	} {
		cmd := newSimCommand()
		cmd.SetOut(io.Discard)
		cmd.SetErr(io.Discard)
		cmd.SetArgs(append(args, "--port", "0", "--relay-port", "0", "--dhcp-server", ""))
		if err := cmd.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want an error with %q", args, err, want)
		}
	}
}

package test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func TestPageDemoNamesItsFaults(t *testing.T) {
	t.Parallel()
	sh := demoShell(t, nil)
	sh.Run(2, "demo --faults --hosts 5").Complains("at least 6 hosts")
	sh.Run(2, "demo --faults --dpus 0").Complains("needs DPUs")
	sh.Run(2, "demo --faults --changes").Complains("do not go together")

	c := sh.Start("demo --faults --hosts 14 -o json")
	c.AwaitLog("Still serving")
	address := regexp.MustCompile(`status page is at (\S+)`).FindStringSubmatch(c.Stderr.String())
	if address == nil {
		t.Fatalf("no address: %s", c)
	}
	resp, err := http.Get(address[1])
	sh.Must(err)
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	sh.Must(err)
	if policy := resp.Header.Get("Content-Security-Policy"); !strings.Contains(string(page), "<title>Muster") ||
		!strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q, and the page %.200q", policy, page)
	}

	r := harness.Printed[demo.Result](c.Signal(syscall.SIGINT).Exit(0))
	var named []string
	for _, f := range r.Faults {
		named = append(named, fmt.Sprint(f.What, ": ", f.Reason))
	}
	const want = "wrong password: unauthorized, uncabled DPU: dpu_not_found, mistyped MAC: awaiting_dhcp, " +
		"serial mismatch: serial_mismatch, unlisted device: missing_credentials, silent BMC: connection_timeout"
	if got := strings.Join(named, ", "); got != want || r.Hosts != 9 || r.DPUs != 18 {
		t.Errorf("%d hosts and %d DPUs are ready, and the faults are %s", r.Hosts, r.DPUs, got)
	}
	// The mistyped serial, and defects in a quarter of the other eight hosts.
	if len(r.Defects) != 3 || r.Verdicts[inventory.VerdictRejected] != 3 {
		t.Errorf("the defects are %v, and the verdicts %v", r.Defects, r.Verdicts)
	}
}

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
)

func TestPageDemoNamesItsFaults(t *testing.T) {
	t.Parallel()
	sh := demoShell(t, nil)
	sh.run(2, "demo --faults --hosts 5").complains("at least 6 hosts")
	sh.run(2, "demo --faults --dpus 0").complains("needs DPUs")
	sh.run(2, "demo --faults --changes").complains("do not go together")

	c := sh.start("demo --faults --hosts 7 -o json")
	c.awaitLog("Still serving")
	address := regexp.MustCompile(`status page is at (\S+)`).FindStringSubmatch(c.stderr.String())
	if address == nil {
		t.Fatalf("no address: %s", c)
	}
	resp, err := http.Get(address[1])
	sh.must(err)
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	sh.must(err)
	if policy := resp.Header.Get("Content-Security-Policy"); !strings.Contains(string(page), "<title>Muster") ||
		!strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q, and the page %.200q", policy, page)
	}

	r := printed[demo.Result](c.signal(syscall.SIGINT).exit(0))
	var named []string
	for _, f := range r.Faults {
		named = append(named, fmt.Sprint(f.What, ": ", f.Reason))
	}
	const want = "wrong password: unauthorized, uncabled DPU: dpu_not_found, mistyped MAC: awaiting_dhcp, " +
		"serial mismatch: serial_mismatch, stranger: missing_credentials, silent BMC: connection_timeout"
	if got := strings.Join(named, ", "); got != want || r.Hosts != 2 || r.DPUs != 4 {
		t.Errorf("%d hosts and %d DPUs are ready, and the faults are %s", r.Hosts, r.DPUs, got)
	}
}

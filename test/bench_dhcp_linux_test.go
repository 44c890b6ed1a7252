package test

import (
	"testing"

	"github.com/muster/muster/internal/lab/bench/dhcpload"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/testenv"
)

func TestBinaryBenchDHCP(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	sh.Run(2, "bench dhcp --servers dnsmasq").Complains("kea-memfile")
	for _, tool := range []string{"perfdhcp", "kea-dhcp4", "kea-admin"} {
		testenv.Program(t, tool)
	}
	harness.NewNetns(t) // or skip
	report := harness.Printed[dhcpload.Report](sh.Run(0, "bench dhcp --duration 1s --max-rate 50 -o json"))
	if len(report.Servers) != 4 {
		t.Fatalf("want four servers in %+v", report)
	}
	// How many are served in time depends on the machine. The warm-up's clients must not count as stored.
	for _, r := range report.Servers {
		first := r.Trials[0]
		if first.Clients == 0 || first.Stored < first.Acknowledged || first.Stored > first.Clients {
			t.Errorf("%s: %+v", r.Server, first)
		}
	}
}

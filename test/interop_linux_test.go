package test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/poll"
	"github.com/muster/muster/test/harness/testenv"
)

// The server's own address on the link "own" is the first that its segment would hand out.
const interopConfig = `
data_dir = %q
[api]
listen = "127.0.0.1:8080"
[dhcp]
server_address = "10.0.0.2"
interfaces = ["own"]
dns_servers = ["10.0.0.53"]
[networks.relayed]
type = "underlay"
prefix = "10.1.0.0/24"
gateway = "10.1.0.1"
mtu = 1400
reserve_first = 5
[networks.own]
type = "underlay"
prefix = "10.2.0.0/24"
gateway = "10.2.0.1"
[networks.load]
type = "underlay"
prefix = "10.3.0.0/24"
gateway = "10.3.0.1"
reserve_first = 5
`

// interopScript stands in for dhclient's own, which would rewrite the machine's resolv.conf.
const interopScript = `#!/bin/sh
case $reason in BOUND)
	ip address add "$new_ip_address/$new_subnet_mask" dev "$interface"
	ip route add default via %s
esac
echo "$reason $new_ip_address $new_subnet_mask $new_routers $new_interface_mtu $new_domain_name_servers $new_dhcp_server_identifier" >>%q
`

// TestInterop runs the binary on port 67 against other people's DHCP software:
//
//	dhclient ─rack─ dhcrelay ─uplink─ muster ─own─ dhclient
//	                                    └─load─ perfdhcp
func TestInterop(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"dhclient", "dhcrelay", "perfdhcp", "curl"} {
		testenv.Program(t, tool)
	}
	server, router := harness.NewNetns(t), harness.NewNetns(t)
	remote, neighbour, load := harness.NewNetns(t), harness.NewNetns(t), harness.NewNetns(t)
	server.Cable(t, "uplink", "10.0.0.2/24", router, "10.0.0.1/24")
	router.Cable(t, "rack", "10.1.0.1/24", remote, "")
	server.Cable(t, "own", "10.2.0.2/24", neighbour, "")
	server.Cable(t, "load", "10.3.0.2/24", load, "10.3.0.1/24")
	server.Run(t, "ip", "route", "add", "10.1.0.0/24", "via", "10.0.0.1")
	router.Run(t, "sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward")

	dir := t.TempDir()
	muster := harness.Binary(t)
	server.Start(t, muster, "serve", "--config",
		interopFile(t, dir, "muster.toml", interopConfig, filepath.Join(dir, "data")))
	poll.Until(t, "the service answers", func() bool {
		return server.Command(t.Context(), muster, "status").Run() == nil
	})
	explain := func(t *testing.T, key string) (x client.Explanation) {
		t.Helper()
		if err := json.Unmarshal([]byte(server.Run(t, muster, "explain", key, "-o", "json")), &x); err != nil {
			t.Fatal(err)
		}
		return x
	}

	t.Run("dhclient behind dhcrelay", func(t *testing.T) {
		stopRelay := router.Start(t, "dhcrelay", "-4", "-d", "--no-pid", "-a", "-id", "rack", "-iu", "uplink",
			"10.0.0.2")
		events := startDhclient(t, remote, "rack", "10.1.0.1")
		const lease = " 10.1.0.5 255.255.255.0 10.1.0.1 1400 10.0.0.53 10.0.0.2\n"
		poll.Until(t, "dhclient is bound", func() bool { return strings.Contains(events(), "BOUND"+lease) })
		// With the relay gone, only unicast can renew. One renewal may have been under way.
		stopRelay()
		before, renewals := explain(t, "10.1.0.5"), strings.Count(events(), "RENEW"+lease)
		poll.Until(t, "dhclient renews", func() bool { return strings.Count(events(), "RENEW"+lease) >= renewals+2 })
		if after := explain(t, "10.1.0.5"); after.CircuitID != "rack" || !after.LeaseEnds.After(*before.LeaseEnds) {
			t.Errorf("circuit %q, and a lease until %s; want rack, and later than %s",
				after.CircuitID, after.LeaseEnds, before.LeaseEnds)
		}
	})

	t.Run("dhclient on the server's link", func(t *testing.T) {
		events := startDhclient(t, neighbour, "own", "10.2.0.2")
		const lease = " 10.2.0.3 255.255.255.0 10.2.0.1 1500 10.0.0.53 10.0.0.2\n"
		poll.Until(t, "dhclient is bound and renews", func() bool { return strings.Contains(events(), "RENEW"+lease) })
		// A deleted endpoint's renewal gets a NAK, by broadcast, and it starts again.
		server.Run(t, muster, "endpoints", "delete", "10.2.0.3")
		poll.Until(t, "dhclient takes a new address", func() bool {
			return strings.Contains(events(), "BOUND 10.2.0.4 ")
		})
		if segment := explain(t, "10.2.0.4").Segment; segment != "own" {
			t.Errorf("the endpoint is in segment %q", segment)
		}
	})

	t.Run("perfdhcp", func(t *testing.T) {
		// At a set rate, perfdhcp would fail on any packet that is not answered the first time. But on a busy machine
		// it then sends all that is due at once, passes its count, reuses a MAC and stops before the last ACKs, with
		// no fault of the server's. In an avalanche the clients retransmit, as real ones do, until each has its ACK.
		out := load.Run(t, "perfdhcp", "-4", "-l", "10.3.0.1", "--scenario", "avalanche", "-R", "100", "-u", "10.3.0.2")
		const allAnswered = `\*+\s+sent packets: 100\s+received packets: 100\s+drops: 0\s.*`
		done := regexp.MustCompile(
			`(?s)DISCOVER-OFFER` + allAnswered + `REQUEST-ACK` + allAnswered + `non unique addresses: 0\s`)
		if !done.MatchString(out) {
			t.Errorf("want 100 exchanges with unique addresses:\n%s", out)
		}
		// A retransmission must not hide a packet that the server failed on.
		metrics := server.Run(t, "curl", "--disable", "--silent", "--fail", "http://127.0.0.1:8080/metrics")
		lost := regexp.MustCompile(`muster_dhcp_packets_total\{outcome="(error|malformed)"\} [1-9]\d*`)
		if line := lost.FindString(metrics); line != "" {
			t.Errorf("the server lost packets: %s", line)
		}
	})
}

// startDhclient returns a function that reads what the client has done so far, one line for each event.
func startDhclient(t *testing.T, ns harness.Netns, link, router string) (events func() string) {
	t.Helper()
	dir := t.TempDir()
	log := interopFile(t, dir, "events", "")
	script := interopFile(t, dir, "script", interopScript, router, log)
	conf := interopFile(t, dir, "conf",
		"initial-interval 1; backoff-cutoff 2; supersede dhcp-renewal-time 2; also request interface-mtu;\n")
	ns.Start(t, "dhclient", "-4", "-d", "-sf", script, "-cf", conf,
		"-lf", filepath.Join(dir, "leases"), "-pf", filepath.Join(dir, "pid"), link)
	events = func() string {
		data, _ := os.ReadFile(log)
		return string(data)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("dhclient's events:\n%s", events())
		}
	})
	return events
}

func interopFile(t *testing.T, dir, name, format string, args ...any) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

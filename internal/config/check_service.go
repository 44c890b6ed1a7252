package config

import (
	"cmp"
	"math"
	"net/netip"
	"regexp"
	"strings"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

func (l *loader) checkService(c *Config) {
	if c.DataDir == "" {
		l.fail("data_dir", "cannot be empty")
	}
	oneOf(l, "log.level", &c.Log.Level, "debug", "info", "warn", "error")
	oneOf(l, "log.format", &c.Log.Format, "console", "json")
	l.checkServers(c)
	l.checkCredentials(&c.Credentials)
	l.checkAPI(c.API)
}

func (l *loader) checkAPI(a API) {
	host, _, ok := l.hostPort("api.listen", a.Listen, "127.0.0.1:8080")
	addr, _ := netip.ParseAddr(host)
	if a.TokenFile == "" && !l.hasFailed("api.token_file") {
		if ok && !addr.IsLoopback() && host != "localhost" {
			l.fail("api.listen", "%s can be reached from other machines, so api.token_file is required", a.Listen)
		}
		if a.ReadTokenFile != "" {
			l.fail("api.read_token_file", "needs api.token_file: without it, everyone is the admin")
		}
	}
	if a.TLSCertFile != "" && a.TLSKeyFile == "" && !l.hasFailed("api.tls_key_file") {
		l.fail("api.tls_cert_file", "needs api.tls_key_file")
	}
	if a.TLSKeyFile != "" && a.TLSCertFile == "" && !l.hasFailed("api.tls_cert_file") {
		l.fail("api.tls_key_file", "needs api.tls_cert_file")
	}
}

// postgresTarget matches both of libpq's forms. The rest is the driver's to judge: it takes
// sockets and lists of hosts, which are not URLs.
var postgresTarget = regexp.MustCompile(`^(postgres(ql)?://|[a-z_]+\s*=)`)

func (l *loader) checkServers(c *Config) {
	l.between("database.max_connections", c.Database.MaxConnections, 2, 10_000)
	l.between("nats.replicas", c.NATS.Replicas, 1, 5) // JetStream's limit
	if c.Database.URL != "" {
		if !postgresTarget.MatchString(c.Database.URL) {
			l.fail("database.url", "want a URL that starts with postgres://")
		}
		if c.Credentials.KeyFile == "" {
			l.fail("credentials.key_file",
				"is required with database.url: name a file of 32 or more random bytes, the same on every replica")
		}
		if c.NATS.URL == "" {
			l.warn("database.url", "without nats.url, events stay inside this process: run one replica only")
		}
	}
	l.checkNATSFiles(&c.NATS)
	if c.NATS.URL == "" {
		if c.NATS.Replicas > 1 && !l.hasFailed("nats.url") {
			l.fail("nats.replicas", "the embedded NATS is a single server: use 1, or set nats.url")
		}
		return
	}
	for server := range strings.SplitSeq(c.NATS.URL, ",") {
		server = strings.TrimSpace(server)
		if !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		l.url("nats.url", server, "nats", "tls", "ws", "wss")
	}
}

func (l *loader) checkNATSFiles(n *NATS) {
	switch {
	case n.URL == "" && !l.hasFailed("nats.url"):
		for k, path := range sorted(map[key]string{
			"nats.ca_file": n.CAFile, "nats.cert_file": n.CertFile, "nats.key_file": n.KeyFile,
			"nats.credentials_file": n.CredentialsFile,
		}) {
			if path != "" {
				l.fail(k, "needs nats.url: the embedded NATS opens no port")
			}
		}
	case n.CertFile != "" && n.KeyFile == "":
		l.fail("nats.cert_file", "needs nats.key_file")
	case n.KeyFile != "" && n.CertFile == "":
		l.fail("nats.key_file", "needs nats.cert_file")
	}
}

func (l *loader) checkCredentials(c *Credentials) {
	oneOf(l, "credentials.rotate", &c.Rotate, RotateOff, RotateSite, RotateUnique)
	l.positive("credentials.cooldown", c.Cooldown)
	if c.Cooldown.Duration < time.Minute {
		l.warn("credentials.cooldown", "a BMC may count failed logins for longer than %s, and lock the account", c.Cooldown)
	}
	if c.SitePassword != "" || l.hasFailed("credentials.site_password") ||
		l.hasFailed("credentials.site_password_file") {
		return
	}
	if c.Rotate == RotateSite {
		l.fail("credentials.rotate", `"site" needs site_password_file or site_password`)
	}
	if c.SitePasswordOnUnclaimedDPUs {
		l.fail("credentials.site_password_on_unclaimed_dpus", "needs site_password_file or site_password")
	}
}

func (l *loader) checkDHCP(c *Config) {
	d := &c.DHCP
	if host, _, ok := l.hostPort("dhcp.listen", d.Listen, ":67"); ok && host != "" {
		if a, err := netip.ParseAddr(host); err != nil || !a.Is4() {
			l.fail("dhcp.listen", "%q is not an IPv4 address", host)
		} else if len(d.Interfaces) > 0 && !a.IsUnspecified() {
			l.warn("dhcp.listen",
				`a socket bound to %s hears no broadcasts from dhcp.interfaces: leave the address out, as in ":67"`, a)
		}
	}
	if d.Enabled && !d.ServerAddress.IsValid() {
		l.fail("dhcp.server_address",
			"is required: the address at which clients reach this server; or set dhcp.enabled = false")
	}
	l.unicast("dhcp.server_address", d.ServerAddress)
	l.between("dhcp.relay_port", int(d.RelayPort), 1, math.MaxUint16)
	l.between("dhcp.client_port", int(d.ClientPort), 1, math.MaxUint16)
	l.between("dhcp.shards", d.Shards, 1, 1024)
	l.distinct("dhcp.interfaces", d.Interfaces)
	l.addressList("dhcp.dns_servers", d.DNSServers)
	l.addressList("dhcp.ntp_servers", d.NTPServers)
	// Option 12 holds 255 bytes, and the host's name takes up to 16 of them.
	if d.Domain != "" && (!hostName.MatchString(d.Domain) || len(d.Domain) > 237) {
		l.fail("dhcp.domain", "%q is not a domain name of at most 237 characters", d.Domain)
	}
	// Option 51 counts seconds in 32 bits, and the last value means "for ever".
	if d.LeaseTime.Duration < time.Second || d.LeaseTime.Duration >= math.MaxUint32*time.Second {
		l.fail("dhcp.lease_time", "must be between a second and 136 years, not %s", d.LeaseTime)
	}
	l.positive("dhcp.offer_time", d.OfferTime)
}

func (l *loader) addressList(k key, addrs []netip.Addr) {
	const perOption = 255 / 4
	if len(addrs) > perOption {
		l.fail(k, "a DHCP option holds at most %d addresses", perOption)
	}
	for i, a := range addrs {
		if !a.IsValid() {
			l.fail(k.index(i), "is blank")
		}
		l.unicast(k.index(i), a)
	}
}

func (l *loader) checkStages(c *Config) {
	l.between("pipeline.batch_size", c.Pipeline.BatchSize, 1, 1024)
	l.between("state_controller.max_concurrency", c.StateController.MaxConcurrency, 0, unbounded)
	l.checkExplorer(&c.SiteExplorer)

	l.distinct("changes.racks", c.Changes.Racks)
	l.positive("changes.max_clock_skew", c.Changes.MaxClockSkew)
	l.positive("changes.settle_time", c.Changes.SettleTime)
	if safe := Default().Changes.SettleTime; c.Changes.SettleTime.Duration < safe.Duration && c.ChangesHardware() {
		l.warn("changes.settle_time",
			"is below %s, which is for a simulator only: a real BMC could be restarted in mid-flash", safe)
	}
	l.positive("changes.shutdown_timeout", c.Changes.ShutdownTimeout)
	if c.Changes.PowerOnInterval.Duration < 0 {
		l.fail("changes.power_on_interval", "cannot be negative")
	}

	f := c.Firmware
	l.between("firmware_global.concurrency_limit", f.ConcurrencyLimit, 0, 1_000_000) // each slot is a stored row
	l.between("firmware_global.max_uploads", f.MaxUploads, 1, 1_000_000)
	l.between("firmware_global.max_attempts", f.MaxAttempts, 1, unbounded)
	l.between("firmware_global.failure_limit", f.FailureLimit, 1, unbounded)
	l.interval("firmware_global.run_interval", &c.Firmware.RunInterval)
	l.positive("firmware_global.upload_timeout", f.UploadTimeout)
	l.positive("firmware_global.task_timeout", f.TaskTimeout)
	l.positive("firmware_global.reset_timeout", f.ResetTimeout)

	l.positive("init.post_time", c.Init.POSTTime)
	l.positive("init.step_timeout", c.Init.StepTimeout)
	l.interval("init.poll_interval", &c.Init.PollInterval)
	if c.Init.PollInterval.Duration > c.Init.StepTimeout.Duration {
		l.warn("init.poll_interval", "is longer than step_timeout, so every step that waits will be late")
	}
	if c.Init.WaitForDHCP && !c.DHCP.Enabled {
		l.fail("init.wait_for_dhcp", "would wait for ever, because dhcp.enabled is false")
	}
}

func (l *loader) checkExplorer(s *SiteExplorer) {
	l.between("site_explorer.concurrent_explorations", s.ConcurrentExplorations, 0, 1_000_000)
	l.between("site_explorer.explorations_per_run", s.ExplorationsPerRun, 0, unbounded)
	l.between("site_explorer.machines_created_per_run", s.MachinesCreatedPerRun, 0, unbounded)
	l.between("site_explorer.override_target_port", int(s.OverrideTargetPort), 1, math.MaxUint16)
	l.interval("site_explorer.run_interval", &s.RunInterval)
	l.positive("site_explorer.reinspect_after", s.ReinspectAfter)
	l.positive("site_explorer.request_timeout", s.RequestTimeout)
	l.positive("site_explorer.firmware_inventory_timeout", s.FirmwareTimeout)
	l.positive("site_explorer.retry_interval", s.RetryInterval)
	l.positive("site_explorer.max_retry_interval", s.MaxRetryInterval)
	s.DPUPolicy = cmp.Or(s.DPUPolicy, inventory.PolicyAuto)

	if s.MaxRetryInterval.Duration < s.RetryInterval.Duration {
		l.warn("site_explorer.max_retry_interval", "raised from %s to retry_interval, %s", s.MaxRetryInterval,
			s.RetryInterval)
		s.MaxRetryInterval = s.RetryInterval
	}
	if s.MachinesCreatedPerRun > 0 {
		l.warn("site_explorer.machines_created_per_run",
			"holds creation to %d hosts per %s; remove the key for no limit",
			s.MachinesCreatedPerRun, s.RunInterval)
	}
	if s.BMCProxy != "" {
		host, port, ok := l.hostPort("site_explorer.bmc_proxy", s.BMCProxy, "127.0.0.1:8443")
		if ok && (host == "" || port == 0) {
			l.fail("site_explorer.bmc_proxy", "needs both a host and a port other than 0")
		}
	}
}

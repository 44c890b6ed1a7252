package config

import (
	"cmp"
	"math"

	"github.com/muster/muster/pkg/inventory"
)

func (l *loader) checkStages(c *Config) {
	l.between("pipeline.batch_size", c.Pipeline.BatchSize, 1, 1024)
	l.between("state_controller.max_concurrency", c.StateController.MaxConcurrency, 1, unbounded)
	l.checkExplorer(&c.SiteExplorer)

	l.distinct("changes.racks", c.Changes.Racks)
	l.positive("changes.max_clock_skew", c.Changes.MaxClockSkew)
	l.positive("changes.settle_time", c.Changes.SettleTime)
	if safe := Default().Changes.SettleTime; c.Changes.SettleTime.Duration < safe.Duration && c.ChangesHardware() {
		l.warn("changes.settle_time",
			"is below %s, which is for a simulator only: a real BMC could be restarted in mid-flash", safe)
	}
	if c.Changes.PowerOnInterval.Duration < 0 {
		l.fail("changes.power_on_interval", "cannot be negative")
	}

	f := c.Firmware
	l.between("firmware_global.concurrency_limit", f.ConcurrencyLimit, 1, 1_000_000) // each slot is a stored row
	l.between("firmware_global.max_attempts", f.MaxAttempts, 1, unbounded)
	l.between("firmware_global.failure_limit", f.FailureLimit, 1, unbounded)
	l.interval("firmware_global.run_interval", &c.Firmware.RunInterval)
	l.positive("firmware_global.upload_timeout", f.UploadTimeout)
	l.positive("firmware_global.task_timeout", f.TaskTimeout)
	l.positive("firmware_global.reset_timeout", f.ResetTimeout)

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
	l.between("site_explorer.concurrent_explorations", s.ConcurrentExplorations, 1, 1_000_000)
	l.between("site_explorer.explorations_per_run", s.ExplorationsPerRun, 0, unbounded)
	l.between("site_explorer.machines_created_per_run", s.MachinesCreatedPerRun, 0, unbounded)
	l.between("site_explorer.override_target_port", int(s.OverrideTargetPort), 1, math.MaxUint16)
	l.interval("site_explorer.run_interval", &s.RunInterval)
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

package redfish

import (
	"context"

	"github.com/muster/muster/pkg/inventory"
)

// settingsDriver is how one vendor's BMCs take settings. The zero value is standard Redfish.
type settingsDriver struct {
	// stagedBIOS names the child of the BIOS resource that takes settings, where the resource links to none.
	stagedBIOS string
	// patchesLiveBIOS says that changes go to the BIOS resource itself, and only show in its settings resource.
	patchesLiveBIOS bool
	// jobs is set where staged BIOS and boot settings are applied only by a job.
	jobs jobQueue

	// bootSteps replaces [bootReading.standardSteps]. It returns none if the port has no boot option.
	bootSteps func(ctx context.Context, b *bootReading) ([]bootStep, error)
	// bootAdvice tells an operator how to give a port a boot option.
	bootAdvice string

	// readNTP replaces [standardNTP].
	readNTP func(ctx context.Context, m *managerReading) (ntpSettings, error)
	// writeTime replaces [standardTime].
	writeTime func(ctx context.Context, m *managerReading, text string) error

	// demand is set where the BMC has its own way to demand a new password.
	demand *vendorDemand
}

// jobQueue is a BMC's queue of configuration jobs.
type jobQueue interface {
	// read returns the queue's link, and whether a job waits in it to apply the staged settings at the next boot.
	read(ctx context.Context, c *Client, r *inventory.Report) (queue link, waiting bool, _ error)
	// checkFree fails with [ClassBusy] while a job keeps more settings from being staged.
	checkFree(ctx context.Context, c *Client, r *inventory.Report) error
	// ensure queues a job for the settings, unless a job is waiting.
	ensure(ctx context.Context, c *Client, r *inventory.Report, settings link) error
}

// jobsOf returns nil for a BMC that applies staged settings without a job.
func jobsOf(r *inventory.Report) jobQueue { return driverOf(r).settings.jobs }

package redfish

import (
	"context"

	"github.com/muster/muster/pkg/inventory"
)

// settingsDriver is how one vendor's BMCs take settings. The zero value is standard Redfish.
type settingsDriver struct {
	// stagedBIOS returns the place for BIOS settings when the BIOS resource links to none.
	stagedBIOS func(root *Root, bios link) link
	// jobs is set where staged BIOS and boot settings are applied only by a job.
	jobs jobQueue
}

// jobQueue is a BMC's queue of configuration jobs.
type jobQueue interface {
	// read returns the queue's link, and whether a job waits in it to apply the staged settings at the next boot.
	read(ctx context.Context, c *Client, r *inventory.Report) (queue link, waiting bool, _ error)
	// ensure queues a job for the settings, unless a job is waiting.
	ensure(ctx context.Context, c *Client, r *inventory.Report, settings link) error
}

// jobsOf returns nil for a BMC that applies staged settings without a job.
func jobsOf(r *inventory.Report) jobQueue { return driverOf(r).settings.jobs }

package redfish

import (
	"cmp"
	"context"
	"net/http"

	"github.com/muster/muster/pkg/inventory"
)

// openJobShape tells whether a job will apply BIOS settings at the next boot.
var openJobShape = shape[bool]{
	needs: []string{"JobState"},
	decode: func(_ string, n node) bool {
		about := n.get("JobType").text() + " " + n.get("Name").text() + " " + n.get("TargetSettingsURI").text()
		state := taskState(n)
		open := state == TaskRunning || state == TaskScheduled
		return open && containsFold(about, "biosconfiguration", "bios.setup", "/bios/settings")
	},
}

// findJob returns an iDRAC's job queue, and whether a configuration job waits in it.
func (c *Client) findJob(ctx context.Context, r *inventory.Report) (queue link, open bool, _ error) {
	m, err := c.getPath(ctx, "manager", r.ManagerPath)
	if err != nil {
		return "", false, err
	}
	queue = cmp.Or(m.body().get("Links", "Oem", "Dell", "Jobs").link(), link(r.ManagerPath).child("Jobs"))
	members, err := openJobShape.list(ctx, c, queue)
	if err != nil {
		return "", false, err
	}
	for _, m := range members {
		if open, err := openJobShape.load(ctx, c, m); open || err != nil && !isMissing(err) {
			return queue, open, err
		}
	}
	return queue, false, nil
}

// ensureJob queues a configuration job, unless one is waiting: an iDRAC takes only one.
func (c *Client) ensureJob(ctx context.Context, r *inventory.Report, settings link) error {
	queue, open, err := c.findJob(ctx, r)
	if open || err != nil {
		return err
	}
	_, err = c.change(ctx, http.MethodPost, queue, "", properties{"TargetSettingsURI": settings.path()})
	return c.unlessJobWaits(ctx, r, err)
}

// unlessJobWaits forgives a refusal that a waiting job explains.
func (c *Client) unlessJobWaits(ctx context.Context, r *inventory.Report, refusal error) error {
	if wasTurnedDown(refusal) {
		if _, open, _ := c.findJob(ctx, r); open {
			return nil
		}
	}
	return refusal
}

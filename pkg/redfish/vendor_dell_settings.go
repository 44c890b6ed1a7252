package redfish

import (
	"cmp"
	"context"
	"net/http"

	"github.com/muster/muster/pkg/inventory"
)

var dellSettings = settingsDriver{jobs: dellJobs{}}

// dellJobs is an iDRAC's job queue, which holds one configuration job at a time.
type dellJobs struct{}

func (j dellJobs) ensure(ctx context.Context, c *Client, r *inventory.Report, settings link) error {
	queue, waiting, err := j.read(ctx, c, r)
	if waiting || err != nil {
		return err
	}
	_, err = c.change(ctx, http.MethodPost, queue, "", properties{"TargetSettingsURI": settings.path()})
	return c.unlessJobWaits(ctx, r, err)
}

// dellJobShape tells whether a job will apply BIOS settings at the next boot.
var dellJobShape = shape[bool]{
	needs: []string{"JobState"},
	decode: func(_ string, n node) bool {
		about := n.get("JobType").text() + " " + n.get("Name").text() + " " + n.get("TargetSettingsURI").text()
		state := taskState(n)
		open := state == TaskRunning || state == TaskScheduled
		return open && containsFold(about, "biosconfiguration", "bios.setup", "/bios/settings")
	},
}

func (dellJobs) read(ctx context.Context, c *Client, r *inventory.Report) (queue link, waiting bool, _ error) {
	manager, err := c.getPath(ctx, "manager", r.ManagerPath)
	if err != nil {
		return "", false, err
	}
	queue = cmp.Or(manager.body().get("Links", "Oem", "Dell", "Jobs").link(), link(r.ManagerPath).child("Jobs"))
	members, err := dellJobShape.list(ctx, c, queue)
	if err != nil {
		return "", false, err
	}
	for _, m := range members {
		waiting, err := dellJobShape.load(ctx, c, m)
		if waiting || err != nil && !isMissing(err) {
			return queue, waiting, err
		}
	}
	return queue, false, nil
}

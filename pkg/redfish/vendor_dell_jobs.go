package redfish

import (
	"cmp"
	"context"
	"net/http"

	"github.com/muster/muster/pkg/inventory"
)

// dellJobs is an iDRAC's job queue, which holds one configuration job at a time.
type dellJobs struct{}

// dellJob is a job that applies BIOS settings or a boot order. The zero value is no job.
type dellJob struct {
	id string
	// running says that the host is applying it now, and must not be restarted.
	running bool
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

var dellOpenJobShape = shape[dellJob]{
	needs: dellJobShape.needs,
	decode: func(id string, n node) dellJob {
		if !dellJobShape.decode(id, n) {
			return dellJob{}
		}
		return dellJob{id: id, running: !equalsFold(n.get("JobState").text(), "Scheduled")}
	},
}

func (dellJobs) find(ctx context.Context, c *Client, r *inventory.Report) (queue link, _ dellJob, _ error) {
	manager, err := c.getPath(ctx, "manager", r.ManagerPath)
	if err != nil {
		return "", dellJob{}, err
	}
	queue = cmp.Or(dellLinks(manager).get("Jobs").link(), link(r.ManagerPath).child("Jobs"))
	members, err := dellOpenJobShape.list(ctx, c, queue)
	if err != nil {
		return "", dellJob{}, err
	}
	for _, m := range members {
		job, err := dellOpenJobShape.load(ctx, c, m)
		if job.id != "" || err != nil && !isMissing(err) {
			return queue, job, err
		}
	}
	return queue, dellJob{}, nil
}

func (j dellJobs) read(ctx context.Context, c *Client, r *inventory.Report) (queue link, waiting bool, _ error) {
	queue, job, err := j.find(ctx, c, r)
	return queue, job.id != "", err
}

func (j dellJobs) checkFree(ctx context.Context, c *Client, r *inventory.Report) error {
	_, job, err := j.find(ctx, c, r)
	switch {
	case err != nil || job.id == "":
		return err
	case job.running:
		return failure(ClassBusy, "the iDRAC takes no more settings until its job %s has ended", job.id)
	}
	e := failure(ClassBusy, "the iDRAC takes no more settings until the host restarts and runs the job %s", job.id)
	e.AwaitsRestart = true
	return e
}

func (j dellJobs) ensure(ctx context.Context, c *Client, r *inventory.Report, settings link) error {
	queue, waiting, err := j.read(ctx, c, r)
	if waiting || err != nil {
		return err
	}
	_, err = c.change(ctx, http.MethodPost, queue, "", properties{"TargetSettingsURI": settings.path()})
	if hasClass(err, ClassRedfish, ClassBusy) {
		// The queue may have been slow to list a job that the iDRAC made by itself.
		if _, waiting, _ := j.read(ctx, c, r); waiting {
			return nil
		}
	}
	return err
}

package sim

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/lab/sim/model"
)

// dellJob is the rest of a task. An iDRAC shows each of its jobs as a task too, for a while.
type dellJob struct {
	// name replaces the task's, if it is set.
	name string
	// A purged job is no longer a task. A deleted one is gone, but its id is not used again.
	purged, deleted bool
}

func (j dellJob) isTask() bool { return !j.purged && !j.deleted }

func dellJobOf(s *state, id string) dellJob { return ownState[dellState](s).jobs[id] }

func setDellJob(b *BMC, id string, job dellJob) {
	own := editOwnState[dellState](b)
	own.jobs = merged(own.jobs, map[string]dellJob{id: job})
}

func (dell) taskID(n int) string { return "JID_" + strconv.Itoa(100_000_000+n) }

// accepted sends no body, and an iDRAC 8 names the job and not the task.
func (dell) accepted(b *BMC, id string) answer {
	collection := model.Tasks
	if site := b.site(); !isIDRAC9(site) {
		collection = site.Manager + "/Jobs"
	}
	return answer{status: http.StatusAccepted}.with("Location", collection+"/"+id)
}

// restarted keeps the jobs, and purges the tasks that have completed. So the task of an update of
// the iDRAC itself ends in a 404 [DeviceFirmwareMultipartUploadREDFISH.py; bmclib, providers/dell].
func (dell) restarted(b *BMC) {
	for _, t := range b.tasks {
		if t.state == taskCompleted && t.status == "OK" {
			job := dellJobOf(&b.state, t.id)
			job.purged = true
			setDellJob(b, t.id, job)
		}
	}
}

// isDellJobs reports whether a path is that of Dell's own job collection, which has two on an iDRAC 9.
func isDellJobs(site *model.Site, uri string) bool {
	rest, ok := strings.CutPrefix(uri, site.Manager)
	return ok && (rest == "/Jobs" || rest == "/Oem/Dell/Jobs" && isIDRAC9(site))
}

// dellJobBody returns a collection of jobs or tasks, or one job, or nil.
func dellJobBody(v *view, uri string) object {
	list := func(of string, shows func(dellJob) bool) object {
		hidden := func(member string) bool { return !shows(dellJobOf(&v.state, path.Base(member))) }
		return model.Collection(uri, of, slices.DeleteFunc(v.taskPaths(uri), hidden)...)
	}
	exists := func(j dellJob) bool { return !j.deleted }
	switch {
	case uri == model.Tasks:
		return list("Task", dellJob.isTask)
	case isDellJobs(v.site, uri):
		return list("DellJob", exists)
	case uri == model.Jobs && isIDRAC9(v.site):
		return list("Job", exists)
	case len(v.tasks) == 0:
		return nil
	}
	switch t, ok := v.shownTask(path.Base(uri)); {
	case !ok || dellJobOf(&v.state, t.id).deleted:
		return nil
	case isDellJobs(v.site, path.Dir(uri)):
		return merged(describeDellJob(&v.state, t), object{"@odata.id": uri})
	case path.Dir(uri) == model.Jobs && isIDRAC9(v.site):
		return describeAsJob(uri, dell{}.describeTask(&v.state, t))
	}
	return nil
}

// describeAsJob shows the body of a task as the standard's job service does.
func describeAsJob(uri string, task object) object {
	return object{
		"@odata.id": uri, "@odata.type": "#Job.v1_0_7.Job", "Id": path.Base(uri), "Name": task["Name"],
		"JobState": task["TaskState"], "JobStatus": task["TaskStatus"],
		"PercentComplete": task["PercentComplete"], "Messages": task["Messages"],
	}
}

// describeDellJob uses the sentences that Dell's scripts wait for, since clients match them.
func describeDellJob(s *state, t task) object {
	state, text, percent := string(t.state), t.message, 0
	switch {
	case t.state == taskStaged && s.flashStyle == FlashByStagedTask:
		text, percent = "Reboot the server to apply the update.", 100
	case t.state == taskStaged || t.state == taskPending:
		state, text = "Scheduled", "Task successfully scheduled."
	case t.state == taskCompleted && t.status == "OK":
		text, percent = "Job completed successfully.", 100
	case t.state == taskCompleted:
		state, percent = "CompletedWithErrors", 100
	case !t.end.IsZero():
		state, percent = "Failed", 100
	}
	jobTypes := map[string]string{
		flashTaskName: "FirmwareUpdate", dellConfigJobName: "BIOSConfiguration", dellImportJobName: "ImportConfiguration",
	}
	return object{
		"@odata.type": "#DellJob.v1_2_0.DellJob", "Description": "Job Instance", "Id": t.id,
		"Name": cmp.Or(dellJobOf(s, t.id).name, t.name), "JobType": jobTypes[t.name],
		"JobState": state, "Message": text, "PercentComplete": percent,
	}
}

// describeTask has the job under Oem, which is where bmclib reads the state.
func (d dell) describeTask(s *state, t task) object {
	job := describeDellJob(s, t)
	t.message, _ = job["Message"].(string)
	body := d.standard.describeTask(s, t)
	body["Name"], body["PercentComplete"], body["Oem"] = job["Name"], job["PercentComplete"], object{"Dell": job}
	return body
}

func deleteDellJob(b *BMC, r *request) answer {
	return deleteDellJobQueue(b, r, dellJobChoice{path.Base(r.path)})
}

type dellJobChoice struct{ JobID string }

// deleteDellJobQueue deletes one job, or all. libredfish clears the queue before each change of settings.
func deleteDellJobQueue(b *BMC, r *request, choice dellJobChoice) answer {
	const all = "JID_CLEARALL"
	chosen := slices.DeleteFunc(slices.Clone(b.tasks), func(t task) bool {
		return choice.JobID != all && t.id != choice.JobID || dellJobOf(&b.state, t.id).deleted
	})
	runs := func(t task) bool { return t.id == b.flashTask || t.state == taskRunning && b.booting }
	switch {
	case len(chosen) == 0 && choice.JobID != all:
		return notFound(r.path)
	case slices.ContainsFunc(chosen, runs):
		return dellNotReady()
	}
	for _, t := range chosen {
		dropDellJob(b, t.id)
	}
	return dellSuccess()
}

// dropDellJob also discards what the job was to apply [249].
func dropDellJob(b *BMC, id string) {
	setDellJob(b, id, dellJob{deleted: true})
	b.deferred = slices.DeleteFunc(b.deferred, func(f deferredFlash) bool { return f.task == id })
	if own := editOwnState[dellState](b); own.job == id {
		own.job, b.pending = "", settings{}
	}
}

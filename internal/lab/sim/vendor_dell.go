package sim

import (
	"cmp"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/tree"
)

func init() { vendors["dell"] = dell{} }

// dell is an iDRAC.
type dell struct{ standard }

type dellState struct {
	// job is the id of the scheduled configuration job.
	job string
}

func (d dell) write(b *BMC, r *request) answer {
	switch write := r.route().Write; {
	case r.Method == http.MethodPost && isDellJobs(r.site, r.path):
		return withBody(createDellJob)(b, r)
	case r.Method == http.MethodPatch && write == model.PatchBIOS:
		return b.patch(r, withBody(patchDellBIOS))
	case r.Method == http.MethodPost && write == model.ResetSystem:
		return withBody(resetDell)(b, r)
	}
	return d.standard.write(b, r)
}

// resetDell refuses an action that does not fit the power state.
func resetDell(b *BMC, r *request, action resetAction) answer {
	fits := b.on
	switch action.ResetType {
	case "On", "ForceOn":
		fits = !b.on
	case "PowerCycle", "PushPowerButton":
		fits = true
	}
	if !fits && r.route().Allows(action.ResetType) {
		return refuse(http.StatusConflict, "ResourceInUse", "The server's power is already "+b.powerState()+".")
	}
	return b.reset(r, action)
}

func patchDellBIOS(b *BMC, r *request, patch biosPatch) answer {
	if ownState[dellState](&b.state).job != "" {
		return dellJobExists()
	}
	a := b.patchBIOS(r, patch)
	if a.refuses() || patch.When == nil {
		return a
	}
	return answer{status: http.StatusAccepted}.with("Location", model.Tasks+"/"+scheduleDellJob(b, r))
}

// createDellJob commits the pending attributes, which no boot applies otherwise.
func createDellJob(b *BMC, r *request, job struct{ TargetSettingsURI, StartTime, EndTime string }) answer {
	switch {
	case r.site.Routes[tree.Key(job.TargetSettingsURI)].Write != model.PatchBIOS:
		return notInList(job.TargetSettingsURI, "TargetSettingsURI")
	case ownState[dellState](&b.state).job != "":
		return dellJobExists()
	case len(b.pending.bios) == 0:
		return nothingToDo()
	}
	return answer{status: http.StatusOK}.with("Location", r.path+"/"+scheduleDellJob(b, r))
}

func scheduleDellJob(b *BMC, r *request) string {
	id := b.addTask("Configure: BIOS.Setup.1-1", taskPending, r.path)
	editOwnState[dellState](b).job = id
	return id
}

func dellJobExists() answer {
	return badRequest("ResourceInUse", "A job for the pending settings exists already; restart the host to run it.")
}

func (dell) beginBoot(b *BMC) (end func()) {
	pending, job := b.pending, ownState[dellState](&b.state).job
	if job == "" {
		pending.bios = nil
	}
	return func() {
		b.applySettings(pending)
		if job != "" {
			editOwnState[dellState](b).job = ""
			b.endTask(job, taskCompleted, "OK", "The settings were applied.")
		}
	}
}

// restarted keeps the tasks, which an iDRAC stores.
func (dell) restarted(*BMC) {}

func (dell) taskID(n int) string { return "JID_" + strconv.Itoa(100_000_000+n) }

func (dell) accepted(_ *BMC, id string) answer {
	return answer{status: http.StatusAccepted}.with("Location", model.Tasks+"/"+id)
}

// isDellJobs reports whether a path is one of the two that the job collection has.
func isDellJobs(site *model.Site, uri string) bool {
	rest, ok := strings.CutPrefix(uri, site.Manager)
	return ok && (rest == "/Jobs" || rest == "/Oem/Dell/Jobs")
}

func (d dell) resource(v *view, uri string) *tree.Resource {
	if isDellJobs(v.site, uri) {
		return tree.Compile(model.Collection(uri, "DellJob", v.taskPaths(uri)...))
	}
	if len(v.tasks) > 0 && isDellJobs(v.site, path.Dir(uri)) {
		if t, ok := v.shownTask(path.Base(uri)); ok {
			return tree.Compile(describeDellJob(uri, t))
		}
	}
	return d.standard.resource(v, uri)
}

// describeDellJob shows a task as the iDRAC's own job list does.
func describeDellJob(uri string, t task) object {
	states := map[taskState]string{taskPending: "Scheduled", taskException: "Failed", taskInterrupted: "Failed"}
	jobType := "BIOSConfiguration"
	if t.name == flashTaskName {
		jobType = "FirmwareUpdate"
	}
	return object{
		"@odata.id": uri, "@odata.type": "#DellJob.v1_2_0.DellJob", "Id": t.id, "Name": t.name,
		"JobState": cmp.Or(states[t.state], string(t.state)), "JobType": jobType, "Message": t.message,
	}
}

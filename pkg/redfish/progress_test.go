package redfish_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/redfish"
	"github.com/muster/muster/test/harness/capturetest"
)

func TestNoCaptureShowsAnUpdateInProgress(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join(capturetest.Dir(t), "*.json.gz"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found no captures: %v", err)
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json.gz")
		c := serveCapture(t, name).loggedIn()
		status, err := c.UpdateStatus(t.Context())
		if err != nil || status.State == redfish.UpdateRunning {
			t.Errorf("%s: the status is %+v: %v", name, status, err)
		}
		read, err := c.FirmwareMatching(t.Context(), noMember)
		if err != nil || len(read.Updating)+len(read.Unread) > 0 {
			t.Errorf("%s: updating are %v, and unread %v: %v", name, read.Updating, read.Unread, err)
		}
		// Some list tasks, but none about firmware.
		tasks, err := c.UpdateTasks(t.Context())
		if err != nil || len(tasks) > 0 {
			t.Errorf("%s: the update tasks are %v: %v", name, tasks, err)
		}
	}
}

func TestUpdateStatusIsReadWhereEachCaptureHasIt(t *testing.T) {
	t.Parallel()
	for name, keys := range map[string][]string{
		"gigabyte-h262":       {"Oem", "AMIUpdateService", "UpdateInformation", "UpdateStatus"},
		"nvidia-dgx-h100":     {"Oem", "Ami", "UpdateStatus"},
		"hpe-dl385-gen10plus": {"Oem", "Hpe", "State"},
	} {
		b := serveCapture(t, name)
		c := b.loggedIn()
		for word, want := range map[string]redfish.UpdateState{
			"Idle": redfish.UpdateIdle, "Flashing": redfish.UpdateRunning, "Writing": redfish.UpdateRunning,
			"SomethingNew": redfish.UpdateRunning, "Complete": redfish.UpdateSucceeded,
			"Completed": redfish.UpdateSucceeded, "Error": redfish.UpdateFailed,
		} {
			b.edit("/UpdateService", func(o object) {
				last := len(keys) - 1
				for _, key := range keys[:last] {
					o, _ = o[key].(object)
				}
				if _, ok := o[keys[last]]; !ok {
					t.Fatalf("%s has no %v", name, keys)
				}
				o[keys[last]] = word
			})
			got, err := c.UpdateStatus(t.Context())
			must(t, err)
			equal(t, name+" "+word, got.State, want)
		}
	}
}

func noMember(string) bool { return false }

func TestAMemberThatIsBeingWrittenIsNamed(t *testing.T) {
	t.Parallel()
	b := serveCapture(t, "hpe-cray-ex425")
	c := b.loggedIn()
	for _, status := range []object{{"State": "Updating"}, {"State": "Enabled", "Health": "UPDATING"}} {
		b.set("/UpdateService/FirmwareInventory/BMC", "Status", status)
		got, err := c.FirmwareMatching(t.Context(), noMember)
		must(t, err)
		equal(t, "updating", got.Updating, []string{"BMC"})
	}
}

func TestTasksAboutFirmwareAreToldFromOthers(t *testing.T) {
	t.Parallel()
	for want, tasks := range map[int][]object{
		0: {{"Name": "Computer Reset"}, {"Name": "Configure: BIOS.Setup.1-1"}, {"Name": "Task 3"}},
		1: {
			{"Name": "Firmware Update: BIOS"},
			{"Name": "Task 0", "Payload": object{"TargetUri": v1 + "/UpdateService/update-multipart"}},
			{"Name": "Task 0", "Messages": []object{{"MessageId": "Update.1.0.TransferringToComponent"}}},
		},
	} {
		for _, task := range tasks {
			b := newHost(t)
			b.add("/TaskService/Tasks/1", plus(task, object{"TaskState": "Running"}))
			got, err := b.loggedIn().UpdateTasks(t.Context())
			if err != nil || len(got) != want {
				t.Errorf("%v: got %v, want %d: %v", task, got, want, err)
			}
		}
	}
}

func TestAReplyWithoutAnEndIsNoSuccess(t *testing.T) {
	t.Parallel()
	b := newHost(t)
	c := b.loggedIn()
	for _, example := range []struct {
		path, body string
		want       redfish.TaskState
	}{
		{"/TaskService/Tasks/1", `{"TaskState":"UserIntervention"}`, redfish.TaskStaged},
		{"/TaskService/Tasks/2", `{"TaskState":"Pending","Oem":{"Dell":{"JobState":"UserIntervention"}}}`, redfish.TaskStaged},
		{"/TaskService/Tasks/JID_1", `{"Id":"JID_1","TaskState":"Pending"}`, redfish.TaskScheduled},
		{"/TaskService/Tasks/JID_2", `{"Id":"JID_2","TaskState":"Pending","Oem":{"Dell":{"JobState":"Downloading"}}}`, redfish.TaskRunning},
		{"/TaskService/Tasks/JID_3", `{"Id":"JID_3","TaskState":"Completed with Errors"}`, redfish.TaskDoubtful},
		{"/TaskService/Tasks/3", `{}`, redfish.TaskGone},
		{"/staged-image", `{"@odata.id":"/redfish/v1/staged-image"}`, redfish.TaskGone},
	} {
		b.on("GET "+example.path, answer(200, example.body))
		got, err := c.Task(t.Context(), v1+example.path)
		must(t, err)
		equal(t, example.body, got.State, example.want)
	}
}

func TestAnUnreadableMemberMattersOnlyIfItMayBeWanted(t *testing.T) {
	t.Parallel()
	const members = "/UpdateService/FirmwareInventory/"
	b := serveCapture(t, "hpe-cray-ex425")
	b.on("GET "+members+"BMC", answer(500, ""))
	c := b.loggedIn()
	isBMC := func(id string) bool { return id == "BMC" }
	isOther := func(id string) bool { return id != "BMC" }
	read, err := c.FirmwareMatching(t.Context(), isOther)
	must(t, err)
	equal(t, "unread", read.Unread, []string{"BMC"})
	_, err = c.FirmwareMatching(t.Context(), isBMC)
	wantClass(t, err, redfish.ClassRedfish)

	// Where a link does not give its member's id, the unread one may have any.
	b.set(members+read.Firmware[0].ID, "Id", "another")
	_, err = c.FirmwareMatching(t.Context(), isOther)
	wantClass(t, err, redfish.ClassRedfish)
}

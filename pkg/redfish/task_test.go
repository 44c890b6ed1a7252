package redfish_test

import (
	"testing"

	"github.com/muster/muster/pkg/redfish"
)

func TestATaskThatHandsOverToAJobEndsWithThatJob(t *testing.T) {
	t.Parallel()
	const job = "/JobService/Jobs/JobR000004-Update"
	b := newHost(t)
	b.add("/TaskService/Tasks/1", object{
		"TaskState": "Completed",
		"Messages":  []object{{"MessageId": "Update.1.0.OperationTransitionedToJob", "MessageArgs": []string{v1 + job}}},
	})
	c := b.loggedIn()
	for _, example := range []struct {
		status int
		body   string
		want   redfish.TaskState
	}{
		{200, `{"JobState":"Running"}`, redfish.TaskRunning},
		{200, `{"JobState":"Exception"}`, redfish.TaskFailed},
		{200, `{"JobState":"Completed"}`, redfish.TaskSucceeded},
		{200, `{}`, redfish.TaskGone},
		{404, ``, redfish.TaskGone},
	} {
		b.on("GET "+job, answer(example.status, example.body))
		task, err := c.Task(t.Context(), v1+"/TaskService/Tasks/1")
		must(t, err)
		equal(t, "the task with "+example.body, task.State, example.want)
		listed, err := c.UpdateTasks(t.Context())
		if err != nil || len(listed) != 1 || listed[0].State != example.want {
			t.Errorf("with %s, the list is %v, want one that is %s: %v", example.body, listed, example.want, err)
		}
	}
}

func TestATaskThatWillGoOnHasNotEnded(t *testing.T) {
	t.Parallel()
	b := newHost(t)
	c := b.loggedIn()
	for body, want := range map[string]redfish.TaskState{
		`{"TaskState":"Interrupted"}`:                                      redfish.TaskRunning,
		`{"TaskState":"Interrupted","TaskStatus":"Critical"}`:              redfish.TaskFailed,
		`{"TaskState":"Starting","Oem":{"Dell":{"JobState":"Scheduled"}}}`: redfish.TaskScheduled,
		`{"JobState":"Scheduled"}`:                                         redfish.TaskScheduled,
	} {
		b.on("GET /TaskService/Tasks/1", answer(200, body))
		task, err := c.Task(t.Context(), v1+"/TaskService/Tasks/1")
		must(t, err)
		equal(t, body, task.State, want)
	}
}

package preingest

import (
	"testing"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/pkg/redfish"
)

func TestEachStepOfAFlashLeadsOnByWhatWasRead(t *testing.T) {
	older, newer := &installed{version: "1.0"}, &installed{version: "2.0"}
	task := func(state redfish.TaskState) *evidence { return &evidence{task: state} }
	behind := func(parts ...string) *installed { return &installed{version: "1.0", behind: parts} }
	done, failed := task(redfish.TaskSucceeded), task(redfish.TaskFailed)
	off := rules.Sequence{Actions: []rules.Action{rules.PowerOn}, SwitchedOff: true}
	longAgo := noon.Add(-24 * time.Hour)
	for name, c := range map[string]struct {
		flash flash
		read  reading
		step  step
		need  need
	}{
		"an upload first reads":            {flash{Step: stepUpload}, reading{}, stepUpload, needVersion},
		"the version is old":               {flash{Step: stepUpload}, reading{older, nil}, stepUpload, needUpload},
		"the report was out of date":       {flash{Step: stepUpload}, reading{newer, nil}, stepDropped, needNothing},
		"the version cannot be read":       {flash{Step: stepUpload}, reading{&installed{}, nil}, stepDropped, needNothing},
		"a sent image needs evidence":      {flash{Step: stepSent}, reading{}, stepSent, needEvidence},
		"time is no evidence":              {flash{Step: stepSent, Since: longAgo}, reading{nil, task("")}, stepSent, needNothing},
		"the task runs":                    {flash{Step: stepTask}, reading{newer, task(redfish.TaskRunning)}, stepTask, needNothing},
		"the task is done":                 {flash{Step: stepTask}, reading{older, done}, stepActivate, needNothing},
		"the image runs already":           {flash{Step: stepTask}, reading{newer, done}, stepConfirmed, needNothing},
		"the image is staged":              {flash{Step: stepTask}, reading{nil, task(redfish.TaskStaged)}, stepActivate, needNothing},
		"a failure is checked":             {flash{Step: stepTask}, reading{nil, failed}, stepTask, needVersion},
		"the task failed":                  {flash{Step: stepTask}, reading{older, failed}, stepFailed, needNothing},
		"it failed, yet is installed":      {flash{Step: stepTask}, reading{newer, failed}, stepConfirmed, needNothing},
		"it failed with the host off":      {flash{Step: stepTask, Activation: off}, reading{nil, failed}, stepActivate, needNothing},
		"no reset without evidence":        {flash{Step: stepActivate}, reading{}, stepSent, needNothing},
		"a reset after the end":            {flash{Step: stepActivate, Ended: true}, reading{}, stepActivate, needActivation},
		"the new version shows":            {flash{Step: stepConfirm}, reading{newer, nil}, stepConfirmed, needNothing},
		"it may yet show":                  {flash{Step: stepConfirm, Ended: true}, reading{older, nil}, stepConfirm, needNothing},
		"no second reset without evidence": {flash{Step: stepConfirm, Since: longAgo}, reading{older, nil}, stepSent, needNothing},
		"the task met a lockdown": {
			flash{Step: stepTask}, reading{older, &evidence{task: redfish.TaskFailed, obstacle: redfish.ClassLockdown}},
			stepDropped, needNothing,
		},
		"the first of two parts shows it": {
			flash{Step: stepConfirm, Remaining: 1}, reading{behind("b"), nil}, stepConfirmed, needNothing,
		},
		"neither part shows it": {
			flash{Step: stepConfirm, Remaining: 1}, reading{behind("a", "b"), nil}, stepConfirm, needNothing,
		},
		"only some parts are listed yet": {
			flash{Step: stepConfirm, Parts: 8}, reading{&installed{version: "2.0", parts: 3}, nil}, stepConfirm, needNothing,
		},
		"an installation outlasts its task": {
			flash{Step: stepTask}, reading{older, &evidence{task: redfish.TaskSucceeded, needsVersion: true}},
			stepTask, needNothing,
		},
		"the parts cannot be read": {
			flash{Step: stepConfirm, Remaining: 1}, reading{&installed{}, nil}, stepConfirm, needNothing,
		},
		"a second reset": {
			flash{Step: stepConfirm, Since: longAgo, Ended: true}, reading{older, nil}, stepActivate, needNothing,
		},
		"no third reset": {
			flash{Step: stepConfirm, Since: longAgo, Ended: true, Retries: 1}, reading{older, nil}, stepFailed, needNothing,
		},
	} {
		f := hostVisit(flashing(c.flash)).flasher()
		if need := flashSteps[f.Step](f, c.read); need != c.need || f.Step != c.step {
			t.Errorf("%s: got step %s and need %d, want %s and %d", name, f.Step, need, c.step, c.need)
		}
	}
}

func TestOnlyARefusalOfTheImageFailsAnUpload(t *testing.T) {
	refusal := func(class redfish.Class) error { return &rules.SendError{Err: &redfish.Error{Class: class}} }
	for name, c := range map[string]struct {
		err   error
		blame bool
		want  step
	}{
		"accepted":        {nil, true, stepTask},
		"refused":         {refusal(redfish.ClassRedfish), true, stepFailed},
		"the BMC is busy": {refusal(redfish.ClassBusy), false, stepUpload},
		"lockdown":        {refusal(redfish.ClassLockdown), false, stepUpload},
		"never sent":      {rules.ErrStale, false, stepUpload},
	} {
		f := hostVisit(flashing(flash{Step: stepUpload, Task: "/task"})).flasher()
		err := f.afterUpload(c.err)
		if f.Step != c.want || f.ReachedBMC != c.blame || (err == nil) != c.blame {
			t.Errorf("%s: got %+v, and %v", name, f.flash, err)
		}
	}
}

func TestAConversationGoesOnOnlyWhileAFlashHasItsSlots(t *testing.T) {
	silence, longAgo := &redfish.Error{Class: redfish.ClassTimeout}, noon.Add(-24*time.Hour)
	for name, c := range map[string]struct {
		before, after     flash
		err               error
		again, late, fail bool
	}{
		"a step is done":       {flash{Step: stepTask}, flash{Step: stepActivate}, nil, true, false, false},
		"a late step is done":  {flash{Step: stepTask, Late: true}, flash{Step: stepActivate}, nil, false, false, false},
		"a step waits":         {flash{Step: stepTask}, flash{Step: stepTask}, nil, false, false, false},
		"a step is overdue":    {flash{Step: stepTask}, flash{Step: stepTask, Since: longAgo}, nil, false, true, false},
		"a short silence":      {flash{Step: stepTask}, flash{Step: stepTask, Since: longAgo}, silence, false, false, false},
		"a long silence":       {flash{Step: stepTask}, flash{Step: stepTask, Silent: longAgo}, silence, false, true, false},
		"silent before upload": {flash{Step: stepUpload}, flash{Step: stepUpload}, silence, false, false, true},
	} {
		f := hostVisit(flashing(c.after)).flasher()
		again, err := f.afterStep(c.before, c.err, false)
		if again != c.again || f.Late != c.late || (err != nil) != c.fail {
			t.Errorf("%s: got %t and %v, with %+v", name, again, err, f.flash)
		}
	}
}

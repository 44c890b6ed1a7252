package sim

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/tree"
)

const lenovoBadImage = "The image failed its verification."

// lenovoTargets takes no target, since the image says what it is for, or else the second bank [the capture].
func lenovoTargets(targets []string) (update, answer) {
	var u update
	for _, target := range targets {
		if target != model.LenovoBackupBank {
			return u, notInList(target, "Targets")
		}
		u.parts = []string{target}
	}
	return u, answer{}
}

// pushLenovoMultipart has one apply time [the capture; libredfish].
func pushLenovoMultipart(b *BMC, r *request) answer {
	var parameters pushParameters
	if refusal, ok := r.updateParameters(&parameters); !ok {
		return refusal
	}
	u, refusal := lenovoTargets(parameters.Targets)
	switch {
	case refusal.refuses():
		return refusal
	case parameters.When != "" && parameters.When != "Immediate":
		return notInList(parameters.When, "@Redfish.OperationApplyTime")
	}
	return b.push(r, u)
}

type lenovoSimpleUpdate struct {
	ImageURI, TransferProtocol, Username, Password string
	Targets                                        []string
}

// simpleUpdateLenovo takes only TFTP and SFTP [the capture]. The simulator speaks neither, so the transfer fails.
func simpleUpdateLenovo(b *BMC, r *request, action lenovoSimpleUpdate) answer {
	protocols := []string{action.TransferProtocol}
	if scheme, _, found := strings.Cut(action.ImageURI, "://"); found {
		protocols = slices.DeleteFunc(append(protocols, strings.ToUpper(scheme)), func(p string) bool { return p == "" })
	}
	for _, protocol := range protocols {
		if protocol != "TFTP" && protocol != "SFTP" {
			return badRequest("ActionParameterValueNotInList", "The protocol must be TFTP or SFTP.",
				protocol, "TransferProtocol")
		}
	}
	if _, refusal := lenovoTargets(action.Targets); refusal.refuses() {
		return refusal
	}
	return b.beginFlash(r, func() { b.failFlash("The transfer failed: the file server did not answer.") })
}

// busy follows the guide, which has the 503 for an XCC3.
func (lenovo) busy(*BMC, *request) answer {
	return unavailable("ServiceTemporarilyUnavailable", "Another update is in progress.")
}

func (lenovo) install(b *BMC, u update) {
	_, isSound := b.componentOf(u.image)
	if !isSound || len(u.parts) > 0 && u.component != ComponentBMC {
		b.failFlash(lenovoBadImage)
		return
	}
	b.flash(u)
}

func (lenovo) written(b *BMC, u update) {
	if slices.Contains(u.parts, model.LenovoBackupBank) {
		editOwnState[lenovoState](b).backup = u.version
	}
}

// accepted shows the task as it is before the image has been verified.
func (l lenovo) accepted(b *BMC, id string) answer {
	a := l.standard.accepted(b, id)
	a.body = b.describe(b.tasks[b.taskIndex(id)])
	return a
}

// lenovoJobPath returns the job that a task has handed over to, or "".
func lenovoJobPath(s *state, t task) string {
	if t.name != flashTaskName || s.flashStyle != FlashByTask || t.message == lenovoBadImage {
		return ""
	}
	return fmt.Sprintf("%s/J%06d", model.Jobs, t.number+1)
}

// describeTask completes as soon as the image is verified, and names the job that writes it [libredfish, standard.rs].
func (l lenovo) describeTask(s *state, t task) object {
	job := lenovoJobPath(s, t)
	if job == "" {
		return l.standard.describeTask(s, t)
	}
	t.state, t.status, t.end = taskCompleted, "OK", t.start
	handOver := message("Update.1.0.OperationTransitionedToJob", "The update goes on in the job at "+job+".", job)
	handOver["Severity"] = "OK"
	return merged(l.standard.describeTask(s, t), object{"Messages": []any{handOver}})
}

// lenovoJobs returns the collection of jobs, or the job of an update, or nil.
func lenovoJobs(v *view, uri string) *tree.Resource {
	if uri != model.Jobs && path.Dir(uri) != model.Jobs {
		return nil
	}
	var jobs []string
	for _, t := range v.tasks {
		switch job := lenovoJobPath(&v.state, t); job {
		case "":
		case uri:
			return tree.Compile(describeAsJob(uri, v.describe(t)))
		default:
			jobs = append(jobs, job)
		}
	}
	if uri != model.Jobs {
		return nil
	}
	return v.withMembers(uri, jobs)
}

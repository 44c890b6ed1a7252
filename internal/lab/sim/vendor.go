package sim

import (
	"net/http"
	"strconv"

	"github.com/muster/muster/internal/lab/sim/tree"
)

// vendor is the habits of one family of BMCs. A vendor embeds [standard], overrides what it does
// otherwise, and calls the embedded method for the rest. It holds no state itself: see [ownState].
// Methods that take a *BMC run under the fleet's lock, and those that take a *view or a *state outside it.
type vendor interface {
	// fit sets up a new BMC as it leaves the factory. The fleet has no network yet.
	fit(b *BMC)

	// respond answers any request, before its login is checked.
	respond(b *BMC, r *request) answer
	// demandPassword answers a request of a user who must change the password. The zero answer lets it through.
	demandPassword(b *BMC, r *request) answer
	// lockdown answers a write under [Faults.Lockdown]. The zero answer lets it through.
	lockdown(b *BMC, r *request) answer
	// read and write answer a request that has logged in.
	read(b *BMC, r *request) answer
	write(b *BMC, r *request) answer

	// resource returns the body at a path, or nil. It serves expansions too.
	resource(v *view, path string) *tree.Resource
	// slot returns the JSON value for tree.Own.At(index). It costs less than amending a body.
	slot(v *view, index int) any

	// busy refuses an update while another runs.
	busy(b *BMC, r *request) answer
	// install takes the image of the running flash, once it has arrived.
	install(b *BMC, u update)
	// written is told that an image is in the chip, before any restart into it.
	written(b *BMC, u update)

	// taskID names the BMC's n'th task, counted from 0.
	taskID(n int) string
	// accepted answers the write that began a task.
	accepted(b *BMC, id string) answer
	describeTask(s *state, t task) object

	// beginBoot is told that the system starts. What it returns runs if the boot reaches its end.
	beginBoot(b *BMC) (end func())
	// bootsFromNetwork reports whether the settings in effect try the wanted port first, over IPv4.
	bootsFromNetwork(b *BMC) bool
	// restarted is told that the BMC has gone away, to restart or for lack of power.
	restarted(b *BMC)
}

// vendors has the habits that a model can name. Each vendor's file adds to it from init.
var vendors = map[string]vendor{"": standard{}}

// ownState returns the vendor's own state for a BMC, which starts as the zero T. A vendor has one such type.
func ownState[T any](s *state) T {
	if own, ok := s.own.(*T); ok {
		return *own
	}
	var zero T
	return zero
}

// editOwnState returns a copy to change, since answers in flight still read the old one.
// The copy is shallow: replace its maps and slices. It is good until the next call.
func editOwnState[T any](b *BMC) *T {
	own := new(ownState[T](&b.state))
	b.own = own
	return own
}

// standard follows the Redfish standard, and nothing else.
type standard struct{}

func (standard) fit(*BMC) {}

func (standard) respond(b *BMC, r *request) answer { return b.respond(r) }

func (standard) demandPassword(_ *BMC, r *request) answer {
	if r.path == r.site.Account {
		return answer{}
	}
	return refuse(http.StatusForbidden, "PasswordChangeRequired", changePasswordFirst, r.site.Account)
}

func (standard) lockdown(*BMC, *request) answer {
	return refuse(http.StatusForbidden, "InsufficientPrivilege", "The BMC is in lockdown, and takes no change.")
}

func (standard) read(b *BMC, r *request) answer { return b.read(r) }

func (standard) write(b *BMC, r *request) answer { return b.write(r) }

func (standard) resource(v *view, path string) *tree.Resource { return v.standardResource(path) }

func (standard) slot(*view, int) any { return nil }

func (standard) busy(*BMC, *request) answer {
	return refuse(http.StatusConflict, "ResourceInUse", "Another update is running.")
}

func (standard) install(b *BMC, u update) { b.flash(u) }

func (standard) written(*BMC, update) {}

func (standard) taskID(n int) string { return strconv.Itoa(n) }

func (standard) accepted(b *BMC, id string) answer {
	body := b.vendor.describeTask(&b.state, b.tasks[b.taskIndex(id)])
	return answer{status: http.StatusAccepted, body: body}.with("Location", taskMonitors+"/"+id)
}

func (standard) describeTask(s *state, t task) object { return s.describe(t) }

func (standard) beginBoot(b *BMC) (end func()) {
	pending := b.pending
	return func() { b.applySettings(pending) }
}

func (standard) bootsFromNetwork(b *BMC) bool { return b.bootsFromNetwork() }

func (standard) restarted(b *BMC) { b.tasks = nil }

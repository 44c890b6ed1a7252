package hardware

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/login"
	"github.com/muster/muster/internal/pace"
	"github.com/muster/muster/internal/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/worker"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Visit is one run of a state machine for one BMC. S is the machine's stored state;
// its zero value, which is not stored, means that nothing is under way.
type Visit[S any] struct {
	*Subject

	State S
	// Passed says that the BMC is done with the phase; it is looked at again only for alerts and late work.
	Passed bool
	// Reopened makes the outcome count even so.
	Reopened bool
	// Cleared says that an operator has asked for failures to be forgotten.
	Cleared bool

	phase    inventory.Phase
	failures int
	stored   []byte
	held     []string
	release  bool
	// login is the one to send, if any is proven; needsLogin asks the explorer for one.
	login      *login.Candidate
	needsLogin bool
	blocked    bool
	outcome    reason.Outcome
	again      *time.Duration
	talk       func(context.Context, *Session[S]) error

	clock, clockRead time.Time
}

// Now estimates the database's clock.
func (v *Visit[S]) Now() time.Time { return v.clock.Add(time.Since(v.clockRead)) }

// Stand says where the BMC stands. Something else will wake it, or nothing need.
func (v *Visit[S]) Stand(o reason.Outcome) { v.outcome, v.again = o, nil }

// Retry says where the BMC stands, and when to look again.
func (v *Visit[S]) Retry(o reason.Outcome, after time.Duration) { v.outcome, v.again = o, &after }

// Talk has fn run against the BMC once the state is stored. Unless fn calls Retry, or fails,
// the state machine runs again as soon as it returns.
func (v *Visit[S]) Talk(meanwhile reason.Outcome, fn func(context.Context, *Session[S]) error) {
	v.Stand(meanwhile)
	v.talk = fn
}

// Hold takes a place at a gate, to keep until Release. If there is none, the BMC waits in line with that outcome.
func (v *Visit[S]) Hold(ctx context.Context, tx *store.Tx, gate store.Gate, inLine reason.Outcome) (bool, error) {
	if v.release = false; v.Holds(gate) {
		return true, nil
	}
	passed, err := tx.Pass(ctx, gate, v.phase, []inventory.MAC{v.MAC})
	if passed == 1 {
		v.held = append(v.held, gate.Name)
	} else {
		v.Stand(inLine)
	}
	return passed == 1, err
}

// HoldHost is Hold for the claim that the BMC shares with its host or its DPUs.
func (v *Visit[S]) HoldHost(ctx context.Context, tx *store.Tx) (bool, error) {
	return v.Hold(ctx, tx, v.HostGate(), reason.HostBusy.Pending("another part of the same machine is being changed"))
}

// Holds reports whether the BMC has a place at the gate.
func (v *Visit[S]) Holds(gate store.Gate) bool { return slices.Contains(v.held, gate.Name) }

// Release gives up the BMC's places now. A run that calls no Hold gives them up when it ends.
func (v *Visit[S]) Release(ctx context.Context, tx *store.Tx) error {
	if len(v.held) == 0 {
		return nil
	}
	v.held = nil
	return tx.GateReleaseIn(ctx, []inventory.MAC{v.MAC}, v.phase)
}

// pausedPoll catches an import that ends a DPU's pause; `resume` does not wait for it.
const pausedPoll = time.Minute

// Permitted reports whether a change may start now. If it must wait, the BMC stands accordingly.
func (v *Visit[S]) Permitted(what string) bool {
	switch p := v.Permission(); p {
	case Paused:
		v.Retry(reason.Paused.Blocked("changes are paused; next is to %s", what), pace.Jitter(pausedPoll))
	case HostUnknown:
		v.Stand(reason.DPUUnclaimed.Blocked("no one expected host lists serial %s; once one does, next is to %s", v.Endpoint.Serial, what))
	default:
		return p == Allowed
	}
	return false
}

// blockedAfter is how many failed conversations in a row make a BMC count as blocked.
const blockedAfter = 3

// settle turns a conversation's error into an outcome.
func (v *Visit[S]) settle(err error) {
	settings := v.Config.SiteExplorer
	switch {
	case err == nil:
		v.failures = 0
	case errors.Is(err, errInLine):
		v.Stand(reason.PowerQueue.Pending("one machine in its rack is powered on every %s", v.Config.Changes.PowerOnInterval.Duration))
	case errors.Is(err, errPaused):
		v.Retry(reason.Paused.Blocked("changes are paused in mid-way"), pace.Jitter(pausedPoll))
	case errors.Is(err, errNoLogin):
		v.needsLogin = true
		v.Retry(reason.AwaitingLogin.Pending("%v", err), pace.Jitter(settings.MaxRetryInterval.Duration))
	case errors.Is(err, errStale), errors.Is(err, worker.ErrClaimLost), errors.Is(err, context.Canceled), store.Unavailable(err) && bmc.ClassOf(err) == "":
		v.Retry(v.outcome, time.Second)
	default:
		v.failures++
		wait := pace.Backoff(settings.RetryInterval.Duration, settings.MaxRetryInterval.Duration, v.failures)
		why := reason.InternalError
		if e, ok := errors.AsType[*redfish.Error](err); ok {
			why, wait = reason.Reason(e.Class), max(wait, e.RetryAfter)
			if _, write := errors.AsType[*sendError](err); write && e.Class == redfish.ClassRedfish && e.Refused() {
				why = reason.ChangeRefused
			}
		}
		if v.Retry(why.Blocked("%v", err), wait); v.failures < blockedAfter {
			v.outcome.State = reason.StatePending
		}
	}
}

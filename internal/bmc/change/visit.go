package change

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/internal/bmc"
	login "github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/pace"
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
	// FlashEnded says that an operator has given their word that the BMC is writing nothing.
	FlashEnded bool

	phase    inventory.Phase
	failures int
	stored   []byte
	held     []string
	// release gives up all of the held gates when the run ends, and stepAside all but the host's.
	release, stepAside bool
	watch              watch
	// seenPower is the system's power as the conversation last knew it, and nil if it did not look.
	seenPower *inventory.PowerState
	// login is the one to send, if any is proven. needsProbe asks the explorer to mend that, or to raise its alert.
	login      *login.Candidate
	needsProbe bool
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

// heldPoll catches the end of a hold that wakes no one, such as an import that ends a DPU's pause.
const heldPoll = time.Minute

// Permitted reports whether a change may start now. If it must wait, the BMC stands accordingly.
func (v *Visit[S]) Permitted(what string) bool {
	switch p := v.Permission(); p {
	case Paused:
		v.Retry(reason.Paused.Blocked("changes are paused; next is to %s", what), pace.Jitter(heldPoll))
	case HostUnknown:
		unclaimed := reason.DPUUnclaimed.Blocked("no one expected host lists serial %s; once one does, next is to %s", v.Endpoint.Serial, what)
		v.Retry(unclaimed, pace.Jitter(max(heldPoll, v.Config.SiteExplorer.MaxRetryInterval.Duration)))
	default:
		return p == Allowed
	}
	return false
}

// Suspended reports whether a Sequence must wait for a resume, or for its DPU's host to be known again.
func (v *Visit[S]) Suspended(ctx context.Context, tx *store.Tx, seq *Sequence, what string) (bool, error) {
	if seq.SwitchedOff && v.paused() {
		v.Retry(reason.Paused.Blocked("changes are paused; next is to %s", what), pace.Jitter(heldPoll))
		return true, v.StepAside(ctx, tx)
	}
	if v.ReadOnly() || v.Permitted(what) {
		return false, nil
	}
	if v.Permission() == Paused {
		return true, v.StepAside(ctx, tx) // the host may be off, and then its DPUs must wait
	}
	return true, nil
}

// Failing reports whether the last few conversations all failed.
func (v *Visit[S]) Failing() bool { return v.failures >= blockedAfter }

// blockedAfter is how many failed conversations in a row make a BMC count as blocked.
const blockedAfter = 3

// settle turns a conversation's error into an outcome.
func (v *Visit[S]) settle(err error) {
	settings := v.Config.SiteExplorer
	switch {
	case err == nil:
		v.failures = 0
	case errors.Is(err, errInLine):
		v.awaitPowerTurn()
	case errors.Is(err, errFlashing):
		v.failures = 0
		v.awaitIdle()
	case errors.Is(err, errNoLogin):
		v.failures++
		v.needsProbe = true
		v.Retry(reason.AwaitingLogin.Pending("%v", err), pace.Jitter(settings.MaxRetryInterval.Duration))
	case errors.Is(err, errStale), errors.Is(err, worker.ErrClaimLost), errors.Is(err, context.Canceled), store.Unavailable(err) && bmc.ClassOf(err) == "":
		v.Retry(v.outcome, time.Second)
	default:
		v.failures++
		wait := pace.Backoff(settings.RetryInterval.Duration, settings.MaxRetryInterval.Duration, v.failures)
		why := reason.InternalError
		if e, ok := errors.AsType[*redfish.Error](err); ok {
			why, wait = reason.Reason(e.Class), max(wait, e.RetryAfter)
			if TurnedDown(err) {
				why = reason.ChangeRefused
			}
		}
		if v.Retry(why.Blocked("%v", err), wait); !v.Failing() {
			v.outcome.State = reason.StatePending
		}
		// Only a probe offers a new certificate or changes a password; and a BMC that has passed has no outcome to show.
		v.needsProbe = why == reason.CertificateRejected || why == reason.PasswordChangeRequired || v.Passed && v.failures == blockedAfter
	}
}

package rules

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/redfish"
)

// SendError is the failure of a write itself, rather than of the checks before it.
type SendError struct{ Err error }

func (e *SendError) Error() string { return e.Err.Error() }
func (e *SendError) Unwrap() error { return e.Err }

// Attempted reports whether a write that ended with err got past the checks.
func Attempted(err error) bool {
	_, failed := errors.AsType[*SendError](err)
	return err == nil || failed
}

// NotApplied reports whether a write that ended with err certainly left the BMC as it was.
func NotApplied(err error) bool {
	e, ok := errors.AsType[*redfish.Error](err)
	return !Attempted(err) || ok && e.Refused()
}

// TurnedDown reports whether the BMC answered a write, and would not make it.
func TurnedDown(err error) bool {
	return Attempted(err) && NotApplied(err) && redfish.ClassOf(err) == redfish.ClassRedfish
}

// Unreadable reports an error that concerns one resource of a BMC that otherwise answers.
func Unreadable(err error) bool {
	return redfish.ClassOf(err) == redfish.ClassRedfish || redfish.ClassOf(err) == redfish.ClassTooLarge
}

// BMCFault reports whether err is the BMC's doing, rather than a wait or a failure of Muster's own.
func BMCFault(err error) bool {
	return errors.Is(err, ErrNoLogin) || redfish.ClassOf(err) != "" && !errors.Is(err, context.Canceled)
}

// blockedAfter is how many failed conversations in a row make a BMC count as blocked.
const blockedAfter = 3

// Failing reports whether the last few conversations all failed.
func (v *Visit[S]) Failing() bool { return v.Failures >= blockedAfter }

// EndConversation turns a conversation's error into an outcome.
func (v *Visit[S]) EndConversation(err error) {
	switch {
	case err == nil:
		v.Failures = 0
		v.noteLook()
	case errors.Is(err, ErrPowerQueue):
		v.awaitPowerTurn()
	case errors.Is(err, ErrFlashing):
		v.Failures = 0
		v.awaitIdle()
	case errors.Is(err, ErrLeak):
		v.awaitDry(reason.Leak, err)
	case errors.Is(err, ErrLeakUnknown):
		v.awaitDry(reason.LeakUnknown, err)
	case errors.Is(err, ErrNoLogin):
		v.Failures++
		v.NeedsProbe = true
		v.Retry(reason.AwaitingLogin.Pending("%v", err), v.LongWait())
	case errors.Is(err, ErrStale), errors.Is(err, context.Canceled):
		v.Retry(v.Outcome, time.Second)
	default:
		v.Failures++
		v.backOff(err)
	}
}

func (v *Visit[S]) awaitDry(why reason.Reason, err error) {
	v.Failures++
	v.KeepOnlyInterlock()
	v.Retry(why.Blocked("%v", err), v.Backoff(v.Failures))
}

func (v *Visit[S]) backOff(err error) {
	why := reason.InternalError
	wait := v.Backoff(v.Failures)
	if e, ok := errors.AsType[*redfish.Error](err); ok {
		why = reason.Reason(e.Class)
		wait = max(wait, e.RetryAfter)
	}
	if TurnedDown(err) {
		why = reason.ChangeRefused
	}
	v.Retry(why.Pending("%v", err), wait)
	if v.Failing() || why == reason.BMCLockdown {
		v.Outcome.State = reason.StateBlocked
	}
	if why == reason.BMCLockdown && v.KeepSlots {
		v.KeepOnlyInterlock() // it waits for an operator, and no other machine should
	}
	// Only a probe offers a new certificate or changes a password. A BMC that has passed the phase
	// has no outcome to show, so the probe's alert must tell of its failures.
	v.NeedsProbe = why == reason.CertificateRejected || why == reason.PasswordChangeRequired ||
		v.Passed && v.Failures == blockedAfter
}

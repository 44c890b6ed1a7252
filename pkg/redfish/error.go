package redfish

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"syscall"
	"time"
)

// Class is the kind of a failure. Its values are stable labels.
type Class string

// The classes of failure.
const (
	// ClassRefused means that nothing listens at the address.
	ClassRefused Class = "connection_refused"
	// ClassTimeout means that a deadline passed, or that the caller gave up.
	ClassTimeout Class = "connection_timeout"
	// ClassUnreachable is any other fault of the network or of TLS.
	ClassUnreachable Class = "unreachable"
	// ClassLegacyTLS means that the BMC would work with [Config.LegacyTLS].
	ClassLegacyTLS Class = "legacy_tls"
	// ClassCertificate means that the certificate is not the one that was asked for.
	ClassCertificate Class = "certificate_rejected"
	// ClassNotRedfish means that something answers, but has no Redfish service root.
	ClassNotRedfish Class = "not_redfish"
	// ClassUnauthorized means that the login was rejected, or that there is none.
	ClassUnauthorized Class = "unauthorized"
	// ClassPasswordChange means that the password is right, but must be changed first.
	ClassPasswordChange Class = "password_change_required"
	// ClassBusy is HTTP 503 or 429, or a write that is refused for now, as during another update or POST.
	ClassBusy Class = "bmc_busy"
	// ClassLockdown means that the BMC refuses writes until an operator lifts its lockdown.
	ClassLockdown Class = "bmc_lockdown"
	// ClassNotReady means that a DPU is still booting.
	ClassNotReady Class = "dpu_not_ready"
	// ClassTooLarge means that the BMC went past one of the client's limits.
	ClassTooLarge Class = "reply_too_large"
	// ClassRedfish is any other refusal or unusable reply.
	ClassRedfish Class = "redfish_error"
)

// Error is a failure and its class. Its message is fit for an operator, and holds no password.
type Error struct {
	Class Class
	// Status is the HTTP status of the reply, or 0 if none caused the failure.
	Status int
	// RetryAfter is how long a busy BMC asked to be left alone, at most ten minutes.
	RetryAfter time.Duration
	// AwaitsRestart says that a busy BMC takes no more settings until a restart of its host has applied
	// those that are staged. They may be the very settings that were asked for.
	AwaitsRestart bool

	message string
	cause   error
	// unsure is set when a change may have been applied.
	unsure bool
}

// Error returns the message.
func (e *Error) Error() string {
	if e.message == "" {
		return string(e.Class)
	}
	return e.message
}

// Unwrap returns the network or context error behind e, if any.
func (e *Error) Unwrap() error { return e.cause }

// Refused reports whether the change that failed was certainly not applied: it was never
// sent, or the BMC turned it down. Otherwise only reading the BMC can tell.
func (e *Error) Refused() bool { return !e.unsure }

// ClassOf returns the class of a Redfish error, and "" for any other.
func ClassOf(err error) Class {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Class
	}
	return ""
}

func failure(class Class, format string, args ...any) *Error {
	return &Error{Class: class, message: clean(fmt.Sprintf(format, args...), 3*maxTextBytes)}
}

// asError returns the *Error in err, or wraps err in a new *Error.
func asError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	e := failure(ClassRedfish, "%v", err)
	e.cause = err
	return e
}

func hasClass(err error, classes ...Class) bool {
	return err != nil && slices.Contains(classes, asError(err).Class)
}

func hasStatus(err error, statuses ...int) bool {
	return err != nil && slices.Contains(statuses, asError(err).Status)
}

func isMissing(err error) bool { return hasStatus(err, http.StatusNotFound, http.StatusGone) }

// isLocal reports whether err concerns one resource, so that others are still worth reading.
func isLocal(err error) bool { return hasClass(err, ClassRedfish) }

// networkError classes a failure to connect, write or read.
func networkError(ctx context.Context, doing string, err error) *Error {
	var e *Error
	netErr, isNet := errors.AsType[net.Error](err)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		e, err = failure(ClassTimeout, "%s: cancelled", doing), ctx.Err()
	case ctx.Err() != nil || isNet && netErr.Timeout():
		e, err = failure(ClassTimeout, "%s: the BMC did not answer in time", doing), errors.Join(ctx.Err(), err)
	case errors.Is(err, syscall.ECONNREFUSED):
		e = failure(ClassRefused, "%s: connection refused", doing)
	case isHangUp(err):
		e = failure(ClassUnreachable, "%s: the BMC closed the connection", doing)
	default:
		reason := err
		if op, ok := errors.AsType[*net.OpError](err); ok {
			reason = op.Err // without the local port, which differs each time
		}
		e = failure(ClassUnreachable, "%s: %v", doing, reason)
	}
	e.cause = err
	return e
}

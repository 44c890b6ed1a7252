package explorer

import (
	"errors"
	"net"
	"slices"
	"time"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/redfish"
)

const (
	// patientTries is the failure at which a device stops counting as one that is still starting.
	patientTries = 4
	// slowRetry caps the backoff of a device that is likely no BMC of this site. It may yet turn out to be one.
	slowRetry = time.Hour
	// never is the wait of a device that is not probed again.
	never time.Duration = -1
)

// reasonError is a failure that Muster itself has found, with the reason under which it is shown.
type reasonError struct {
	reason reason.Reason
	error
}

func (e *reasonError) Unwrap() error { return e.error }

// failure is a failed probe, and what is known of its endpoint.
type failure struct {
	err error
	// count is how many probes have failed in a row, including this one.
	count int
	// unlisted says that the device has no entry, and has never accepted a login or given a report.
	unlisted bool
	// portOf names the hardware that has this MAC as a port other than its BMC's.
	portOf string
	// accepted says that the login worked before the probe failed.
	accepted bool
}

// judge returns the state in which a failed probe leaves its endpoint, and the wait before the next probe.
func judge(cfg config.SiteExplorer, f failure) (reason.Outcome, time.Duration) {
	wait := pace.Backoff(cfg.RetryInterval.Duration, cfg.MaxRetryInterval.Duration, f.count)
	slow := pace.Backoff(cfg.RetryInterval.Duration, max(slowRetry, cfg.MaxRetryInterval.Duration), f.count)
	own, isOwn := errors.AsType[*reasonError](f.err)
	e, isRedfish := errors.AsType[*redfish.Error](f.err)
	switch {
	case isWrongDevice(f.err):
		return reason.WrongDevice.Blocked("%v", f.err), slow // each probe sends that device a login
	case isOwn:
		return own.reason.Blocked("%v", f.err), wait
	case f.unlisted && f.portOf != "" && redfish.ClassOf(f.err) != redfish.ClassUnauthorized:
		// The machine's own OS answers there. Only a device that passed for a DPU's BMC can have refused a login.
		return reason.NotABMC.Skipped("it is a port of %s", f.portOf), never
	case errors.Is(f.err, errNoLogin):
		return reason.MissingCredentials.Blocked("%v", f.err), slow
	case errors.Is(f.err, errReportTooLarge):
		return reason.ReplyTooLarge.Blocked("%v", f.err), wait
	case !isRedfish:
		return reason.InternalError.Blocked("%v", f.err), wait
	}
	why := reason.Reason(e.Class)
	mayBeNoBMC := f.unlisted && showsNoRedfish(e)
	mayBeStarting := mayBeNoBMC || e.Class == redfish.ClassBusy || e.Class == redfish.ClassNotReady
	switch {
	case mayBeStarting && f.count < patientTries:
		return why.Pending("%v", e), max(wait, e.RetryAfter)
	case mayBeNoBMC:
		return reason.NotABMC.Skipped("no entry has this MAC, and no Redfish service answers"), slow
	case e.Class == redfish.ClassUnauthorized && !f.accepted:
		// The login budget limits these probes. A login that works refills the budget,
		// so a BMC that refuses a later part of every probe needs the backoff instead.
		wait = cfg.RetryInterval.Duration
	}
	return why.Blocked("%v", e), max(wait, e.RetryAfter)
}

// showsNoRedfish is true of a firewall that drops connections, but not of a BMC that takes them and hangs.
func showsNoRedfish(e *redfish.Error) bool {
	if op, ok := errors.AsType[*net.OpError](e); ok && op.Op == "dial" {
		return true
	}
	return e.Class == redfish.ClassRefused || e.Class == redfish.ClassUnreachable || e.Class == redfish.ClassNotRedfish
}

// noLoginLeft explains a BMC that may be sent no login until the given time.
func noLoginLeft(attempts []credentials.Attempt, until time.Time) reason.Outcome {
	when := until.UTC().Format(time.RFC3339)
	switch {
	case len(attempts) == 0:
		return reason.MissingCredentials.Blocked("its entry has no password, and no site password is set")
	case slices.ContainsFunc(attempts, credentials.Attempt.ByAdoption):
		return reason.Unauthorized.Blocked("logins by `muster expected adopt`, or for an earlier entry, "+
			"failed at its address; no more are sent before %s", when)
	case slices.ContainsFunc(attempts, func(a credentials.Attempt) bool { return a.Rejected }):
		return reason.Unauthorized.Blocked(
			"the BMC rejected the login; none that has failed is sent again before %s", when)
	}
	return reason.Unauthorized.Blocked("%s", noVerdict(until))
}

func noVerdict(until time.Time) string {
	return "a login ended without a verdict; in case it failed, none is sent before " + until.UTC().Format(time.RFC3339)
}

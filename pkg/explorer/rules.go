package explorer

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/muster/muster/internal/bmc"
	login "github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/redfish"
)

const (
	// strangerTries is how often an unexpected lease may show no Redfish before it is labelled.
	strangerTries = 4
	// strangerRetry caps the backoff after that: it may be a BMC that is very slow to start.
	strangerRetry = time.Hour
	// never is the wait of what is not tried again.
	never time.Duration = -1
)

// failure is a failed probe, and what is known of its endpoint.
type failure struct {
	err error
	// count includes this one.
	count int
	// stranger: no entry, and never a report.
	stranger bool
	// portOf names the hardware that has this MAC as a port other than its BMC's.
	portOf string
	// accepted: the login worked before the probe failed.
	accepted bool
}

// judge returns where a failed probe leaves its endpoint, and the wait before the next.
func judge(cfg config.SiteExplorer, f failure) (reason.Outcome, time.Duration) {
	wait := pace.Backoff(cfg.RetryInterval.Duration, cfg.MaxRetryInterval.Duration, f.count)
	slow := pace.Backoff(cfg.RetryInterval.Duration, max(strangerRetry, cfg.MaxRetryInterval.Duration), f.count)
	if rotation, ok := errors.AsType[*rotationError](f.err); ok {
		return rotation.reason.Blocked("%v", f.err), wait
	}
	if _, ok := errors.AsType[*wrongDeviceError](f.err); ok {
		return reason.WrongDevice.Blocked("%v", f.err), slow // each probe sends that device a login
	}
	if f.stranger && f.portOf != "" && bmc.ClassOf(f.err) != redfish.ClassUnauthorized {
		// Whatever the machine's own OS serves there, unless it passed for a DPU's BMC.
		return reason.NotABMC.Skipped("it is a port of %s", f.portOf), never
	}
	if errors.Is(f.err, errNoLogin) {
		return reason.MissingCredentials.Blocked("%v", f.err), slow
	}
	if errors.Is(f.err, errReportTooLarge) {
		return reason.ReplyTooLarge.Blocked("%v", f.err), wait
	}
	e, ok := errors.AsType[*redfish.Error](f.err)
	if !ok {
		return reason.InternalError.Blocked("%v", f.err), wait
	}
	why := reason.Reason(e.Class)
	noRedfish := showsNoRedfish(e)
	switch {
	case f.stranger && noRedfish && f.count >= strangerTries:
		return reason.NotABMC.Skipped("no entry has this MAC, and no Redfish service answers"), slow
	case f.stranger && noRedfish, e.Class == redfish.ClassBusy, e.Class == redfish.ClassNotReady:
		if f.count < strangerTries {
			return why.Pending("%v", e), max(wait, e.RetryAfter)
		}
	case e.Class == redfish.ClassUnauthorized && !f.accepted:
		// The login budget decides what may be sent next. A login that works refills it,
		// so then only the backoff can slow a BMC that refuses part of every probe.
		wait = cfg.RetryInterval.Duration
	}
	return why.Blocked("%v", e), max(wait, e.RetryAfter)
}

// showsNoRedfish includes a firewall that drops connections, but not a BMC that takes them and hangs.
func showsNoRedfish(e *redfish.Error) bool {
	if op, ok := errors.AsType[*net.OpError](e); ok && op.Op == "dial" {
		return true
	}
	return e.Class == redfish.ClassRefused || e.Class == redfish.ClassUnreachable || e.Class == redfish.ClassNotRedfish
}

// checkFit holds a password against a BMC's limits, of which 0 is none.
func checkFit(c login.Candidate, least, most int) error {
	switch n := utf8.RuneCountInString(string(c.Password)); {
	case n < least:
		return fmt.Errorf("the %s password is too short for this BMC, which takes at least %d characters", c.Source, least)
	case most > 0 && n > most:
		return fmt.Errorf("the %s password is too long for this BMC, which takes at most %d characters", c.Source, most)
	}
	return nil
}

// held explains a BMC that may be sent no login until the given time.
func held(attempts []login.Attempt, until time.Time) reason.Outcome {
	switch {
	case len(attempts) == 0:
		return reason.MissingCredentials.Blocked("its entry has no password, and no site password is set")
	case slices.ContainsFunc(attempts, login.Attempt.ByAdoption):
		return reason.Unauthorized.Blocked("logins by `muster expected adopt`, or for an earlier entry, failed at its address; no more are sent before %s", until.UTC().Format(time.RFC3339))
	case slices.ContainsFunc(attempts, func(a login.Attempt) bool { return a.Rejected }):
		return reason.Unauthorized.Blocked("the BMC rejected the login; none that has failed is sent again before %s", until.UTC().Format(time.RFC3339))
	}
	return reason.Unauthorized.Blocked("%s", unjudged(until))
}

func unjudged(until time.Time) string {
	return "a login ended without a verdict; in case it failed, none is sent before " + until.UTC().Format(time.RFC3339)
}

// probeAlerts are the alerts that a failed probe can raise on a BMC with a good report.
var probeAlerts = []reason.Reason{
	reason.BMCUnreachable, reason.Unauthorized, reason.PasswordChangeRequired, reason.PasswordDoesNotFit,
	reason.PasswordNotChanged, reason.CertificateRejected, reason.WrongDevice,
}

func alertFor(why reason.Reason) reason.Reason {
	if slices.Contains(probeAlerts, why) {
		return why
	}
	if why == reason.DPUNotAwaited {
		return reason.PasswordChangeRequired
	}
	return reason.BMCUnreachable
}

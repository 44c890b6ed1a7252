package explorer

import (
	"context"
	"errors"
	"net"
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/redfish"
)

func TestWhatAFailedProbeMeansAndWhenItIsRetried(t *testing.T) {
	t.Parallel()
	const first, most = 4 * time.Second, time.Minute
	cfg := config.SiteExplorer{RetryInterval: config.Duration{Duration: first}, MaxRetryInterval: config.Duration{Duration: most}}
	class := func(c redfish.Class) error { return &redfish.Error{Class: c} }
	const pending, blocked, skipped = reason.StatePending, reason.StateBlocked, reason.StateSkipped
	for name, c := range map[string]struct {
		failure
		state reason.State
		why   reason.Reason
		wait  time.Duration // before jitter
	}{
		"expected, refused":   {failure{err: class(redfish.ClassRefused), count: 1}, blocked, reason.ConnectionRefused, first},
		"backoff doubles":     {failure{err: class(redfish.ClassTimeout), count: 3}, blocked, reason.ConnectionTimeout, 4 * first},
		"backoff ends":        {failure{err: class(redfish.ClassTimeout), count: 1000}, blocked, reason.ConnectionTimeout, most},
		"unlisted, at first":  {failure{err: class(redfish.ClassRefused), count: 1, unlisted: true}, pending, reason.ConnectionRefused, first},
		"unlisted, at last":   {failure{err: class(redfish.ClassNotRedfish), count: 20, unlisted: true}, skipped, reason.NotABMC, slowRetry},
		"unlisted that hangs": {failure{err: class(redfish.ClassTimeout), count: 20, unlisted: true}, blocked, reason.ConnectionTimeout, most},
		"unexpected BMC":      {failure{err: errNoLogin, count: 20, unlisted: true}, blocked, reason.MissingCredentials, slowRetry},

		"port":                  {failure{err: class(redfish.ClassRefused), count: 1, unlisted: true, portOf: "x"}, skipped, reason.NotABMC, never},
		"port that wants login": {failure{err: errNoLogin, count: 1, unlisted: true, portOf: "x"}, skipped, reason.NotABMC, never},
		"port, other CA":        {failure{err: class(redfish.ClassCertificate), count: 1, unlisted: true, portOf: "x"}, skipped, reason.NotABMC, never},
		"port that is expected": {failure{err: class(redfish.ClassRefused), count: 1, portOf: "x"}, blocked, reason.ConnectionRefused, first},

		"busy":              {failure{err: &redfish.Error{Class: redfish.ClassBusy, RetryAfter: 9 * time.Minute}, count: 1}, pending, reason.BMCBusy, 9 * time.Minute},
		"busy for long":     {failure{err: &redfish.Error{Class: redfish.ClassBusy, RetryAfter: 9 * time.Minute}, count: 9}, blocked, reason.BMCBusy, 9 * time.Minute},
		"booting":           {failure{err: class(redfish.ClassNotReady), count: 1}, pending, reason.DPUNotReady, first},
		"rejected":          {failure{err: class(redfish.ClassUnauthorized), count: 9}, blocked, reason.Unauthorized, first},
		"rejected part-way": {failure{err: class(redfish.ClassUnauthorized), count: 9, accepted: true}, blocked, reason.Unauthorized, most},
		"rotation":          {failure{err: &reasonError{reason.PasswordNotChanged, class(redfish.ClassRedfish)}, count: 1}, blocked, reason.PasswordNotChanged, first},
		"our own":           {failure{err: errors.New("oops"), count: 1}, blocked, reason.InternalError, first},
	} {
		got, wait := judge(cfg, c.failure)
		if got.State != c.state || got.Reason != c.why || got.Detail == "" || wait > c.wait || wait < min(c.wait, c.wait*3/4) {
			t.Errorf("%s: got %v after %v, want %s, %s after %v", name, got, wait, c.state, c.why, c.wait)
		}
	}
}

// expiring ends when the dialer first looks at its deadline, as if the SYN had been dropped.
type expiring struct{ context.Context }

func (expiring) Deadline() (time.Time, bool) { return time.Unix(1, 0), true }

func TestADroppedConnectionShowsNoRedfishButAHangDoes(t *testing.T) {
	t.Parallel()
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	for ctx, want := range map[context.Context]bool{expiring{t.Context()}: true, t.Context(): false} {
		_, err := redfish.NewClient(redfish.Config{Address: silent.Addr().String(), RequestTimeout: time.Second}).Root(ctx)
		if e, _ := errors.AsType[*redfish.Error](err); e == nil || e.Class != redfish.ClassTimeout || showsNoRedfish(e) != want {
			t.Errorf("%v: want a timeout, and %t", err, want)
		}
	}
}

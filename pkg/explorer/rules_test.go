package explorer

import (
	"bytes"
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	login "github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

func TestJudge(t *testing.T) {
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
		"stranger, at first":  {failure{err: class(redfish.ClassRefused), count: 1, stranger: true}, pending, reason.ConnectionRefused, first},
		"stranger, at last":   {failure{err: class(redfish.ClassNotRedfish), count: 20, stranger: true}, skipped, reason.NotABMC, strangerRetry},
		"stranger that hangs": {failure{err: class(redfish.ClassTimeout), count: 20, stranger: true}, blocked, reason.ConnectionTimeout, most},
		"unexpected BMC":      {failure{err: errNoLogin, count: 20, stranger: true}, blocked, reason.MissingCredentials, strangerRetry},

		"port":                  {failure{err: class(redfish.ClassRefused), count: 1, stranger: true, portOf: "x"}, skipped, reason.NotABMC, never},
		"port that wants login": {failure{err: errNoLogin, count: 1, stranger: true, portOf: "x"}, skipped, reason.NotABMC, never},
		"port, other CA":        {failure{err: class(redfish.ClassCertificate), count: 1, stranger: true, portOf: "x"}, skipped, reason.NotABMC, never},
		"port that is expected": {failure{err: class(redfish.ClassRefused), count: 1, portOf: "x"}, blocked, reason.ConnectionRefused, first},

		"busy":              {failure{err: &redfish.Error{Class: redfish.ClassBusy, RetryAfter: 9 * time.Minute}, count: 1}, pending, reason.BMCBusy, 9 * time.Minute},
		"busy for long":     {failure{err: &redfish.Error{Class: redfish.ClassBusy, RetryAfter: 9 * time.Minute}, count: 9}, blocked, reason.BMCBusy, 9 * time.Minute},
		"booting":           {failure{err: class(redfish.ClassNotReady), count: 1}, pending, reason.DPUNotReady, first},
		"rejected":          {failure{err: class(redfish.ClassUnauthorized), count: 9}, blocked, reason.Unauthorized, first},
		"rejected part-way": {failure{err: class(redfish.ClassUnauthorized), count: 9, accepted: true}, blocked, reason.Unauthorized, most},
		"rotation":          {failure{err: &rotationError{reason.PasswordNotChanged, class(redfish.ClassRedfish)}, count: 1}, blocked, reason.PasswordNotChanged, first},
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

func TestCertificates(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		accepted, offered, seen string
		refused, vouched        bool
		want                    [2]string
	}{
		"first":                {seen: "a", want: [2]string{"a", ""}},
		"none seen":            {accepted: "a", offered: "b", want: [2]string{"a", "b"}},
		"changed":              {accepted: "a", seen: "b", refused: true, want: [2]string{"a", "b"}},
		"changed back":         {accepted: "a", offered: "b", seen: "a", want: [2]string{"a", ""}},
		"accepted in midprobe": {accepted: "b", seen: "b", refused: true, want: [2]string{"b", ""}},
		"renewed by the CA":    {accepted: "a", seen: "b", vouched: true, want: [2]string{"b", ""}},
		"not the CA's":         {seen: "b", refused: true, vouched: true, want: [2]string{"", "b"}},
	} {
		accepted, offered := certificates(c.accepted, c.offered, c.seen, !c.refused, c.vouched)
		if [2]string{accepted, offered} != c.want {
			t.Errorf("%s: got %q and %q, want %q", name, accepted, offered, c.want)
		}
	}
}

func TestCheckFit(t *testing.T) {
	t.Parallel()
	for limits, want := range map[[2]int]string{{0, 0}: "", {4, 4}: "", {5, 0}: "at least 5", {0, 3}: "at most 3"} {
		err := checkFit(login.Candidate{Login: inventory.Login{Password: "éééé"}}, limits[0], limits[1])
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("limits %v: got %v, want %q", limits, err, want)
		}
	}
}

func TestRoutineBudgetIsSpreadEvenly(t *testing.T) {
	t.Parallel()
	const interval = 120 * time.Second
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, perRun := range []int{1, 7, 360, 100000} {
		spent, total, perTick := start, 0, perRun/24+1
		for now := start; !now.After(start.Add(interval)); now = now.Add(routineTick(interval)) {
			var n int
			if n, spent = routineBudget(spent, now, perRun, interval); n > perTick {
				t.Fatalf("%d per run: %d in one tick", perRun, n)
			}
			total += n
		}
		if total != perRun {
			t.Errorf("%d per run: %d in one interval", perRun, total)
		}
		if n, _ := routineBudget(time.Time{}, start, perRun, interval); n < 1 || n > 2*perTick+1 {
			t.Errorf("%d per run: %d after a long pause", perRun, n)
		}
	}
}

func TestDigestIgnoresTheClocksJitterButNotFirmware(t *testing.T) {
	t.Parallel()
	digest := func(skew int64, version string) []byte {
		return encode(&inventory.Report{ClockSkewSeconds: &skew, Firmware: []inventory.Firmware{{ID: "BMC", Version: version}}}).digest
	}
	if !bytes.Equal(digest(-1, "1"), digest(2, "1")) {
		t.Error("three seconds of skew changed the digest")
	}
	if bytes.Equal(digest(0, "1"), digest(0, "2")) || bytes.Equal(digest(0, "1"), digest(600, "1")) {
		t.Error("new firmware or a wrong clock left the digest alone")
	}
}

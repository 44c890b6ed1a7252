package credentials

import (
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
)

// The command line overrides these, as in -rapid.seed=0 for a random seed.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

const factory inventory.Password = "factory"

// mishap is what goes wrong in one probe.
type mishap string

const (
	none             mishap = "none"
	unreachable      mishap = "unreachable"
	stray401         mishap = "stray 401"
	lateStray401     mishap = "stray 401 after the login"
	replyLost        mishap = "reply to the login lost"
	crashBeforeLogin mishap = "crash before the login"
	crashAfterLogin  mishap = "crash after the login"
	crashBeforeWrite mishap = "crash before the change"
	crashAfterWrite  mishap = "crash after the change"
	writeRefused     mishap = "change refused"
)

var mishaps = []mishap{
	none, none, none, unreachable, stray401, lateStray401, replyLost,
	crashBeforeLogin, crashAfterLogin, crashAfterLogin, crashBeforeWrite, crashAfterWrite, writeRefused,
}

// world is a BMC that locks at three failures, and the database's record of it. The BMC is as
// harsh as the budget allows for: it counts even its own stray 401s, and forgets only after
// a success or a whole cool-down without a failure.
type world struct {
	t      *rapid.T
	now    time.Time
	stored *Logins

	password inventory.Password
	// ours says that Muster set the password.
	ours bool
	// expired says that the BMC demands a new password, and history has those that it does not take again.
	expired     bool
	history     []inventory.Password
	maxLength   int
	failures    int
	lastFailure time.Time
}

func (w *world) logIn(password inventory.Password, stray bool) bool {
	if l := w.stored; l.Entry == nil && l.Host == nil && password == l.Config.Credentials.SitePassword {
		w.t.Fatal("an unclaimed DPU was sent the site password")
	}
	if w.now.Sub(w.lastFailure) >= cooldown {
		w.failures = 0
	}
	if password == w.password && !stray {
		w.failures = 0
		return true
	}
	w.failures, w.lastFailure = w.failures+1, w.now
	if w.failures == 3 {
		w.t.Fatal("the BMC locked")
	}
	return false
}

// probe does what the explorer does. The login leaves a delay after it was planned.
func (w *world) probe(m mishap, delay time.Duration) (in bool, retry time.Time) {
	l := reload(w.stored)
	c, retry, err := l.Next(w.now)
	w.stored = reload(l)
	if must(c, err) == nil || m == crashBeforeLogin {
		return false, retry
	}
	w.now = w.now.Add(delay)
	if c.Source == FromFactory {
		c.Password = factory
	}
	c.Username = "root"
	in = m != unreachable && w.logIn(c.Password, m == stray401)
	switch {
	case m == crashAfterLogin:
		return false, retry
	case m == unreachable:
		l.Unsent(*c)
	case m == replyLost:
		l.Unjudged(*c, false, w.now)
	case !in:
		l.Rejected(*c, w.now)
	default:
		l.Accepted(*c)
		if !w.rotate(l, c, m) {
			return false, retry
		}
		if m == lateStray401 {
			w.logIn(c.Password, true)
			l.Rejected(*c, w.now)
		}
	}
	w.stored = reload(l)
	return in, retry
}

func (w *world) rotate(l *Logins, c *Candidate, m mishap) (survived bool) {
	if w.expired {
		l.Demanded(c.Login)
	}
	target := l.Target(c.Login, w.password == factory || w.expired)
	if target == nil {
		return true
	}
	l.Changing(*target)
	w.stored = reload(l)
	if m == crashBeforeWrite {
		return false
	}
	tooLong := w.maxLength > 0 && len(target.Password) > w.maxLength
	if m == writeRefused || tooLong || slices.Contains(w.history, target.Password) {
		l.Unchanged()
		l.Refused(*target)
		return true
	}
	w.expired = false
	w.password, w.ours, *c = target.Password, true, *target
	l.Accepted(*target)
	return m != crashAfterWrite
}

// findable says from the outside whether some candidate is right.
func (w *world) findable() bool {
	l := w.stored
	creds := l.Config.Credentials
	return w.ours || l.Entry == nil && w.password == factory || l.Entry != nil && w.password == l.Entry.Login.Password ||
		w.password == creds.SitePassword && (l.Entry != nil || l.Host != nil) ||
		w.password == l.Key.Derive(l.MAC) && creds.Rotate == config.RotateUnique
}

func TestLoginsNeverLockABMCAndAlwaysGetIn(t *testing.T) {
	t.Parallel()
	rotations := rapid.SampledFrom([]config.Rotation{config.RotateOff, config.RotateSite, config.RotateUnique})
	imports := rapid.SampledFrom([]inventory.Password{factory, "a", "b", "site 1", ""})
	sitePasswords := rapid.SampledFrom([]inventory.Password{"site 1", "site 2"})
	spans := rapid.SampledFrom([]time.Duration{0, time.Second, cooldown / 3, cooldown - time.Second, cooldown})
	rapid.Check(t, func(t *rapid.T) {
		l := newLogins(config.Credentials{Rotate: rotations.Draw(t, "rotate"), SitePassword: "site 1"}, nil)
		dpu := rapid.Bool().Draw(t, "dpu")
		if !dpu {
			l.Entry = entry(imports.Draw(t, "entry"))
		}
		passwords := rapid.SampledFrom([]inventory.Password{factory, factory, "a", "b", "site 1", l.Key.Derive(l.MAC)})
		w := &world{t: t, now: start, stored: l, password: passwords.Draw(t, "password")}
		probe := func(t *rapid.T) { w.probe(rapid.SampledFrom(mishaps).Draw(t, "mishap"), spans.Draw(t, "delay")/10) }
		t.Repeat(map[string]func(*rapid.T){
			"probe": probe, "probe again": probe, "probe once more": probe,
			"wait":  func(t *rapid.T) { w.now = w.now.Add(spans.Draw(t, "span")) },
			"reset": func(t *rapid.T) { w.password, w.ours = passwords.Draw(t, "password"), false },
			"import": func(t *rapid.T) {
				if e := entry(imports.Draw(t, "entry")); dpu {
					w.stored.Host = e
				} else {
					w.stored.Entry = e
				}
			},
			"configure": func(t *rapid.T) {
				l.Config.Credentials.Rotate, l.Config.Credentials.SitePassword = rotations.Draw(t, "rotate"), sitePasswords.Draw(t, "site")
			},
		})

		if !w.findable() {
			return
		}
		// Of at most five candidates, each cool-down tries at least one more.
		for deadline, tries := w.now.Add(6*cooldown), 0; ; tries++ {
			in, retry := w.probe(none, 0)
			if in {
				break
			}
			if retry.After(w.now) {
				w.now = retry
			}
			if w.now.After(deadline) || tries > 30 {
				t.Fatalf("never got in with %q", string(w.password))
			}
		}
		if proven := must(w.stored.Proven()); proven == nil || proven.Password != w.password {
			t.Fatalf("got in, but the proven login is %v", proven)
		}
	})
}

// recoverWithin probes until the BMC is open and demands nothing, for at most the given number of cool-downs.
func (w *world) recoverWithin(cooldowns int) {
	for deadline := w.now.Add(time.Duration(cooldowns) * cooldown); !w.now.After(deadline); {
		in, retry := w.probe(none, 0)
		if proven := must(w.stored.Proven()); in && !w.expired && proven != nil && proven.Password == w.password {
			return
		}
		w.now = w.now.Add(max(retry.Sub(w.now), cooldown/10))
	}
	w.t.Fatalf("after %d cool-downs it has %q, expired: %t; the state is %+v", cooldowns, string(w.password), w.expired,
		w.stored.State)
}

func TestAnExpiredPasswordIsReplacedAndNeverLost(t *testing.T) {
	t.Parallel()
	rotations := rapid.SampledFrom([]config.Rotation{config.RotateSite, config.RotateUnique})
	rapid.Check(t, func(t *rapid.T) {
		l := newLogins(config.Credentials{Rotate: rotations.Draw(t, "rotate"), SitePassword: "site 1"}, entry("a"))
		w := &world{t: t, now: start, stored: l, password: "a"}
		w.maxLength = rapid.SampledFrom([]int{12, 40}).Draw(t, "hidden limit")
		backup := reload(l)
		for range rapid.IntRange(1, 4).Draw(t, "expiries") {
			w.expired, w.history = true, append(w.history, w.password)
			for _, m := range rapid.SliceOfN(rapid.SampledFrom(mishaps), 0, 4).Draw(t, "mishaps") {
				w.probe(m, 0)
			}
			w.recoverWithin(6) // a stray 401 makes the right password take turns with the others
			if rapid.Bool().Draw(t, "back up") {
				backup = reload(w.stored)
			}
		}
		// Even a database that knows nothing of the renewals finds the password again.
		w.stored = backup
		w.recoverWithin(4 * maxGuesses)
	})
}

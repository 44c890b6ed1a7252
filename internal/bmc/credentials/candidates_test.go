package credentials

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/pkg/inventory"
)

const cooldown = 15 * time.Minute

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func entry(password inventory.Password) *inventory.Expected {
	return &inventory.Expected{Login: inventory.Login{Username: "root", Password: password}}
}

func newLogins(creds config.Credentials, e *inventory.Expected) *Logins {
	creds.Cooldown.Duration = cooldown
	if creds.Rotate == "" {
		creds.Rotate = config.RotateOff
	}
	key := must(secrets.New([]byte("0123456789abcdefghijklmnopqrstuv")))
	return &Logins{Config: &config.Config{Credentials: creds}, Key: key, MAC: inventory.MAC{2, 0, 0, 0, 0, 1}, Entry: e}
}

// reload returns the Logins that another process would read from the database.
func reload(l *Logins) *Logins {
	fresh := &Logins{Config: l.Config, Key: l.Key, MAC: l.MAC, Entry: l.Entry, Host: l.Host}
	if err := json.Unmarshal(must(json.Marshal(l.State)), &fresh.State); err != nil {
		panic(err)
	}
	return fresh
}

func next(l *Logins, now time.Time) *Candidate {
	c, _, err := l.Next(now)
	return must(c, err)
}

// rejectAll rejects whatever may be sent at one moment, and returns the sources.
func rejectAll(l *Logins, now time.Time) (sent []Source) {
	for c := next(l, now); c != nil && len(sent) < 10; c = next(l, now) {
		l.Rejected(*c, now)
		sent = append(sent, c.Source)
	}
	return sent
}

func TestOrderOfCandidates(t *testing.T) {
	t.Parallel()
	site := config.Credentials{Rotate: config.RotateSite, SitePassword: "site"}
	unique := config.Credentials{Rotate: config.RotateUnique, SitePassword: "site"}
	trusting := config.Credentials{SitePassword: "site", SitePasswordOnUnclaimedDPUs: true}
	for name, c := range map[string]struct {
		creds       config.Credentials
		entry, host *inventory.Expected
		// want is what two cool-downs send.
		want [2][]Source
	}{
		"entry alone":         {entry: entry("a"), want: [2][]Source{{FromEntry}, {FromEntry}}},
		"no password":         {entry: entry("")},
		"site":                {creds: site, entry: entry("a"), want: [2][]Source{{FromEntry, FromSite}, {FromEntry, FromSite}}},
		"entry is the site's": {creds: site, entry: entry("site"), want: [2][]Source{{FromEntry}, {FromEntry}}},
		"three take turns":    {creds: unique, entry: entry("a"), want: [2][]Source{{FromEntry, FromUnique}, {FromSite, FromEntry}}},
		"unlisted":            {want: [2][]Source{{FromFactory}, {FromFactory}}},
		"unclaimed DPU":       {creds: site, want: [2][]Source{{FromFactory, FromUnique}, {FromFactory, FromUnique}}},
		"unclaimed, trusted":  {creds: trusting, want: [2][]Source{{FromFactory, FromSite}, {FromFactory, FromSite}}},
		"claimed DPU":         {creds: site, host: entry("a"), want: [2][]Source{{FromFactory, FromSite}, {FromUnique, FromFactory}}},
	} {
		l := newLogins(c.creds, c.entry)
		l.Host = c.host
		for i, want := range c.want {
			if got := rejectAll(l, start.Add(time.Duration(i)*cooldown)); !slices.Equal(got, want) {
				t.Errorf("%s, cool-down %d: sent %v, want %v", name, i+1, got, want)
			}
		}
	}
}

func TestACorrectedImportIsTriedAtOnceWhileTheBudgetLasts(t *testing.T) {
	t.Parallel()
	l := newLogins(config.Credentials{}, nil)
	for i, want := range []int{1, 1, 0} {
		l.Entry = entry(inventory.Password(rune('a' + i)))
		if got := rejectAll(l, start); len(got) != want {
			t.Errorf("import %d was sent %d times, want %d", i+1, len(got), want)
		}
	}
	if c, retry, _ := l.Next(start.Add(cooldown - 1)); c != nil || !retry.Equal(start.Add(cooldown)) {
		t.Errorf("just before the cool-down ends: got %v, and a retry at %v", c, retry)
	}
}

func TestALostVerdictCountsAndIsRepeatedOnce(t *testing.T) {
	t.Parallel()
	for _, proven := range []bool{false, true} {
		l := newLogins(config.Credentials{}, entry("a"))
		if proven {
			l.Accepted(*next(l, start))
		}
		for i, want := range []bool{true, true, false} {
			l = reload(l)
			if (next(l, start) != nil) != want {
				t.Errorf("proven %t: after %d crashes, sending is not %t", proven, i, want)
			}
		}
		if must(l.Proven()) != nil {
			t.Errorf("proven %t: other stages may still send it", proven)
		}
	}
}

func TestAnotherStagesRejectionAddsToALostVerdict(t *testing.T) {
	t.Parallel()
	l := newLogins(config.Credentials{}, entry("a"))
	l.Accepted(*next(l, start))
	next(l, start)
	l = reload(l)
	l.Rejected(*must(l.Proven()), start)
	if c := next(l, start); c != nil {
		t.Errorf("a third login, %v, may be sent", c)
	}
}

func TestOnlyAProvenLoginIsExcusedAnErrorReply(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ proven, replied, spends bool }{{true, true, false}, {true, false, true}, {false, true, true}} {
		l := newLogins(config.Credentials{}, entry("a"))
		if c.proven {
			l.Accepted(*next(l, start))
		}
		for range Budget {
			l.Unjudged(*next(l, start), c.replied, start)
		}
		if until := l.SpentUntil(); until.Equal(start.Add(cooldown)) != c.spends {
			t.Errorf("%+v: spent until %v", c, until)
		}
	}
}

func TestARemovedEntryTakesItsLoginAlong(t *testing.T) {
	t.Parallel()
	l := newLogins(config.Credentials{Rotate: config.RotateSite, SitePassword: "site"}, entry("a"))
	l.Accepted(*next(l, start))
	l.Entry = nil
	if c := must(l.Proven()); c != nil {
		t.Errorf("%v is still proven", c)
	}
	if c := next(l, start); c.Source != FromFactory || c.Username != "" {
		t.Errorf("got %v, want a login for DPUs only", c)
	}
}

func TestTarget(t *testing.T) {
	t.Parallel()
	inScope := &inventory.Expected{Rack: "r1"}
	for name, c := range map[string]struct {
		rotate      config.Rotation
		entry, host *inventory.Expected
		current     inventory.Password
		demanded    bool
		want        Source
	}{
		"off":                 {rotate: config.RotateOff, entry: inScope, demanded: true},
		"off, fresh DPU":      {rotate: config.RotateOff, demanded: true},
		"site":                {rotate: config.RotateSite, entry: inScope, want: FromSite},
		"unique":              {rotate: config.RotateUnique, entry: inScope, want: FromUnique},
		"has it already":      {rotate: config.RotateSite, entry: inScope, current: "site"},
		"another rack":        {rotate: config.RotateSite, entry: &inventory.Expected{Rack: "r2"}, demanded: true},
		"retained":            {rotate: config.RotateSite, entry: &inventory.Expected{Rack: "r1", RetainCredentials: true}},
		"paused":              {rotate: config.RotateSite, entry: &inventory.Expected{Rack: "r1", Paused: true}},
		"unclaimed DPU":       {rotate: config.RotateSite},
		"fresh DPU":           {rotate: config.RotateSite, demanded: true, want: FromUnique},
		"claimed DPU":         {rotate: config.RotateSite, host: inScope, want: FromSite},
		"DPU of another rack": {rotate: config.RotateSite, host: &inventory.Expected{Rack: "r2"}},
	} {
		l := newLogins(config.Credentials{Rotate: c.rotate, SitePassword: "site"}, c.entry)
		l.Host, l.Config.Changes.Racks = c.host, []string{"r1"}
		var got Source
		if target := l.Target(inventory.Login{Username: "root", Password: c.current}, c.demanded); target != nil {
			got = target.Source
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRotatingOneAccountDoesNotHideAnother(t *testing.T) {
	t.Parallel()
	l := newLogins(config.Credentials{Rotate: config.RotateSite, SitePassword: "site"}, entry("a"))
	root := next(l, start)
	l.Accepted(*root)
	l.Entry = &inventory.Expected{Login: inventory.Login{Username: "admin", Password: "site"}}
	l.Accepted(*l.Target(root.Login, false))
	l.Rejected(*next(l, start), start)
	if c := next(l, start); c.Username != "admin" {
		t.Errorf("got %v, want the newly imported account", c)
	}
}

package credentials

import (
	"testing"

	"github.com/muster/muster/internal/config"
)

func TestALoginThatBasicCannotJudgeGetsTheNextTryAsASession(t *testing.T) {
	t.Parallel()
	l := newLogins(config.Credentials{Rotate: config.RotateSite, SitePassword: "site"}, entry("right"))
	l.Rejected(*next(l, start), start)
	l.BasicInDoubt()
	l = reload(l)
	c := next(l, start)
	if c == nil || c.Source != FromEntry || !l.BySession() {
		t.Fatalf("got %v, by session: %t; want the entry's login as a session", c, l.BySession())
	}
	l.Accepted(*c)
	l = reload(l)
	if !l.BySession() {
		t.Error("the session was forgotten")
	}
}

func TestABMCWithoutSessionsLosesNoTryToThem(t *testing.T) {
	t.Parallel()
	l := newLogins(config.Credentials{Rotate: config.RotateSite, SitePassword: "site"}, entry("wrong"))
	l.Rejected(*next(l, start), start)
	l.BasicInDoubt()
	c := next(l, start)
	l.Unsent(*c)
	l.SessionsNotOffered(*c)
	c = next(l, start)
	if c == nil || c.Source != FromSite || l.BySession() {
		t.Errorf("got %v, by session: %t; want the site password by Basic", c, l.BySession())
	}
}

func TestAStrayRejectionDoesNotChangeHowALoginIsSent(t *testing.T) {
	t.Parallel()
	l := newLogins(config.Credentials{}, entry("right"))
	l.Accepted(*next(l, start))
	l.Rejected(*next(l, start), start)
	l.BasicInDoubt()
	if c := next(l, start); c == nil || l.BySession() {
		t.Errorf("got %v, by session: %t; want Basic again", c, l.BySession())
	}
}

func TestASitePasswordThatIsThereOnlyToBeTriedKeepsTheSecondTry(t *testing.T) {
	t.Parallel()
	l := newLogins(config.Credentials{SitePassword: "site"}, entry("factory"))
	l.Rejected(*next(l, start), start)
	l.BasicInDoubt()
	if c := next(l, start); c == nil || c.Source != FromSite || l.BySession() {
		t.Errorf("got %v, by session: %t; want the site password by Basic", c, l.BySession())
	}
}

func TestASessionThatGetsNoVerdictGivesWayToBasicAgain(t *testing.T) {
	t.Parallel()
	l := newLogins(config.Credentials{}, entry("right"))
	l.Rejected(*next(l, start), start)
	later := start.Add(cooldown)
	c := next(l, later)
	if !l.BySession() {
		t.Fatal("the second cool-down did not begin with a session")
	}
	l.Unjudged(*c, true, later)
	l = reload(l)
	c = next(l, later)
	if c == nil || l.BySession() {
		t.Errorf("got %v, by session: %t; want Basic again", c, l.BySession())
	}
}

func TestBasicIsTriedAgainOnceABMCHasLostItsSessions(t *testing.T) {
	t.Parallel()
	l := newLogins(config.Credentials{}, entry("right"))
	l.Rejected(*next(l, start), start)
	l.BasicInDoubt()
	l.Accepted(*next(l, start))

	c := next(l, start)
	l.Unsent(*c)
	if l.SessionsNotOffered(*c) {
		t.Error("a BMC that may only be starting is tried again at once")
	}
	l = reload(l)
	c = next(l, start)
	if c == nil || l.BySession() {
		t.Fatalf("got %v, by session: %t; want Basic", c, l.BySession())
	}
	l.Rejected(*c, start)
	l = reload(l)
	c = next(l, start)
	if c == nil || !l.BySession() {
		t.Errorf("got %v, by session: %t; want a session again after Basic failed", c, l.BySession())
	}
}

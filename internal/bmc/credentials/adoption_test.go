package credentials

import (
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
)

func TestAnAdoptionsFailuresCountUntilTheyLapseOrALoginWorks(t *testing.T) {
	cfg, failed := config.Default(), time.Unix(1e9, 0)
	cooldown := cfg.Credentials.Cooldown.Duration
	next := func(l *Logins, after time.Duration) (*Candidate, time.Time) {
		c, retry, err := l.Next(failed.Add(after))
		if err != nil {
			t.Fatal(err)
		}
		return c, retry
	}
	l := &Logins{Config: cfg, Adoption: Failures{Budget, failed}}
	if c, retry := next(l, time.Second); c != nil || !retry.Equal(failed.Add(cooldown)) {
		t.Errorf("with the budget spent: %v, and a retry at %v", c, retry)
	}
	if c, _ := next(l, cooldown); c == nil || len(l.State.Attempts) != 1 {
		t.Errorf("after the cool-down: %v, with %v", c, l.State.Attempts)
	}

	l = &Logins{Config: cfg, Adoption: Failures{1, failed}}
	c, _ := next(l, cooldown/2)
	l.Unjudged(*c, false, failed.Add(cooldown/2))
	if c, _ := next(l, cooldown+time.Second); c != nil {
		t.Error("the adoption's failure lapsed apart from the one that followed it")
	}

	l = &Logins{Config: cfg, Adoption: Failures{1, failed}, State: State{Known: &Secret{ID: c.ID}}}
	l.Accepted(*c)
	l.countAdoption(failed.Add(time.Second))
	if len(l.State.Attempts) > 0 {
		t.Errorf("after a login that worked: %v", l.State.Attempts)
	}
}

// Package credentials decides which login a BMC is sent, which password it should have, and when its
// certificate may change. It is pure: time is passed in, and the caller stores the State.
//
// Begin with Logins.Next, which picks one of the login candidates. attempts.go records what the BMC made of it.
// rotation.go says which password a BMC should have, and unique.go which edition of its own password.
package credentials

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/pkg/inventory"
)

// Budget is how many logins may fail in one cool-down. BMCs commonly lock at three.
const Budget = 2

// Source is where a password came from.
type Source string

const (
	FromEntry   Source = "entry"
	FromFactory Source = "factory"
	FromSite    Source = "site"
	FromUnique  Source = "unique"
)

// State is what is stored about one BMC's logins.
type State struct {
	// Known is the login that last worked, and Doubted says that it has been rejected since.
	Known   *Secret `json:"known,omitempty"`
	Doubted bool    `json:"doubted,omitempty"`
	// Pending is a password that was about to be set, and may have been.
	Pending *Secret `json:"pending,omitempty"`
	// Attempts count against the budget. They lapse together, a cool-down after the last.
	Attempts []Attempt `json:"attempts,omitempty"`
	// Rejected holds when each login was last rejected; the zero time if it has worked since.
	Rejected map[string]time.Time `json:"rejected,omitempty"`
	// Forgiven is the time of the last failed adoption that no longer counts, because a login has worked since.
	Forgiven time.Time `json:"forgiven,omitzero"`

	// Sessions says that the known login worked as a session, and not by Basic authentication.
	// Switched has the logins that are to be sent by the other of those two methods.
	Sessions bool            `json:"sessions,omitempty"`
	Switched map[string]bool `json:"switched,omitempty"`
	// Misdirected says that another BMC answered at this one's address, so that nothing may be changed there.
	Misdirected bool `json:"misdirected,omitempty"`

	// Unique is the edition of its unique password that the BMC last had.
	Unique Edition `json:"unique,omitzero"`
	// Refusals counts the unique passwords that the BMC has refused since its login last changed.
	Refusals int `json:"refusals,omitempty"`
	// Guess counts, from 1, the later editions that have been offered to a BMC which rejects every login.
	Guess int `json:"guess,omitempty"`
	// DemandsMet counts the passwords that the BMC has demanded and got since it was last read.
	DemandsMet int `json:"demands_met,omitempty"`
	// ExpiredSite is the fingerprint of a site password that has expired on the BMC.
	ExpiredSite string `json:"expired_site,omitempty"`
}

// Secret is a stored login.
type Secret struct {
	ID       string `json:"id"`
	Source   Source `json:"source"`
	Username string `json:"username"`
	Sealed   []byte `json:"sealed"`
	// DPU marks a login that was found without an entry.
	DPU bool `json:"dpu,omitempty"`
	// Edition is that of a unique password.
	Edition Edition `json:"edition,omitzero"`
}

// Attempt is a login that was, or may have been, sent and did not succeed.
type Attempt struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
	// Rejected is false while the verdict is not in, and stays so if a crash loses it.
	Rejected bool `json:"rejected,omitempty"`
	// Lost says that no verdict will come.
	Lost bool `json:"lost,omitempty"`
	// Inconclusive marks a rejection that may have been of Basic authentication, and not of the password.
	Inconclusive bool `json:"inconclusive,omitempty"`
}

type Candidate struct {
	ID     string
	Source Source
	// Login lacks its username, and a factory one its password too, when only the BMC's
	// service root can tell. Such a candidate is sent to none but a DPU.
	inventory.Login
	// Edition is that of a unique password.
	Edition Edition
}

// Logins holds the facts from which one BMC's candidates follow.
type Logins struct {
	Config *config.Config
	Key    *secrets.Key
	MAC    inventory.MAC
	// Entry is the BMC's own entry, with its login. Host is the entry that claims a DPU.
	Entry, Host *inventory.Expected
	// Listed is the login that a host's entry gives for the DPU at this MAC.
	Listed inventory.Login
	// Lister is the entry of a host that gives this MAC for one of its DPUs. That is no claim,
	// since only a serial shows whose a DPU is, but the host's restrictions apply.
	Lister *inventory.Expected
	State  State
	// Adoption has the logins by `muster expected adopt` that failed at the BMC's address.
	Adoption Failures
	// MaxLength is the longest password that the BMC says it takes, or 0 if that is not known.
	MaxLength int

	// counted says that the last attempt is the one that Next returned, and awaits its verdict.
	counted bool
	// switched says that the login which Next returned is one of State.Switched.
	switched bool
}

// Next returns the login to send, counted against the budget: store the state before sending
// it. Even a login that worked last time is counted, since a crash may lose its rejection.
// With none to send, it returns when there will be one. The caller must own the BMC.
func (l *Logins) Next(now time.Time) (_ *Candidate, retry time.Time, _ error) {
	s := &l.State
	l.giveUpOnVerdicts(now) // a login that a crash left open may have been sent at any time until now
	retry = l.cooldownEnd()
	if !now.Before(retry) {
		l.nextGuess()
		s.Attempts = nil
	}
	l.countAdoption(now)
	if len(s.Attempts) > 0 {
		retry = l.cooldownEnd()
	}
	candidates, err := l.candidates()
	if err != nil {
		return nil, retry, err
	}
	gone := func(id string) bool {
		isGuess := s.Guess > 0 && id == l.guess().ID // which keeps its place while it waits for a first try
		return !isGuess && !slices.ContainsFunc(candidates, func(c Candidate) bool { return c.ID == id })
	}
	maps.DeleteFunc(s.Rejected, func(id string, _ time.Time) bool { return gone(id) })
	maps.DeleteFunc(s.Switched, func(id string, _ bool) bool { return gone(id) })
	candidates = slices.DeleteFunc(candidates, func(c Candidate) bool {
		disproves := func(a Attempt) bool { return a.ID == c.ID && a.Rejected && !a.Inconclusive }
		return !s.isKnown(c) && slices.ContainsFunc(s.Attempts, disproves)
	})
	if len(s.Attempts) >= Budget || len(candidates) == 0 {
		return nil, retry, nil
	}
	best := slices.MinFunc(candidates, func(a, b Candidate) int {
		return cmp.Or(s.rank(a)-s.rank(b), s.Rejected[a.ID].Compare(s.Rejected[b.ID]))
	})
	s.Attempts = append(s.Attempts, Attempt{ID: best.ID, At: now})
	l.counted, l.switched = true, s.Switched[best.ID]
	return &best, time.Time{}, nil
}

// cooldownEnd returns when the attempts stop counting, or the zero time if there are none.
func (l *Logins) cooldownEnd() time.Time {
	if n := len(l.State.Attempts); n > 0 {
		return l.State.Attempts[n-1].At.Add(l.Config.Credentials.Cooldown.Duration)
	}
	return time.Time{}
}

// SpentUntil returns when a spent budget refills, or the zero time if some is left.
func (l *Logins) SpentUntil() time.Time {
	if len(l.State.Attempts) < Budget {
		return time.Time{}
	}
	return l.cooldownEnd()
}

// rank orders candidates, lowest first. When the known login has been rejected, the first try of each cool-down
// goes to the other candidates in turn, in case of a factory reset. The known login gets the second, in case
// its 401 was a stray.
func (s *State) rank(c Candidate) int {
	_, tried := s.Rejected[c.ID]
	switch {
	case s.Pending != nil && c.ID == s.Pending.ID && s.Rejected[c.ID].IsZero():
		return 0 // it may have been set
	case s.isKnown(c) && !s.Doubted,
		slices.ContainsFunc(s.Attempts, func(a Attempt) bool { return a.ID == c.ID && a.Inconclusive }):
		return 1 // it works, or has not been disproved
	case c.Source == FromEntry && !tried:
		return 2 // newly imported
	case s.isKnown(c) && len(s.Attempts) > 0:
		return 3
	case s.isKnown(c):
		return 5
	}
	return 4
}

func (s *State) isKnown(c Candidate) bool { return s.Known != nil && s.Known.ID == c.ID }

// candidates lists every login that this BMC may be sent, each once.
func (l *Logins) candidates() ([]Candidate, error) {
	var list []Candidate
	add := func(c Candidate) {
		if !slices.ContainsFunc(list, func(other Candidate) bool { return other.ID == c.ID }) {
			list = append(list, c)
		}
	}
	for _, secret := range []*Secret{l.State.Known, l.State.Pending} {
		if secret != nil && (l.Entry != nil || secret.DPU) {
			c, err := l.open(secret)
			if err != nil {
				return nil, err
			}
			add(c)
		}
	}
	creds := l.Config.Credentials
	switch {
	case l.Entry == nil:
		if l.Listed.Password != "" {
			add(l.candidate(FromEntry, l.Listed.Password))
		}
		add(Candidate{ID: string(FromFactory), Source: FromFactory})
	case l.Entry.Login.Password != "":
		add(l.candidate(FromEntry, l.Entry.Login.Password))
	}
	// A BMC may already have a password that Muster set: after a restore, or from an earlier site.
	if creds.Rotate == config.RotateUnique {
		add(l.unique(l.State.Unique))
	}
	if creds.SitePassword != "" && (l.Entry != nil || l.Host != nil || creds.SitePasswordOnUnclaimedDPUs) {
		add(l.candidate(FromSite, creds.SitePassword))
	}
	if creds.Rotate == config.RotateSite && l.Entry == nil {
		add(l.unique(l.State.Unique))
	}
	if l.mayGuess() {
		add(l.guess())
	}
	return list, nil
}

func (l *Logins) candidate(source Source, password inventory.Password) Candidate {
	c := Candidate{Source: source, Login: inventory.Login{Username: l.Listed.Username, Password: password}}
	if l.Entry != nil {
		c.Username = l.Entry.Login.Username
	}
	c.ID = l.Key.Fingerprint(l.MAC, c.Login)
	return c
}

func (l *Logins) open(s *Secret) (Candidate, error) {
	password, err := l.Key.Open(l.MAC, s.Sealed)
	return Candidate{s.ID, s.Source, inventory.Login{Username: s.Username, Password: password}, s.Edition}, err
}

func (l *Logins) seal(c Candidate) *Secret {
	return &Secret{
		ID: c.ID, Source: c.Source, Username: c.Username, Sealed: l.Key.Seal(l.MAC, c.Password),
		DPU: l.Entry == nil, Edition: c.Edition,
	}
}

// Proven returns the login that works, or nil while there is doubt. It counts nothing.
func (l *Logins) Proven() (*Candidate, error) {
	s := &l.State
	inDoubt := s.Doubted || s.Misdirected || s.Pending != nil || len(s.Attempts) >= Budget
	if s.Known == nil || inDoubt || l.Entry == nil && !s.Known.DPU {
		return nil, nil
	}
	c, err := l.open(s.Known)
	return &c, err
}

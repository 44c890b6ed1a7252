package credentials

import (
	"slices"

	"github.com/muster/muster/internal/config"
)

// Edition tells a BMC's unique passwords apart. Each follows from the key, the MAC and its edition,
// so a database that has lost the edition can find the password again.
type Edition struct {
	// Renewals goes up when a password expires, since a BMC does not take an old one again.
	Renewals int `json:"renewals,omitempty"`
	// Short is for a BMC that takes no password of the full length.
	Short bool `json:"short,omitempty"`
}

const (
	// A short password is the start of the full one. That has every class of character too.
	fullLength, shortLength = 16, 12
	// maxRefusals is how many editions are offered before the first is offered again.
	// It keeps a BMC that refuses them all for a while within reach of the guesses.
	maxRefusals = 8
	// maxGuesses covers 32 renewals in both lengths: eight years of passwords that last 90 days.
	maxGuesses = 64
)

func (l *Logins) unique(e Edition) Candidate {
	password := l.Key.DeriveRenewed(l.MAC, e.Renewals)
	if e.Short {
		password = password[:shortLength]
	}
	c := l.candidate(FromUnique, password)
	c.Edition = e
	return c
}

// editionToSet returns the edition to offer, from the given renewal on. A refusal seldom says why, so the next
// offer differs: the BMC may remember the password, or have a limit on length that it does not show.
func (l *Logins) editionToSet(renewals int) Edition {
	refusals := l.State.Refusals % maxRefusals
	if l.MaxLength == 0 {
		return Edition{Renewals: renewals + refusals/2, Short: refusals%2 == 1}
	}
	return Edition{Renewals: renewals + refusals, Short: l.MaxLength < fullLength}
}

// guess returns an edition that the BMC may have been given after the database's backup was made.
// The two lengths take turns.
func (l *Logins) guess() Candidate {
	n, known := (l.State.Guess-1)%maxGuesses, l.State.Unique.Renewals
	if n%2 == 0 {
		return l.unique(Edition{Renewals: known + n/2 + 1})
	}
	return l.unique(Edition{Renewals: known + n/2, Short: true})
}

// mayGuess leaves the second try of a cool-down to likelier logins, unless the guess itself needs it as a session.
func (l *Logins) mayGuess() bool {
	s := &l.State
	return l.Config.Credentials.Rotate != config.RotateOff && s.Guess > 0 &&
		(len(s.Attempts) == 0 || s.Attempts[0].ID == l.guess().ID)
}

// nextGuess runs as a cool-down ends. It brings in the first guess once a login has been rejected, and
// the next once the guess has been. All guesses together take the turn of one candidate, behind the others.
func (l *Logins) nextGuess() {
	s := &l.State
	movesOn := func(a Attempt) bool { return a.Rejected && (s.Guess == 0 || a.ID == l.guess().ID) }
	if l.Config.Credentials.Rotate == config.RotateOff || !slices.ContainsFunc(s.Attempts, movesOn) {
		return
	}
	s.Guess++
	if id := l.guess().ID; s.Pending == nil || s.Pending.ID != id { // a pending password keeps its first place
		s.setRejected(id, s.Attempts[len(s.Attempts)-1].At)
	}
}

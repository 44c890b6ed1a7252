package sim

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/muster/muster/internal/lab/sim/model"
)

// lockoutThreshold is how many failed logins in a row lock the account.
const lockoutThreshold = 3

func (b *BMC) Password() string {
	defer b.lock()()
	return b.password
}

// FactoryPassword returns the password that the BMC was delivered with, which the expected file holds.
func (b *BMC) FactoryPassword() string {
	defer b.lock()()
	return b.factoryPassword
}

// SetPassword changes the password as at the console: any length will do, and it does not count as a write.
func (b *BMC) SetPassword(password string) {
	defer b.lock()()
	b.password, b.mustChange, b.sessions = password, false, nil
}

// ExpirePassword makes the BMC demand a new password, as it does when the old one has aged.
func (b *BMC) ExpirePassword() {
	defer b.lock()()
	b.mustChange = true
}

// SetPasswordLimits sets the lengths that the BMC advertises and enforces.
func (b *BMC) SetPasswordLimits(minimum, maximum int) {
	defer b.lock()()
	b.minPassword, b.maxPassword = minimum, maximum
}

// Locked reports whether the BMC refuses even the right password.
func (b *BMC) Locked() bool {
	defer b.lock()()
	return b.locked()
}

// FactoryReset restores the factory's login, ends all sessions and lifts a lockout.
func (b *BMC) FactoryReset() {
	defer b.lock()()
	b.resetAccount()
}

func (b *BMC) resetAccount() {
	b.password, b.mustChange = b.factoryPassword, b.fleet.opts.FactoryPasswords && !b.model.KeepsFactoryPassword
	b.failures, b.sessions = 0, nil
}

func (b *BMC) locked() bool {
	if d := b.fleet.opts.LockoutReset; d > 0 && b.failures > 0 && time.Since(b.lastFailure) >= d {
		b.failures = 0
	}
	return b.failures >= lockoutThreshold
}

// authenticate checks the request's token or Basic login. Only a wrong login counts as failed.
func (b *BMC) authenticate(r *request) bool {
	if token := r.Header.Get("X-Auth-Token"); token != "" {
		r.session = b.useSession(token)
		return r.session != nil && !b.stray401()
	}
	username, password, ok := r.BasicAuth()
	if b.faults.SessionsOnly {
		username = "" // no account has this name
	}
	return ok && b.checkLogin(username, password)
}

func (b *BMC) checkLogin(username, password string) bool {
	locked := b.locked()
	if !locked && username == b.model.Username && password == b.password {
		b.failures = 0
		return !b.stray401()
	}
	b.stats.FailedLogins++
	if !locked {
		b.failures, b.lastFailure = b.failures+1, time.Now()
		if b.failures == lockoutThreshold {
			b.stats.Lockouts++
		}
	}
	return false
}

func (b *BMC) stray401() bool {
	if b.faults.Stray401 <= 0 {
		return false
	}
	b.editFaults().Stray401--
	return true
}

const changePasswordFirst = "Change the account's password before anything else."

func (b *BMC) patchAccount(r *request, patch struct{ Password *string }) answer {
	if patch.Password == nil {
		return nothingToDo()
	}
	return b.changePassword(r, *patch.Password)
}

func (b *BMC) changePassword(r *request, password string) answer {
	if n := utf8.RuneCountInString(password); n < max(1, b.minPassword) || n > b.maxPassword {
		return badRequest("PropertyValueFormatError", "The password is too short or too long.", "", "Password")
	}
	if b.mustChange && password == b.password {
		return badRequest("PropertyValueIncorrect", "The new password must differ from the old one.", "Password", "")
	}
	b.password, b.mustChange = password, false
	b.endSessions(func(s *session) bool { return s != r.session })
	b.stats.PasswordChanges++
	return done()
}

const sessionTimeout = 30 * time.Minute

type session struct {
	path, token string
	// used is guarded by the fleet's lock.
	used time.Time
}

func (b *BMC) logIn(r *request) answer {
	var login struct{ UserName, Password string }
	if json.Unmarshal(r.body, &login) != nil {
		return malformed()
	}
	if !b.checkLogin(login.UserName, login.Password) {
		return unauthorized()
	}
	b.endSessions(func(s *session) bool { return time.Since(s.used) >= sessionTimeout })
	if len(b.sessions) >= cmp.Or(b.faults.SessionLimit, b.model.MaxSessions) {
		return unavailable("SessionLimitExceeded", "No more sessions can be opened.")
	}
	s := &session{path: r.site.Sessions + "/" + rand.Text()[:10], token: rand.Text(), used: time.Now()}
	b.sessions = append(slices.Clip(b.sessions), s)

	body := s.body(b.model.Username)
	if b.mustChange {
		demand := message(baseRegistry+"PasswordChangeRequired", changePasswordFirst, r.site.Account)
		body["@Message.ExtendedInfo"] = []any{demand}
	}
	return answer{status: http.StatusCreated, body: body}.with("X-Auth-Token", s.token).with("Location", s.path)
}

func (b *BMC) logOut(r *request) answer {
	if !b.endSessions(func(s *session) bool { return s.path == r.path }) {
		return notFound(r.path)
	}
	return done()
}

func (b *BMC) endSessions(match func(*session) bool) (ended bool) {
	before := len(b.sessions)
	b.sessions = slices.DeleteFunc(slices.Clone(b.sessions), match)
	return len(b.sessions) < before
}

// useSession returns the token's session, or nil.
func (b *BMC) useSession(token string) *session {
	for _, s := range b.sessions {
		if s.token == token && time.Since(s.used) < sessionTimeout {
			s.used = time.Now()
			return s
		}
	}
	return nil
}

func (s *session) body(username string) object {
	return object{
		"@odata.id": s.path, "@odata.type": "#Session.v1_5_0.Session",
		"Id": path.Base(s.path), "Name": "Login session", "UserName": username,
	}
}

// sessionBody returns the session collection or one of its members, or nil.
func (v *view) sessionBody(uri string) object {
	if !strings.HasPrefix(uri, v.site.Sessions) {
		return nil
	}
	var members []string
	for _, s := range v.sessions {
		if s.path == uri {
			return s.body(v.model.Username)
		}
		members = append(members, s.path)
	}
	if uri != v.site.Sessions {
		return nil
	}
	return model.Collection(uri, "Session", members...)
}

package sim

import (
	"net/http"
	"slices"
	"time"
	"unicode/utf8"
)

// lockoutThreshold is how many failed logins in a row lock the account.
const lockoutThreshold = 3

// Password returns the BMC's current password.
func (b *BMC) Password() string {
	defer b.lock()()
	return b.password
}

// FactoryPassword returns the password that the BMC was delivered with, which the expected file holds.
func (b *BMC) FactoryPassword() string {
	defer b.lock()()
	return b.factoryPassword
}

// SetPassword changes the password as an operator at the console would: whatever its
// length, and without counting as a write.
func (b *BMC) SetPassword(password string) {
	defer b.lock()()
	b.password, b.mustChange, b.sessions = password, false, nil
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
	b.password, b.mustChange = b.factoryPassword, b.fleet.opts.FactoryPasswords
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

func passwordChangeRequired(account string) answer {
	return refuse(http.StatusForbidden, "PasswordChangeRequired", changePasswordFirst, account)
}

func (b *BMC) patchAccount(r *request) answer {
	var patch struct{ Password *string }
	if refusal, ok := r.decode(&patch); !ok {
		return refusal
	}
	if patch.Password == nil {
		return nothingToDo()
	}
	password := *patch.Password
	if n := utf8.RuneCountInString(password); n < max(1, b.minPassword) || n > b.maxPassword {
		return badRequest("PropertyValueFormatError", "The password is too short or too long.", "", "Password")
	}
	if b.mustChange && password == b.password {
		return badRequest("PropertyValueIncorrect", "The new password must differ from the old one.", "Password", "")
	}
	b.password, b.mustChange = password, false
	b.sessions = slices.DeleteFunc(slices.Clone(b.sessions), func(s *session) bool { return s != r.session })
	b.stats.PasswordChanges++
	return done()
}

package sim

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/internal/lab/sim/model"
)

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
		body["@Message.ExtendedInfo"] = []any{message("PasswordChangeRequired", changePasswordFirst, r.site.Account)}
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
		"Id": s.path[strings.LastIndexByte(s.path, '/')+1:], "Name": "Login session", "UserName": username,
	}
}

// sessionBody returns the session collection or one of its members, or nil.
func (v *view) sessionBody(path string) object {
	if !strings.HasPrefix(path, v.site.Sessions) {
		return nil
	}
	var members []string
	for _, s := range v.sessions {
		if s.path == path {
			return s.body(v.model.Username)
		}
		members = append(members, s.path)
	}
	if path != v.site.Sessions {
		return nil
	}
	return model.Collection(path, "Session", members...)
}

package redfish_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/muster/muster/pkg/redfish"
)

const sessions = "/SessionService/Sessions"

var newSession = answer(201, "{}", "X-Auth-Token", "token-1", "Location", "https://bmc.invalid"+v1+sessions+"/1")

// newSessionHost returns a client for a BMC that takes only the token of newSession.
func newSessionHost(t *testing.T, open route) (*bmc, *redfish.Client) {
	b := newHost(t)
	b.set("", "Links", object{"Sessions": ref(sessions)})
	b.on("*", func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			return open(w, r)
		}
		r.Header = r.Header.Clone()
		r.Header.Del("Authorization")
		if r.Header.Get("X-Auth-Token") == "token-1" {
			r.SetBasicAuth(goodLogin.Username, string(goodLogin.Password))
		}
		return false
	})
	c := b.client()
	c.UseSessions()
	return b, c
}

func (b *bmc) logouts() int {
	return len(b.requests(func(s seen) bool {
		return s.method == http.MethodDelete && s.path == sessions+"/1" && s.header.Get("X-Auth-Token") == "token-1"
	}))
}

func TestASessionIsEndedEvenIfTheCallerGivesUpAsItOpens(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	b, c := newSessionHost(t, func(w http.ResponseWriter, r *http.Request) bool {
		cancel()
		return newSession(w, r)
	})
	_ = c.Login(ctx, goodLogin)
	c.Close()
	equal(t, "logouts", b.logouts(), 1)
}

func TestASessionIsEndedAfterACancelledProbeAndALostLogout(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	b, c := newSessionHost(t, newSession)
	b.on("GET /Chassis", func(w http.ResponseWriter, r *http.Request) bool {
		cancel()
		return hang(w, r)
	})
	b.on("DELETE "+sessions+"/1", inTurn(hangUp, answer(503, "")))
	must(t, c.Login(ctx, goodLogin))
	_, err := c.Explore(ctx)
	wantClass(t, err, redfish.ClassTimeout)
	c.Close()
	equal(t, "logouts and Basic logins", []int{b.logouts(), b.logins()}, []int{3, 0})
}

func TestSessionVerdicts(t *testing.T) {
	t.Parallel()
	refusal := func(id string) route {
		return answer(400, `{"error":{"@Message.ExtendedInfo":[{"MessageId":"Base.1.4.`+id+`"}]}}`)
	}
	for name, want := range map[string]struct {
		answer route
		class  redfish.Class
		state  redfish.LoginState
	}{
		"401":        {answer(401, ""), redfish.ClassUnauthorized, redfish.LoginRejected},
		"400":        {refusal("UnauthorizedLoginAttempt"), redfish.ClassUnauthorized, redfish.LoginRejected},
		"503":        {answer(503, ""), redfish.ClassBusy, redfish.LoginNotSent},
		"full":       {refusal("CreateLimitReachedForResource"), redfish.ClassBusy, redfish.LoginNotSent},
		"no service": {answer(405, ""), redfish.ClassRedfish, redfish.LoginNotSent},
		"no token":   {answer(201, "{}"), redfish.ClassRedfish, redfish.LoginUnknown},
		"hang-up":    {hangUp, redfish.ClassUnreachable, redfish.LoginUnknown},
	} {
		b, c := newSessionHost(t, want.answer)
		wantClass(t, c.Login(t.Context(), goodLogin), want.class)
		equal(t, name, []any{c.LoginState(), len(b.changes())}, []any{want.state, 1})
	}
}

func TestASessionThatTheBMCEndsIsNoFailedLogin(t *testing.T) {
	t.Parallel()
	b, c := newSessionHost(t, inTurn(answer(308, "", "Location", v1+sessions+"/"), newSession))
	must(t, c.Login(t.Context(), goodLogin))
	b.on("GET /Chassis", answer(401, ""))
	_, err := c.Explore(t.Context())
	wantClass(t, err, redfish.ClassUnauthorized)
	equal(t, "state", c.LoginState(), redfish.LoginAccepted)
}

func TestOnlyAKnownMakersOfferOfBasicRulesOutASession(t *testing.T) {
	t.Parallel()
	const basic = `Basic realm="BMC"`
	for _, test := range []struct {
		vendor, challenge string
		hasSessions, want bool
	}{
		{"Dell", basic, true, false},
		{"AMI", basic, true, false},
		{"Dell", "Bearer", true, true},
		{"Acme", basic, true, true},
		{"", basic, true, true},
		{"Acme", "Bearer", false, false},
	} {
		b := newHost(t)
		b.set("", "Vendor", test.vendor)
		if test.hasSessions {
			b.set("", "Links", object{"Sessions": ref(sessions)})
		}
		b.on("*", func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("WWW-Authenticate", test.challenge)
			return false
		})
		c := b.client()
		wrong := goodLogin
		wrong.Password = "wrong"
		wantClass(t, c.Login(t.Context(), wrong), redfish.ClassUnauthorized)
		if got := c.MayNeedSession(); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

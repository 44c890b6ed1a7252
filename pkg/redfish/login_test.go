package redfish_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

func TestLoginIsOneRequestThatExploreReuses(t *testing.T) {
	b := newHost(t)
	c := b.loggedIn()
	equal(t, "logins", b.logins(), 1)
	_, err := c.Explore(t.Context())
	must(t, err)
	equal(t, "reads", []int{b.reads(""), b.reads("/Systems")}, []int{1, 1})
}

func TestLoginVerdicts(t *testing.T) {
	for name, want := range map[string]struct {
		answer route
		class  redfish.Class
		state  redfish.LoginState
	}{
		"401":      {answer(401, ""), redfish.ClassUnauthorized, redfish.LoginRejected},
		"403":      {answer(403, ""), redfish.ClassUnauthorized, redfish.LoginRejected},
		"500":      {answer(500, ""), redfish.ClassRedfish, redfish.LoginUnknown},
		"web page": {answer(200, "<html>"), redfish.ClassRedfish, redfish.LoginUnknown},
		"redirect": {answer(302, "", "Location", "/login.html"), redfish.ClassRedfish, redfish.LoginUnknown},
		"hang-up":  {hangUp, redfish.ClassUnreachable, redfish.LoginUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			b := newHost(t)
			b.on("GET /Systems", want.answer)
			c := b.client()
			wantClass(t, c.Login(t.Context(), goodLogin), want.class)
			_, err := c.Explore(t.Context())
			wantClass(t, err, redfish.ClassUnauthorized)
			equal(t, "state", c.LoginState(), want.state)
			equal(t, "logins", b.logins(), 1)
		})
	}
}

func TestLoginTurnsToTheManagersWhenTheSystemsAreBroken(t *testing.T) {
	b := newHost(t)
	b.on("GET /Systems", answer(500, ""))
	c := b.client()
	wantClass(t, c.Login(t.Context(), goodLogin), redfish.ClassRedfish)
	equal(t, "logins", b.logins(), 1)
	must(t, c.Login(t.Context(), goodLogin))
	equal(t, "state", c.LoginState(), redfish.LoginAccepted)
	equal(t, "reads", []int{b.reads("/Systems"), b.reads("/Managers")}, []int{1, 1})
}

func TestRejectedLoginIsNotSentAgain(t *testing.T) {
	b := newHost(t)
	c := b.client()
	for range 3 {
		wantClass(t, c.Login(t.Context(), inventory.Login{Username: "root", Password: "wrong"}), redfish.ClassUnauthorized)
	}
	equal(t, "logins", b.logins(), 1)

	must(t, c.Login(t.Context(), goodLogin))
	b.on("GET /Systems/s/NICs", answer(401, ""))
	_, err := c.Explore(t.Context())
	wantClass(t, err, redfish.ClassUnauthorized)
	equal(t, "state after a 401 in mid-probe", c.LoginState(), redfish.LoginRejected)
	sent := b.logins()
	wantClass(t, c.Login(t.Context(), goodLogin), redfish.ClassUnauthorized)
	equal(t, "logins", b.logins(), sent)
}

func TestBusyIsNoLoginFailure(t *testing.T) {
	for retryAfter, want := range map[string]time.Duration{
		"7": 7 * time.Second, "99999999999999": 10 * time.Minute, "-1": 0, "Wed, 01 Jan 2020 00:00:30 GMT": 30 * time.Second,
	} {
		for _, status := range []int{429, 503} {
			b := newHost(t)
			busy := answer(status, "", "Retry-After", retryAfter, "Date", "Wed, 01 Jan 2020 00:00:00 GMT")
			b.on("GET /Systems", inTurn(busy))
			c := b.client()
			equal(t, "wait", classed(t, c.Login(t.Context(), goodLogin), redfish.ClassBusy).RetryAfter, want)
			equal(t, "state", c.LoginState(), redfish.LoginNotSent)

			must(t, c.Login(t.Context(), goodLogin))
			b.on("GET /Chassis/c/PCIe", busy)
			_, err := c.Explore(t.Context())
			equal(t, "wait in mid-probe", classed(t, err, redfish.ClassBusy).RetryAfter, want)
			equal(t, "state in mid-probe", c.LoginState(), redfish.LoginAccepted)
		}
	}
}

func TestRootThatNeedsALogin(t *testing.T) {
	b := newHost(t)
	b.on("*", func(w http.ResponseWriter, r *http.Request) bool {
		return r.Header.Get("Authorization") == "" && answer(401, "")(w, r)
	})
	c := b.client()
	root, err := c.Root(t.Context())
	must(t, err)
	equal(t, "vendor before", root.Vendor, "")
	must(t, c.Login(t.Context(), goodLogin))
	root, err = c.Root(t.Context())
	must(t, err)
	equal(t, "vendor after", root.Vendor, "Acme")
	equal(t, "logins", b.logins(), 1)
}

const newPassword = "second-secret"

func TestPasswordChangeRequired(t *testing.T) {
	for account, args := range map[string]string{"named": `"/redfish/v1/AccountService/Accounts/named"`, "root": ""} {
		t.Run(account, func(t *testing.T) {
			b := newHost(t)
			own := "/AccountService/Accounts/" + account
			b.set(own, "UserName", "root")
			b.on("*", func(w http.ResponseWriter, r *http.Request) bool {
				return r.URL.Path != v1+"/" && r.URL.Path != v1+own && answer(403,
					`{"error":{"@Message.ExtendedInfo":[{"MessageId":"Base.1.8.PasswordChangeRequired","MessageArgs":[`+args+`]}]}}`)(w, r)
			})
			b.on("PATCH "+own, func(http.ResponseWriter, *http.Request) bool {
				b.with(func() { b.login.Password, b.routes["*"] = newPassword, nil })
				return false
			})
			c := b.client()
			wantClass(t, c.Login(t.Context(), goodLogin), redfish.ClassPasswordChange)
			equal(t, "state", c.LoginState(), redfish.LoginAccepted)
			shortest, longest, err := c.PasswordLimits(t.Context())
			must(t, err)
			equal(t, "limits", shortest+longest, 0)

			must(t, c.ChangePassword(t.Context(), newPassword))
			equal(t, "changes", b.sent(), []string{"PATCH " + own + ` {"Password":"second-secret"}`})
			_, err = c.Explore(t.Context())
			must(t, err)
		})
	}
}

func TestRejectedPasswordIsNotEchoed(t *testing.T) {
	const complaint = `{"Password@Message.ExtendedInfo":[{"MessageId":"Base.1.8.PropertyValueFormatError",` +
		`"Message":"second-secret is weaker than first-secret"}]}`
	for _, status := range []int{200, 400} {
		b := newHost(t)
		b.on("PATCH /AccountService/Accounts/7", answer(status, complaint))
		c := b.loggedIn()
		e := classed(t, c.ChangePassword(t.Context(), newPassword), redfish.ClassRedfish)
		if !e.Refused() || !strings.HasSuffix(e.Error(), "*** is weaker than ***") {
			t.Errorf("refused = %t: %v", e.Refused(), e)
		}
		_, err := c.Explore(t.Context())
		must(t, err)
	}
}

func TestUnknownOutcomeStopsBothPasswords(t *testing.T) {
	b := newHost(t)
	b.on("PATCH /AccountService/Accounts/7", hangUp)
	c := b.loggedIn()
	equal(t, "refused", classed(t, c.ChangePassword(t.Context(), newPassword), redfish.ClassUnreachable).Refused(), false)
	sent := b.logins()
	_, err := c.Explore(t.Context())
	wantClass(t, err, redfish.ClassUnauthorized)
	equal(t, "logins", b.logins(), sent)
}

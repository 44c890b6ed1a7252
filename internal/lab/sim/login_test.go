package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/test/harness/poll"
)

func (c *client) logIn(status int) reply {
	c.t.Helper()
	return c.want(status, "POST", sessions, object{"UserName": c.username, "Password": c.password})
}

func TestLockout(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1})
	b := s.Hosts()[0]
	good, bad, nobody := s.client(b), s.client(b), s.client(b)
	bad.password, nobody.username = "wrong", ""

	nobody.get(root)
	nobody.want(401, "GET", dellSystem, nil)
	nobody.want(401, "GET", root+"?$expand=.", nil)
	b.SetFaults(sim.Faults{Stray401: 1})
	good.want(401, "GET", dellSystem, nil)
	equal(t, "failed logins", b.Stats().FailedLogins, 0)

	for range 2 {
		good.get(dellSystem)
		bad.want(401, "GET", dellSystem, nil)
		bad.logIn(401)
		equal(t, "locked after two failures", b.Locked(), false)
	}
	bad.logIn(401)
	good.want(401, "GET", dellSystem, nil)
	equal(t, "locked after three", b.Locked(), true)
	equal(t, "lockouts", s.Stats().Lockouts, 1)
	b.FactoryReset()
	good.get(dellSystem)
}

func TestLockoutEnds(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1, LockoutReset: 200 * time.Millisecond})
	b := s.Hosts()[0]
	bad := s.client(b)
	bad.password = "wrong"
	poll.Until(t, "the account locks", func() bool {
		bad.logIn(401)
		return b.Stats().Lockouts == 1
	})
	poll.Until(t, "the lockout ends", func() bool { return !b.Locked() })
	s.client(b).get(dellSystem)
}

func TestSessions(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1})
	b := s.Hosts()[0]
	b.SetFaults(sim.Faults{SessionLimit: 2})
	c, byToken := s.client(b), s.client(b)
	session := c.logIn(201).header
	c.logIn(201)
	equal(t, "Retry-After", c.logIn(503).header.Get("Retry-After"), "1")

	byToken.username = ""
	byToken.header.Set("X-Auth-Token", session.Get("X-Auth-Token"))
	equal(t, "listed sessions", len(members(byToken.get(sessions))), 2)
	byToken.want(204, "DELETE", session.Get("Location"), nil)
	byToken.want(401, "GET", dellSystem, nil)
	equal(t, "counts", b.Stats(), sim.Stats{Requests: 6, Connections: 2, OpenSessions: 1})
}

func TestFactoryPasswordMustChangeFirst(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1, DPUs: 1, Racks: 1, FactoryPasswords: true})
	equal(t, "a DPU's password", s.Hosts()[0].DPUs[0].Password(), "0penBmc")
	models := s.oneOfEach()
	delete(models, "r750") // TestIDRAC9TakesADemandedPasswordOnlyAsAnAttribute has its own way
	for _, b := range models {
		c := s.client(b)
		c.logIn(201)
		refusal := at(c.want(403, "GET", root+"/Chassis", nil).body, "error", "@Message.ExtendedInfo", "0")
		equal(t, "message", strings.HasSuffix(text(refusal, "MessageId"), ".PasswordChangeRequired"), true)
		account := text(refusal, "MessageArgs", "0")
		equal(t, "change required", at(c.get(account), "PasswordChangeRequired"), any(true))

		b.SetPasswordLimits(14, 16)
		c.want(400, "PATCH", account, object{"Password": "thirteen-long"})
		c.want(400, "PATCH", account, object{"Password": "seventeen-is-long"})
		c.want(204, "PATCH", account, object{"Password": "fifteen-is-fine"})
		equal(t, "counts", b.Stats(), sim.Stats{Requests: 6, Connections: 1, Writes: 3, Refused: 2, PasswordChanges: 1})
		c.want(401, "GET", account, nil)
		c.password = "fifteen-is-fine"
		equal(t, "advertised limit", at(c.get(root+"/AccountService"), "MaxPasswordLength"), any(16.0))

		b.FactoryReset()
		c.password = b.FactoryPassword()
		c.want(403, "GET", root+"/Chassis", nil)
	}
}

func TestPreconditionsAndLostReplies(t *testing.T) {
	t.Parallel()
	const account = root + "/AccountService/Accounts/2"
	s := newSite(t, sim.Options{Hosts: 1})
	b := s.Hosts()[0]
	c := s.client(b)
	same := object{"Password": c.password}
	r := c.want(200, "GET", account, nil)
	etag := r.header.Get("ETag")
	equal(t, "the body's ETag", text(r.body, "@odata.etag"), etag)

	b.SetFaults(sim.Faults{AlwaysStaleETag: true})
	c.want(412, "PATCH", account, same, "If-Match", etag)
	b.SetFaults(sim.Faults{RequireIfMatch: true})
	c.want(428, "PATCH", account, same)
	c.want(412, "PATCH", account, same, "If-Match", strings.TrimPrefix(etag, "W/"))
	c.want(204, "PATCH", account, same, "If-Match", etag)
	c.want(412, "PATCH", account, same, "If-Match", etag)
	c.want(204, "PATCH", account, same, "If-Match", "*")

	b.SetFaults(sim.Faults{DropReplyAfterWrite: 1})
	if r, err := c.try("PATCH", account, object{"Password": "unconfirmed"}); err == nil {
		t.Errorf("got a reply: %d", r.status)
	}
	equal(t, "password", b.Password(), "unconfirmed")
	equal(t, "replies still to drop", b.Faults().DropReplyAfterWrite, 0)
}

func TestBadWritesAreRefusedAndCounted(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1})
	c := s.client(s.Hosts()[0])
	const reset = dellSystem + "/Actions/ComputerSystem.Reset"
	c.want(400, "POST", reset, []byte("{"))
	c.want(400, "POST", reset, object{"ResetType": "Gently"})
	c.want(400, "POST", reset, object{"ResetType": 1})
	c.want(400, "PATCH", dellSystem, object{"SerialNumber": "mine"})
	c.want(415, "POST", reset, object{"ResetType": "ForceOff"}, "Content-Type", "text/plain")
	c.want(405, "DELETE", dellSystem, nil)
	c.want(404, "POST", root+"/Nothing", nil)
	equal(t, "counts", s.Hosts()[0].Stats(), sim.Stats{Requests: 7, Connections: 1, Writes: 7, Refused: 7})
}

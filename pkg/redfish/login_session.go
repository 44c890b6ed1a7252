package redfish

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/internal/util/pace"
)

// session is the client's Redfish session (DSP0266, "Redfish session login authentication").
type session struct {
	// header carries the token. It is "" while no session is open.
	header string
	link   link
	// outdated says that the password has changed since the session was opened. Some BMCs then end the session.
	outdated bool
}

// UseSessions makes later logins open a session, in place of Basic authentication.
// [Client.Close] ends the session.
func (c *Client) UseSessions() { c.auth.bySession = true }

// MayNeedSession reports whether the last Basic login was rejected by a BMC that offers sessions and
// may take nothing else. The password may then be right, but the BMC may have counted a failure.
func (c *Client) MayNeedSession() bool { return c.auth.state == LoginRejected && c.auth.mayNeedSession }

// LacksSessions reports whether the last login was not sent because the BMC has no session service.
func (c *Client) LacksSessions() bool { return c.auth.lacksSessions }

// mayTakeOnlySessions reports whether a 401 to a Basic login may mean that the BMC wants a session.
// A web server may offer Basic authentication whatever is behind it, so the offer is believed only from
// a vendor that is known to take it, or from a BMC whose locked root has not shown that it has sessions.
func (r *Root) mayTakeOnlySessions(refusal http.Header) bool {
	maker := cmp.Or(r.Vendor, r.oem)
	known := driverNamed(maker).takesBasic
	takesBasic := offersBasic(refusal) && (known || r.locked)
	return r.sessions != "" && !takesBasic
}

// offersBasic reads the challenges of a 401 (RFC 9110, section 11.6.1).
func offersBasic(header http.Header) bool {
	challenges := strings.Split(strings.Join(header.Values("WWW-Authenticate"), ","), ",")
	return slices.ContainsFunc(challenges, func(challenge string) bool {
		scheme, _, _ := strings.Cut(strings.TrimSpace(challenge), " ")
		return strings.EqualFold(scheme, "Basic")
	})
}

// openSession sends the login, and leaves its verdict in c.auth.state.
func (c *Client) openSession(ctx context.Context) error {
	c.auth.header, c.auth.state = "", LoginNotSent
	if c.root.sessions == "" {
		c.auth.lacksSessions = true
		return failure(ClassRedfish, "the BMC offers no sessions")
	}
	if err := ctx.Err(); err != nil {
		return networkError(ctx, "opening a session", err)
	}
	// Only the reply says how to end the session, so a caller that gives up still waits a little for it.
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(sessionGrace, cancel) })()

	login := map[string]string{"UserName": c.auth.login.Username, "Password": string(c.auth.login.Password)}
	body, _ := json.Marshal(login) // it holds only strings
	req := request{
		method: http.MethodPost, link: c.root.sessions, anonymous: true, provesLogin: true,
		contentType: "application/json", body: body,
	}
	sent := c.requests
	r, err := c.follow(patient, &req)
	if c.requests > sent {
		c.auth.state = LoginUnknown
	}
	if err != nil {
		return err
	}
	if r.status >= http.StatusMultipleChoices {
		return c.sessionRefusal(&req, r)
	}
	defer r.release()

	token := r.header.Get("X-Auth-Token")
	if token == "" {
		return failure(ClassRedfish, "%s: the reply has no session token", r.doing)
	}
	c.addSecret(token)
	c.auth.session = session{header: "X-Auth-Token: " + token, link: c.sessionLink(r)}
	c.auth.header, c.auth.state = c.auth.session.header, LoginAccepted
	if c.notePasswordChange(r) {
		return c.passwordChangeError()
	}
	return nil
}

// sessionLink finds a new session's URI. It takes only the path, as BMCs name themselves by their own host names.
func (c *Client) sessionLink(r *reply) link {
	for _, uri := range []string{r.header.Get("Location"), string(r.body().link())} {
		if u, err := url.Parse(uri); err == nil && containsFold(u.Path, "sessions/") {
			return link(u.EscapedPath())
		}
	}
	if id := r.body().get("Id").text(); id != "" {
		return c.root.sessions.child(url.PathEscape(id))
	}
	return ""
}

// sessionRefusal classes a refused login, and records its verdict.
func (c *Client) sessionRefusal(req *request, r *reply) *Error {
	full := slices.ContainsFunc(r.messages(), func(message node) bool {
		name := messageName(message.get("MessageId"))
		return equalsFold(name, "SessionLimitExceeded", "CreateLimitReachedForResource")
	})
	mustChange := c.notePasswordChange(r)
	status := r.status
	e := c.statusError(req, r)
	switch {
	case e.Class == ClassBusy:
		c.auth.state = LoginNotSent
	case full:
		c.auth.state = LoginNotSent
		e = failure(ClassBusy, "the BMC has no room for another session")
	case mustChange:
		c.auth.state = LoginAccepted
		e = c.passwordChangeError()
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented:
		c.auth.state, c.auth.lacksSessions = LoginNotSent, true
	case status == http.StatusBadRequest, status == http.StatusUnauthorized, status == http.StatusForbidden:
		e = c.reject(statusText(status) + " to a new session")
	}
	e.Status = status
	return e
}

// renewSession replaces the session that was opened with the previous password.
func (c *Client) renewSession(ctx context.Context) error {
	c.closeSession()
	err := c.openSession(ctx)
	if err != nil {
		asError(err).unsure = false // the request that needed the session was not sent
	}
	return err
}

// closeSession logs out. It has a deadline of its own, because it must also run when the caller has given up.
func (c *Client) closeSession() {
	open := c.auth.session
	c.auth.session = session{}
	if open.link == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), sessionGrace)
	defer cancel()
	c.resetBudget()
	c.auth.header = open.header
	defer func() { c.auth.header = "" }()
	for range logoutTries {
		r, err := c.follow(ctx, &request{method: http.MethodDelete, link: open.link})
		if err != nil {
			continue
		}
		busy := r.status == http.StatusTooManyRequests || r.status >= http.StatusInternalServerError
		wait := cmp.Or(retryAfter(r.header, time.Now()), sessionGrace/20)
		r.release()
		if !busy {
			return
		}
		pace.Sleep(ctx, wait)
	}
}

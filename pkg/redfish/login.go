package redfish

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// LoginState is what the BMC made of the latest login, for counting failures against a lockout.
type LoginState int

// The states of a login.
const (
	// LoginNotSent means that the BMC has not judged it: it never left, or the BMC was busy.
	LoginNotSent LoginState = iota
	// LoginAccepted means that the password is right, even if the BMC demands a new one.
	LoginAccepted
	// LoginRejected follows a 401 at any time, or a plain 403 at Login.
	LoginRejected
	// LoginUnknown means that it was sent and no verdict came back.
	LoginUnknown
)

// LoginState returns the state of the login last given to [Client.Login].
func (c *Client) LoginState() LoginState { return c.auth.state }

// Login proves a login with exactly one authenticated request, which is never repeated.
// It uses Basic authentication, so there is no session to leak. A login that this client
// has seen rejected is not sent again.
//
// After [ClassPasswordChange] the login is accepted, but good only for [Client.ChangePassword].
// After [ClassRedfish] with [LoginUnknown], the resource that it asked for may be broken:
// later calls ask for the managers instead.
func (c *Client) Login(ctx context.Context, login inventory.Login) error {
	c.resetBudget()
	c.auth.login, c.auth.header, c.auth.account, c.auth.state = login, "", "", LoginNotSent
	c.kept.reply = nil
	if c.auth.rejected[login] {
		return c.reject("not sent again")
	}
	if login.Username == "" || strings.Contains(login.Username, ":") {
		return failure(ClassUnauthorized, "the user name must not be empty or contain a colon")
	}
	root, err := c.Root(ctx)
	if err != nil {
		return err
	}

	c.useLogin(login)
	sent := c.requests
	err = c.prove(ctx, root)
	switch {
	case err == nil || hasClass(err, ClassPasswordChange):
		c.auth.state = LoginAccepted
		return err
	case hasStatus(err, http.StatusForbidden):
		e := c.reject("HTTP 403 Forbidden")
		e.Status = http.StatusForbidden
		return e
	case c.auth.state != LoginRejected && c.requests > sent && !hasClass(err, ClassBusy):
		c.auth.state = LoginUnknown
		c.auth.firstUnreadable = c.auth.firstUnreadable || hasClass(err, ClassRedfish)
	}
	c.auth.header = ""
	return err
}

// prove asks for the first thing that a probe needs. It leaves $expand out, because a
// BMC that refuses the query says nothing about the password.
func (c *Client) prove(ctx context.Context, root *Root) error {
	if root.locked {
		return c.readRoot(ctx, request{link: rootPath, once: true})
	}
	first := cmp.Or(root.systems, root.chassis, rootPath+"Systems")
	if c.auth.firstUnreadable {
		first = cmp.Or(root.managers, rootPath+"Managers")
	}
	r, err := c.getObject(ctx, request{link: first, once: true})
	c.kept.link, c.kept.reply = first, r
	return err
}

func (c *Client) useLogin(login inventory.Login) {
	token := base64.StdEncoding.EncodeToString([]byte(login.Username + ":" + string(login.Password)))
	c.auth.login, c.auth.header = login, "Basic "+token
	c.addSecret(token)
	c.addSecret(string(login.Password))
}

// addSecret keeps the longest first, so that no secret is left half struck by one that it contains.
func (c *Client) addSecret(secret string) {
	if secret = clean(secret, maxBodyBytes); secret != "" {
		c.auth.secrets = append(c.auth.secrets, secret)
		slices.SortFunc(c.auth.secrets, func(a, b string) int { return len(b) - len(a) })
	}
}

// reject retires the current login.
func (c *Client) reject(detail string) *Error {
	if c.auth.rejected == nil {
		c.auth.rejected = map[inventory.Login]bool{}
	}
	c.auth.rejected[c.auth.login] = true
	c.auth.header, c.auth.state = "", LoginRejected
	return failure(ClassUnauthorized, "the BMC rejected the login of %q (%s)", c.auth.login.Username, detail)
}

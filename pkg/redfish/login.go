package redfish

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// LoginState is the BMC's verdict on the latest login, for counting failures against a lockout.
type LoginState int

// The states of a login.
const (
	// LoginNotSent means that the BMC has not judged it: it never left, or the BMC was busy.
	LoginNotSent LoginState = iota
	// LoginAccepted means that the password is right, even if the BMC demands a new one.
	LoginAccepted
	// LoginRejected follows a refusal at Login, or a 401 to a Basic login at any time.
	LoginRejected
	// LoginUnknown means that it was sent and no verdict came back.
	LoginUnknown
)

// LoginState returns the state of the login last given to [Client.Login].
func (c *Client) LoginState() LoginState { return c.auth.state }

// Login proves a login, which the BMC gets to judge once at most. It uses Basic authentication,
// unless [Client.UseSessions] was called. A login that this client has seen rejected is not
// sent the same way again.
//
// After [ClassPasswordChange] the login is accepted, but good only for [Client.ChangePassword].
// After [ClassRedfish] with [LoginUnknown], the resource that it asked for may be broken:
// later calls ask for the managers instead.
func (c *Client) Login(ctx context.Context, login inventory.Login) error {
	c.closeSession()
	c.kept = nil
	c.resetBudget()
	c.auth.mayNeedSession, c.auth.lacksSessions = false, false
	c.auth.login, c.auth.header, c.auth.account, c.auth.state = login, "", "", LoginNotSent
	if bySession, rejected := c.auth.rejected[login]; rejected && (bySession || !c.auth.bySession) {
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
	if !c.auth.bySession {
		return c.logInByBasic(ctx, root)
	}
	if err := c.openSession(ctx); err != nil {
		return err
	}
	// Some BMCs demand a new password only at the first read. Any other fault shows again later.
	if err := c.prove(ctx, root); hasClass(err, ClassPasswordChange) {
		return err
	}
	return nil
}

func (c *Client) logInByBasic(ctx context.Context, root *Root) error {
	sent := c.requests
	err := c.prove(ctx, root)
	if errors.Is(err, errCutShort) {
		err = nil // the BMC would not have begun to send the resource to a wrong login
	}
	// ClassBusy without a status means that this process lacked memory, so the BMC's verdict was not read.
	busy := hasClass(err, ClassBusy) && asError(err).Status != 0
	switch {
	case err == nil || hasClass(err, ClassPasswordChange):
		c.auth.state = LoginAccepted
		return err
	case c.auth.state != LoginRejected && c.requests > sent && !busy:
		c.auth.state = LoginUnknown
		c.auth.firstUnreadable = c.auth.firstUnreadable || hasClass(err, ClassRedfish)
	}
	c.auth.header = ""
	return err
}

// prove tests the login by reading the first resource that a probe needs.
// It leaves $expand out, because a BMC that refuses the query says nothing about the password.
func (c *Client) prove(ctx context.Context, root *Root) error {
	if root.locked {
		return c.readRoot(ctx, request{link: rootPath, provesLogin: !c.auth.bySession})
	}
	first := cmp.Or(root.systems, root.chassis, rootPath+"Systems")
	if c.auth.firstUnreadable {
		first = cmp.Or(root.managers, rootPath+"Managers")
	}
	r, err := c.getObject(ctx, request{link: first, provesLogin: !c.auth.bySession})
	c.keptLink, c.kept = first, r
	return err
}

func (c *Client) useLogin(login inventory.Login) {
	token := base64.StdEncoding.EncodeToString([]byte(login.Username + ":" + string(login.Password)))
	c.addSecret(token)
	c.addSecret(string(login.Password))
	c.auth.login = login
	if c.auth.bySession {
		c.auth.session.outdated = c.auth.session.header != ""
		return
	}
	c.auth.header = "Authorization: Basic " + token
}

// addSecret keeps the longest first, or removing a short secret could leave part of a longer secret readable.
func (c *Client) addSecret(secret string) {
	secret = clean(secret, maxBodyBytes)
	if secret != "" {
		c.auth.secrets = append(c.auth.secrets, secret)
		slices.SortFunc(c.auth.secrets, func(a, b string) int { return len(b) - len(a) })
	}
}

// reject records that the BMC rejected the current login, and stops sending it.
func (c *Client) reject(detail string) *Error {
	c.auth.rejected[c.auth.login] = c.auth.bySession || c.auth.rejected[c.auth.login]
	c.auth.header, c.auth.state = "", LoginRejected
	return failure(ClassUnauthorized, "the BMC rejected the login of %q (%s)", c.auth.login.Username, detail)
}

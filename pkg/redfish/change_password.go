package redfish

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/muster/muster/pkg/inventory"
)

var userNameShape = property("UserName", node.text)

// PasswordLimits returns the lengths that the BMC allows. A limit is 0 when the BMC
// states none, or hides it, as it may until a factory password is changed.
func (c *Client) PasswordLimits(ctx context.Context) (minLen, maxLen int, err error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	_, service, err := c.accountService(ctx)
	minLen, _ = service.get("MinPasswordLength").integer()
	maxLen, _ = service.get("MaxPasswordLength").integer()
	return max(minLen, 0), max(maxLen, 0), err
}

// accountService returns an absent node for a service that the BMC will not show.
func (c *Client) accountService(ctx context.Context) (link, node, error) {
	l, err := c.service(ctx, "AccountService", func(r *Root) link { return r.accounts })
	if err != nil {
		return "", node{}, err
	}
	r, err := c.getIfReadable(ctx, l)
	if err != nil {
		return "", node{}, err
	}
	return l, r.body(), nil
}

// ChangePassword changes the password of the account that is logged in, and goes on with
// the new one. If the outcome is unknown (see [Error.Refused]), the client sends neither
// password until [Client.Login] is called again.
func (c *Client) ChangePassword(ctx context.Context, password inventory.Password) error {
	return c.ChangePasswordIf(ctx, password, func() error { return nil })
}

// ChangePasswordIf is [Client.ChangePassword] with a final check: confirm runs once the account is
// found, just before the change is sent. If it fails, nothing is sent and its error is returned.
func (c *Client) ChangePasswordIf(ctx context.Context, password inventory.Password, confirm func() error) error {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	if c.auth.header == "" {
		return failure(ClassUnauthorized, "a password can be changed only after an accepted login")
	}
	if password == "" {
		return failure(ClassRedfish, "the new password is empty")
	}
	c.addSecret(string(password))
	login := inventory.Login{Username: c.auth.login.Username, Password: password}
	write, err := c.passwordWrite(ctx, password)
	if err != nil {
		return err
	}
	if err := confirm(); err != nil {
		return err
	}
	if err := c.patch(ctx, write.target, write.current, write.body); err != nil {
		if !asError(err).Refused() {
			c.auth.header = ""
		}
		return err
	}
	if c.config.DryRun != nil {
		return nil // the BMC still has the old password
	}
	delete(c.auth.rejected, login)
	c.useLogin(login)
	c.auth.account = ""
	return nil
}

// passwordWrite is the PATCH that changes a password.
type passwordWrite struct {
	target  link
	current *reply
	body    properties
}

// passwordWrite makes sure, as far as the BMC shows it, that the account is that of the login.
func (c *Client) passwordWrite(ctx context.Context, password inventory.Password) (passwordWrite, error) {
	account, err := c.findAccount(ctx)
	if err != nil {
		return passwordWrite{}, err
	}
	user := c.auth.login.Username
	if demand := demandMetAt(account); demand != nil {
		if user != demand.user {
			return passwordWrite{}, failure(ClassRedfish,
				"the BMC demands a new password for %q, which cannot be set by logging in as %q", demand.user, user)
		}
		return passwordWrite{account, unread(), demand.body(password)}, nil
	}
	current, err := c.getIfReadable(ctx, account)
	if err != nil {
		return passwordWrite{}, err
	}
	if owner := current.body().get("UserName").text(); owner != "" && !equalsFold(owner, user) {
		return passwordWrite{}, failure(ClassRedfish, "%s is the account of %q, not of %q", account, owner, user)
	}
	return passwordWrite{account, current, properties{"Password": string(password)}}, nil
}

// findAccount takes the account that the BMC named, or else looks for the user's name.
func (c *Client) findAccount(ctx context.Context) (link, error) {
	if c.auth.account != "" {
		return c.auth.account, nil
	}
	l, service, err := c.accountService(ctx)
	if err != nil {
		return "", err
	}
	user := c.auth.login.Username
	accounts := cmp.Or(service.get("Accounts").link(), l.child("Accounts"))
	unreadable := func(err error) bool {
		return isLocal(err) || hasClass(err, ClassPasswordChange) || hasStatus(err, http.StatusForbidden)
	}
	members, err := userNameShape.list(ctx, c, accounts)
	if err != nil && !unreadable(err) {
		return "", err
	}
	if len(members) == 0 {
		// A BMC that hides the list still shows users their own account, at one of these.
		for _, id := range []string{url.PathEscape(user), "1", "2"} {
			members = append(members, member[string]{link: accounts.child(id)})
		}
	}
	for _, m := range members {
		name, err := userNameShape.load(ctx, c, m)
		if err != nil && !unreadable(err) {
			return "", err
		}
		if name == user {
			return m.link, nil
		}
	}
	if c.auth.account != "" { // named by one of the refusals above
		return c.auth.account, nil
	}
	return "", failure(ClassRedfish, "the BMC shows no account named %q under %s", user, accounts)
}

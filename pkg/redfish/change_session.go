package redfish

import (
	"context"
	"strings"
)

// borrowSession returns a session's token. A client with a Basic login opens a session,
// and goes back to that login when done is called.
func (c *Client) borrowSession(ctx context.Context) (token string, done func(), err error) {
	done = func() {}
	switch {
	case c.config.DryRun != nil:
		return "***", done, nil
	case c.auth.session.outdated:
		err = c.renewSession(ctx)
	case !c.auth.bySession && c.auth.header != "":
		basic := c.auth.header
		done = func() {
			c.closeSession()
			c.auth.bySession = false
			if c.auth.state != LoginRejected {
				c.auth.header, c.auth.state = basic, LoginAccepted
			}
		}
		c.auth.bySession = true
		err = c.openSession(ctx)
	}
	if err != nil {
		done()
		return "", nil, err
	}
	return strings.TrimPrefix(c.auth.session.header, "X-Auth-Token: "), done, nil
}

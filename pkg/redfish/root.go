package redfish

import (
	"cmp"
	"context"
	"errors"
	"net/http"
)

// Root is what a BMC says about itself before any login. Either field may be empty.
type Root struct {
	Vendor, Product string

	// locked is set when even the root needs a login.
	locked bool
	// oem is the first key under Oem, which names the vendor where Vendor does not.
	oem    string
	expand string

	systems, chassis, managers, update, tasks, accounts, sessions link
}

// Root reads the service root, once, without a login. If the BMC wants one even
// there, the result is empty until [Client.Login] has succeeded.
func (c *Client) Root(ctx context.Context) (*Root, error) {
	if c.root != nil && (!c.root.locked || c.auth.header == "") {
		return c.root, nil
	}
	err := c.readRoot(ctx, request{link: rootPath, anonymous: c.root == nil})
	if c.root == nil && hasClass(err, ClassUnauthorized) {
		c.root, err = &Root{locked: true, sessions: rootPath + "SessionService/Sessions"}, nil
	}
	if err != nil {
		return nil, err
	}
	return c.root, nil
}

func (c *Client) readRoot(ctx context.Context, req request) error {
	r, err := c.getObject(ctx, req)
	// A 5xx is what a BMC's web server says while the service behind it starts.
	starting := err != nil && asError(err).Status >= http.StatusInternalServerError
	if req.anonymous && isLocal(err) && !starting && !errors.Is(err, errCutShort) {
		e := failure(ClassNotRedfish, "no Redfish service at %s: %v", c.config.Address, err)
		e.Status = asError(err).Status
		return e
	}
	if err != nil {
		return err
	}
	defer r.release()
	root := decodeRoot(r.body())
	if root.systems+root.chassis+root.managers == "" && !r.body().get("RedfishVersion").exists() {
		return failure(ClassNotRedfish, "no Redfish service at %s: %s is not a service root",
			c.config.Address, rootPath)
	}
	c.root, c.expand = root, root.expand
	return nil
}

func decodeRoot(n node) *Root {
	root := &Root{
		Vendor:   n.get("Vendor").label(),
		Product:  n.get("Product").label(),
		systems:  n.get("Systems").link(),
		chassis:  n.get("Chassis").link(),
		managers: n.get("Managers").link(),
		update:   n.get("UpdateService").link(),
		tasks:    cmp.Or(n.get("Tasks").link(), n.get("TaskService").link()),
		accounts: n.get("AccountService").link(),
		sessions: n.get("Links", "Sessions").link(),
	}
	if service := n.get("SessionService").link(); root.sessions == "" && service != "" {
		root.sessions = service.child("Sessions")
	}
	for key, value := range n.get("Oem").fields() {
		if value.isObject() {
			root.oem = key.text()
			break
		}
	}
	query := n.get("ProtocolFeaturesSupported", "ExpandQuery")
	switch {
	case query.get("NoLinks").isTrue():
		root.expand = "$expand=."
	case query.get("ExpandAll").isTrue():
		root.expand = "$expand=*"
	}
	if root.expand != "" && query.get("Levels").isTrue() {
		root.expand += "($levels=1)"
	}
	return root
}

// Vendor returns the maker that the service root named, in the BMC's own words. It sends
// nothing, and returns "" if the root has not been read or names none.
func (c *Client) Vendor() string {
	if c.root == nil {
		return ""
	}
	return cmp.Or(c.root.Vendor, c.root.oem)
}

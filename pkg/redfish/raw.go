package redfish

import (
	"bytes"
	"context"

	"github.com/muster/muster/pkg/inventory"
)

// Read returns one resource as the BMC sent it, secrets and all. It follows no URI to another host.
func (c *Client) Read(ctx context.Context, uri string) ([]byte, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	r, err := c.get(ctx, link(uri))
	if err != nil {
		return nil, err
	}
	defer r.release()
	return bytes.Clone(r.doc.data), nil
}

// LoginAtManagers is [Client.Login] for a BMC whose systems cannot be read: it proves the
// login on the managers instead.
func (c *Client) LoginAtManagers(ctx context.Context, login inventory.Login) error {
	root, err := c.Root(ctx)
	if err != nil {
		return err
	}
	other := *root
	if other.systems = root.managers; other.systems == "" {
		other.systems = rootPath + "Managers"
	}
	c.root = &other
	err = c.Login(ctx, login)
	if c.root == &other {
		c.root = root
	}
	return err
}

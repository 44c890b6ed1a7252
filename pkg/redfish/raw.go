package redfish

import (
	"bytes"
	"context"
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

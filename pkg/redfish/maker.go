package redfish

import "cmp"

// Vendor returns the maker that the service root named, in the BMC's own words. It sends
// nothing, and returns "" if the root has not been read or names none.
func (c *Client) Vendor() string {
	if c.root == nil {
		return ""
	}
	return cmp.Or(c.root.Vendor, c.root.oem)
}

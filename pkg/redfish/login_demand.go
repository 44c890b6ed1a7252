package redfish

import (
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// This file recognises a BMC's demand for a new password. It comes with a factory password or one that
// has expired, often before anything else can be read, so it is told by the message and not by the vendor.

// vendorDemand is a vendor's own way to demand a new password, and to take it.
type vendorDemand struct {
	// message is the name of the message that makes the demand, and user the account that it is about.
	message, user string
	// target takes the password, in a PATCH with body.
	target link
	body   func(inventory.Password) properties
}

// findDemand returns the first vendor's demand that matches, or nil.
func findDemand(matches func(*vendorDemand) bool) *vendorDemand {
	i := slices.IndexFunc(vendors, func(v Vendor) bool { return v.settings.demand != nil && matches(v.settings.demand) })
	if i < 0 {
		return nil
	}
	return vendors[i].settings.demand
}

// demandMetAt returns nil for the link of an ordinary account.
func demandMetAt(target link) *vendorDemand {
	return findDemand(func(d *vendorDemand) bool { return d.target == target })
}

// notePasswordChange reports whether a reply demands a new password, and notes where the password should go.
func (c *Client) notePasswordChange(r *reply) bool {
	const standardName = "PasswordChangeRequired"
	demanded := messageName(r.body().get("error", "code")) == standardName
	for _, message := range r.messages() {
		name := messageName(message.get("MessageId"))
		if demand := findDemand(func(d *vendorDemand) bool { return d.message == name }); demand != nil {
			c.auth.account = demand.target
			return true
		}
		if name != standardName {
			continue
		}
		demanded = true
		if args := message.get("MessageArgs").links(); len(args) > 0 {
			c.auth.account = args[0]
		}
	}
	return demanded
}

func (c *Client) passwordChangeError() *Error {
	return failure(ClassPasswordChange, "the password of %q is right, but the BMC demands a new one first",
		c.auth.login.Username)
}

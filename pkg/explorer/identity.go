package explorer

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// wrongDeviceError says that the BMC at one endpoint's address is another endpoint's.
type wrongDeviceError struct {
	ip netip.Addr
	// found is zero if only an earlier probe showed the other BMC's MAC.
	want, found inventory.MAC
	// rotated says that the BMC demanded a new password, and got one, before it showed its MAC.
	rotated bool
}

func (e *wrongDeviceError) Error() string {
	if e.found.IsZero() {
		return fmt.Sprintf("%s is the address of %s, but another BMC answered there, and what answers now shows no MAC",
			e.ip, e.want)
	}
	text := fmt.Sprintf("%s is the address of %s, but the BMC that answers there is %s", e.ip, e.want, e.found)
	if e.rotated {
		text += fmt.Sprintf("; it showed that only after a password change, so `muster credentials reveal %s` "+
			"has its password", e.want)
	}
	return text
}

func isWrongDevice(err error) bool {
	_, wrong := errors.AsType[*wrongDeviceError](err)
	return wrong
}

// showsOnlyOtherMACs reports whether a BMC lists MACs, and the endpoint's is not among them.
func (p *probe) showsOnlyOtherMACs(shown []inventory.MAC) bool {
	return len(shown) > 0 && !slices.Contains(shown, p.MAC)
}

// checkIdentity refuses a BMC that shows another endpoint's MAC and not this endpoint's. Of the MACs shown,
// known are those that belong to an endpoint. Any other proves nothing, since a BMC on a shared port
// may list only its dedicated one.
func (p *probe) checkIdentity(shown, known []inventory.MAC) error {
	if len(shown) == 0 && p.State.Misdirected {
		return &wrongDeviceError{ip: p.ip, want: p.MAC} // a failed read does not clear the suspicion
	}
	p.State.Misdirected = p.showsOnlyOtherMACs(shown) && len(known) > 0
	if p.State.Misdirected {
		return &wrongDeviceError{ip: p.ip, want: p.MAC, found: known[0], rotated: p.rotated != ""}
	}
	return nil
}

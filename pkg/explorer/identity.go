package explorer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

// isWrongDevice reports whether the BMC at one endpoint's address is another endpoint's.
func isWrongDevice(err error) bool {
	own, ok := errors.AsType[*reasonError](err)
	return ok && own.reason == reason.WrongDevice
}

// showsOnlyOtherMACs reports whether a BMC lists MACs, and the endpoint's is not among them.
func (p *probe) showsOnlyOtherMACs(shown []inventory.MAC) bool {
	return len(shown) > 0 && !slices.Contains(shown, p.MAC)
}

// checkIdentity refuses a BMC that shows another endpoint's MAC and not this endpoint's. Of the MACs shown,
// known are those that belong to an endpoint. Any other proves nothing, since a BMC on a shared port
// may list only its dedicated one.
func (p *probe) checkIdentity(shown, known []inventory.MAC) error {
	if len(shown) == 0 && p.State.Misdirected { // a failed read does not clear the suspicion
		const format = "%s is the address of %s, but another BMC answered there, and what answers now shows no MAC"
		return &reasonError{reason.WrongDevice, fmt.Errorf(format, p.ip, p.MAC)}
	}
	p.State.Misdirected = p.showsOnlyOtherMACs(shown) && len(known) > 0
	if !p.State.Misdirected {
		return nil
	}
	err := fmt.Errorf("%s is the address of %s, but the BMC that answers there is %s", p.ip, p.MAC, known[0])
	if p.rotated != "" {
		err = fmt.Errorf("%w; it showed that only after a password change, so `muster credentials reveal %s` "+
			"has its password", err, p.MAC)
	}
	return &reasonError{reason.WrongDevice, err}
}

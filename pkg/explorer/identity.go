package explorer

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// wrongDeviceError says that the BMC at one endpoint's address is another endpoint's.
type wrongDeviceError struct {
	ip netip.Addr
	// found is zero if only an earlier probe showed it.
	want, found inventory.MAC
	// rotated says that it demanded a new password, and got one, before it showed its MAC.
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

// checkIdentity refuses a BMC that does not have the endpoint's MAC, and has another endpoint's.
// A MAC that belongs to nobody proves nothing: a BMC on a shared port may list only its dedicated one.
func (p *probe) checkIdentity(ctx context.Context, job *worker.Job, macs []inventory.MAC) error {
	if len(macs) == 0 && p.State.Misdirected {
		return &wrongDeviceError{ip: p.IP, want: p.MAC} // a failed read does not clear it
	}
	var others []inventory.MAC
	if len(macs) > 0 && !slices.Contains(macs, p.MAC) {
		err := job.Commit(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
			others, err = tx.EndpointsKnown(ctx, macs)
			return err
		})
		if err != nil {
			return err
		}
	}
	if len(others) > 0 {
		return &wrongDeviceError{ip: p.IP, want: p.MAC, found: others[0], rotated: p.rotated != ""}
	}
	return nil
}

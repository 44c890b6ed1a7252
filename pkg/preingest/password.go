package preingest

import (
	"context"
	"time"

	hardware "github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

// password holds a DPU until it has the password that its host's claim entitles it to.
// A host's is set by its first probe; a DPU's serial is known only after that.
func (b *batch) password(_ context.Context, v *visit) (bool, error) {
	if v.Report.Kind != inventory.KindDPU || v.Config.Credentials.Rotate == config.RotateOff {
		return false, nil
	}
	if !v.Passed && v.Permission() == hardware.HostUnknown {
		return !v.Permitted("set its password"), nil
	}
	due, err := v.PasswordDue()
	if !due {
		v.State.PasswordAsked = time.Time{}
		return false, err
	}
	wait := v.Config.SiteExplorer.MaxRetryInterval.Duration
	if b.tx.Now.Sub(v.State.PasswordAsked) >= wait {
		v.State.PasswordAsked = b.tx.Now
		b.tx.Emit(inventory.EndpointRequested, v.MAC)
	}
	v.Retry(reason.AwaitingLogin.Pending("the next probe changes its password"), wait)
	return true, err
}

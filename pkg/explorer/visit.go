package explorer

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// visit carries out a probe.
type visit struct {
	*probe

	access *bmc.Access
	dialer *bmc.Dialer
	// planned and plannedLocal are one moment on the database's clock and on this replica's.
	planned, plannedLocal time.Time
}

// now estimates the database's clock.
func (v *visit) now() time.Time { return v.planned.Add(time.Since(v.plannedLocal)) }

func (v *visit) run(ctx context.Context, job *worker.Job) *visit {
	v.started = v.now()
	v.err = v.dialer.Talk(v.access, job, func(client *redfish.Client) error {
		err := v.talk(ctx, job, client)
		v.certificate = client.Certificate()
		v.settleLogin(client, err, v.now())
		return err
	})
	v.interrupted = v.err != nil && ctx.Err() != nil || errors.Is(v.err, worker.ErrClaimLost)
	return v
}

// talk logs in, reads the report, and changes the password if that is wanted.
func (v *visit) talk(ctx context.Context, job *worker.Job, client *redfish.Client) error {
	root, err := client.Root(ctx)
	if err != nil {
		return err
	}
	if err := v.completeLogin(root.FactoryLogin()); err != nil {
		return err
	}
	if err := v.access.CommitLogins(ctx, job); err != nil {
		return err
	}
	err = client.Login(ctx, v.login.Login)
	if client.LoginState() != redfish.LoginAccepted {
		return err
	}
	v.loginAccepted()
	if demand := err; demand != nil {
		// Such a BMC shows nothing, not even its MAC, until it has a new password.
		if err := v.changePassword(ctx, job, client, v.demanded(demand)); err != nil {
			return err
		}
		v.State.DemandsMet++
		return v.read(ctx, job, client)
	}
	if err := v.read(ctx, job, client); err != nil {
		return err
	}
	return v.changePassword(ctx, job, client, nil)
}

// read gets the report of a BMC that has accepted its login, unless it is another endpoint's BMC.
func (v *visit) read(ctx context.Context, job *worker.Job, client *redfish.Client) error {
	if err := v.access.CommitLogins(ctx, job); err != nil {
		return err
	}
	report, err := client.Explore(ctx)
	if err != nil {
		return err
	}
	v.State.DemandsMet = 0
	shown := client.ManagerMACs()
	var known []inventory.MAC
	if v.showsOnlyOtherMACs(shown) {
		err := job.Commit(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
			known, err = tx.EndpointsKnown(ctx, shown)
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := v.checkIdentity(shown, known); err != nil {
		return err
	}
	v.checkHealth(ctx, client, report)
	v.report, err = encode(report)
	return err
}

// checkHealth costs no report if it fails. The inspector then finds out how much can be read.
func (v *visit) checkHealth(ctx context.Context, client *redfish.Client, report *inventory.Report) {
	switch v.healthCheck(v.Config.SiteExplorer, v.Entry, v.started) {
	case checkLeaks:
		leaks, err := client.Leaks(ctx, report)
		v.leakAlert = leakAlert(v.MAC, leaks, err)
	case checkRollups:
		digest, err := client.CheckHealth(ctx, *v.watch)
		v.healthChanged = err != nil || digest != v.watch.Digest
	case checkParts:
		in, err := client.Inspect(ctx, report)
		v.partsConfirmed = err == nil && in.Watch.Digest == v.watch.Digest && in.Watch.Parts == v.watch.Parts
		v.healthChanged = !v.partsConfirmed
	case checkNothing:
	}
}

// changePassword sets the password that the site wants. demand is the BMC's own demand for a new one, or nil.
func (v *visit) changePassword(ctx context.Context, job *worker.Job, client *redfish.Client, demand error) error {
	target, err := v.newPassword(demand)
	if target == nil {
		return err
	}
	least, most, err := client.PasswordLimits(ctx)
	if err != nil {
		return err
	}
	v.MaxLength = most
	target, err = v.newPassword(demand) // a unique password can be cut to fit
	if target == nil {
		return err
	}
	if err := checkFit(*target, least, most); err != nil {
		return err
	}
	write := change.Password{Current: v.login.Login, New: *target, Demanded: demand != nil}
	err = change.WritePassword(ctx, job, client, v.access, write)
	if held, ok := errors.AsType[*rules.HeldError](err); ok {
		return unmetDemand(demand, held.Reason, held.Why)
	}
	return v.passwordWritten(*target, err)
}

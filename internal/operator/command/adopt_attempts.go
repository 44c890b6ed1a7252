package command

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// AdoptionSettings says how the service reaches a BMC.
func (s Runner) AdoptionSettings() client.AdoptionSettings {
	e := s.Config.SiteExplorer
	return client.AdoptionSettings{
		Port: e.OverrideTargetPort, LegacyTLS: e.AllowLegacyTLS, RequiresCA: e.BMCCAFile != "",
	}
}

// CountAttempt counts a login before the client sends it, so that runs and operators share one budget.
// The service itself connects to nothing. dpu says that a DPU's BMC answers at the address.
func (s Runner) CountAttempt(ctx context.Context, ip netip.Addr, dpu bool) (attempt client.Attempt, _ error) {
	err := s.editInventory(ctx, false, func(ctx context.Context, tx siteTx) (err error) {
		var byService credentials.Failures
		attempt, byService, err = tx.holderOf(ctx, ip, dpu)
		if err != nil || attempt.Detail != "" {
			return err
		}
		there, err := tx.failuresAt(ctx, ip)
		if err != nil {
			return err
		}
		failed := sumFailures(there, byService)
		attempt.Granted = failed.Count < credentials.Budget
		if !attempt.Granted {
			attempt.Detail = fmt.Sprintf("%d logins have failed here, and one more could lock the account: "+
				"none is sent before %s", failed.Count, tx.lapse(failed).UTC().Format(time.RFC3339))
			return nil
		}
		return tx.AdoptionAttemptPut(ctx, ip, int32(there.Count+1), tx.Now)
	})
	return attempt, err
}

// holderOf says what the service knows of the device that holds an address, and returns the service's own failed
// logins to it. A device from which the address has been withdrawn counts too, since it may still answer there.
func (tx siteTx) holderOf(
	ctx context.Context, ip netip.Addr, dpu bool,
) (attempt client.Attempt, failed credentials.Failures, _ error) {
	addresses, err := tx.AddressesAt(ctx, []netip.Addr{ip})
	if err != nil || len(addresses) == 0 {
		return attempt, failed, err
	}
	a, macs := addresses[0], []inventory.MAC{addresses[0].MAC}
	if a.State == store.AddressReserved {
		detail := fmt.Sprintf("the entry of %s has this address already", a.ReservedBy)
		return client.Attempt{Known: true, Detail: detail}, failed, nil
	}
	if a.State == store.AddressDynamic && a.LeasedAt != nil {
		all, err := bmc.LoadOffline(ctx, tx.Env, tx.Queries, macs)
		if err != nil {
			return attempt, failed, err
		}
		if tx.LeaseRuns(a) {
			attempt.Lease = a.MAC
		}
		switch holder := all[a.MAC]; {
		case holder.Entry != nil:
			attempt.Known, attempt.Detail = true, fmt.Sprintf("%s has this address, and an entry already", a.MAC)
		case dpu || holder.Endpoint.Kind == inventory.KindDPU:
			attempt.Known, attempt.Detail = true, leasedDPU
		case holder.Endpoint.OfferedCertificate != "":
			attempt.Detail = fmt.Sprintf("its certificate has changed; if you know why, run "+
				"`muster endpoints accept-certificate %s` first", a.MAC)
		}
	}
	byMAC, err := tx.failuresByMAC(ctx, macs)
	return attempt, byMAC[a.MAC], err
}

// TakeBackAttempt uncounts a login that the BMC never judged.
// A login that worked clears the whole count, as it clears the BMC's own.
func (s Runner) TakeBackAttempt(ctx context.Context, ip netip.Addr, worked bool) error {
	if worked {
		return s.Store.AdoptionAttemptDrop(ctx, ip)
	}
	return s.Store.AdoptionAttemptTakeBack(ctx, ip)
}

package site

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/login"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// AdoptionSettings is how the service will reach a BMC, so that an adoption can do the same.
type AdoptionSettings struct {
	Port       uint16 `json:"port"`
	LegacyTLS  bool   `json:"allow_legacy_tls"`
	RequiresCA bool   `json:"requires_ca"`
}

// AdoptionSettings reads the configuration.
func (s Site) AdoptionSettings() AdoptionSettings {
	e := s.Config.SiteExplorer
	return AdoptionSettings{e.OverrideTargetPort, e.AllowLegacyTLS, e.BMCCAFile != ""}
}

// Attempt says whether a client may send one login to an address.
type Attempt struct {
	Granted bool          `json:"granted" doc:"The login is counted as failed until it is taken back."`
	Known   bool          `json:"known" doc:"The service logs in there itself, so there is nothing to adopt."`
	Lease   inventory.MAC `json:"lease" doc:"The MAC to which the address is leased."`
	Detail  string        `json:"detail" doc:"Why it is not granted."`
}

// CountAttempt counts a login before the client sends it, so that runs and operators share one budget.
// The service itself connects to nothing. dpu says that a DPU's BMC answers at the address.
func (s Site) CountAttempt(ctx context.Context, ip netip.Addr, dpu bool) (attempt Attempt, _ error) {
	err := s.editInventory(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		var byService []time.Time
		if attempt, byService, err = s.holderOf(ctx, tx, ip, dpu); err != nil || attempt.Known {
			return err
		}
		rows, err := tx.AdoptionAttempts(ctx, ip)
		if err != nil {
			return err
		}
		cooldown := s.Config.Credentials.Cooldown.Duration
		var (
			own, others int32
			lapse       time.Time
		)
		if n := len(byService); n > 0 && tx.Now.Before(byService[n-1].Add(cooldown)) {
			others, lapse = int32(n), byService[n-1].Add(cooldown)
		}
		if len(rows) > 0 && tx.Now.Before(rows[0].LastAt.Add(cooldown)) {
			if own = rows[0].N; own > 0 && rows[0].LastAt.Add(cooldown).After(lapse) {
				lapse = rows[0].LastAt.Add(cooldown)
			}
		}
		if attempt.Granted = own+others < login.Budget; !attempt.Granted {
			attempt.Detail = fmt.Sprintf("%d logins have failed here, and one more could lock the account: none is sent before %s", own+others, lapse.UTC().Format(time.RFC3339))
			return nil
		}
		return tx.AdoptionAttemptPut(ctx, ip, own+1, tx.Now)
	})
	return attempt, err
}

// holderOf also returns when the service's own logins to the holder failed.
func (s Site) holderOf(ctx context.Context, tx *store.Tx, ip netip.Addr, dpu bool) (attempt Attempt, failed []time.Time, _ error) {
	addresses, err := tx.AddressesAt(ctx, []netip.Addr{ip})
	if err != nil || len(addresses) == 0 {
		return attempt, nil, err
	}
	a := addresses[0]
	if a.State == store.AddressReserved {
		return Attempt{Known: true, Detail: fmt.Sprintf("the entry of %s has this address already", a.ReservedBy)}, nil, nil
	}
	if a.State == store.AddressSetAside || a.LeasedAt == nil {
		return attempt, nil, nil
	}
	all, err := bmc.Load(ctx, s.Env, tx.Queries, []inventory.MAC{a.MAC})
	if err != nil {
		return attempt, nil, err
	}
	if a.ExpiresAt != nil && a.ExpiresAt.After(tx.Now) {
		attempt.Lease = a.MAC
	}
	switch holder := all[a.MAC]; {
	case holder.Entry != nil:
		attempt.Known, attempt.Detail = true, fmt.Sprintf("%s has this address, and an entry already", a.MAC)
	case dpu || holder.Endpoint.Kind == inventory.KindDPU:
		attempt.Known, attempt.Detail = true, "a DPU with a lease needs no entry: Muster pairs it with its host"
	default:
		for _, try := range holder.State.Attempts {
			if !try.ByAdoption() {
				failed = append(failed, try.At)
			}
		}
	}
	return attempt, failed, nil
}

// TakeBackAttempt uncounts a login that was never judged. One that worked clears the count, as it does the BMC's own.
func (s Site) TakeBackAttempt(ctx context.Context, ip netip.Addr, worked bool) error {
	if worked {
		return s.Store.AdoptionAttemptDrop(ctx, ip)
	}
	return s.Store.AdoptionAttemptTakeBack(ctx, ip)
}

package command

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"time"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// The service counts its failed logins by MAC, and adoptions count theirs by address.
// The BMC locks on the sum of both, so this file adds them up, and moves them when an address changes hands.

// failuresByMAC returns the service's own failures that have not lapsed.
func (s Runner) failuresByMAC(
	ctx context.Context, tx *store.Tx, macs []inventory.MAC,
) (map[inventory.MAC]credentials.Failures, error) {
	if len(macs) == 0 {
		return nil, nil
	}
	rows, err := tx.LoginsAndAdoptions(ctx, macs, nil)
	all := map[inventory.MAC]credentials.Failures{}
	for _, row := range rows {
		var (
			state  credentials.State
			failed credentials.Failures
		)
		if err := json.Unmarshal(row.State, &state); err != nil {
			return nil, fmt.Errorf("the login state of %s: %w", row.MAC, err)
		}
		for _, try := range state.Attempts {
			if !try.ByAdoption() {
				failed.Count++
				// The time is cut to PostgreSQL's precision, so that takeFailures can recognise it in a row.
				failed.Last = try.At.Truncate(time.Microsecond)
			}
		}
		if tx.Now.Before(s.lapse(failed)) {
			all[row.MAC] = failed
		}
	}
	return all, err
}

// failuresAt returns the address's failures, unless they have lapsed.
func (s Runner) failuresAt(ctx context.Context, tx *store.Tx, ip netip.Addr) (credentials.Failures, error) {
	rows, err := tx.AdoptionAttempts(ctx, ip)
	for _, row := range rows {
		failed := credentials.Failures{Count: int(row.N), Last: row.LastAt}
		if failed.Count > 0 && tx.Now.Before(s.lapse(failed)) {
			return failed, err
		}
	}
	return credentials.Failures{}, err
}

// lapse returns the time at which failures stop counting.
func (s Runner) lapse(f credentials.Failures) time.Time {
	return f.Last.Add(s.Config.Credentials.Cooldown.Duration)
}

func sumFailures(a, b credentials.Failures) credentials.Failures {
	a.Count += b.Count
	if b.Last.After(a.Last) {
		a.Last = b.Last
	}
	return a
}

// carryFailures leaves a MAC's failures at the address whose reservation ends: the BMC is still there, and
// without a lease nothing else ties it to that MAC. A MAC that returns takes them back, or they would count twice.
func (s Runner) carryFailures(ctx context.Context, tx *store.Tx, old []db.Address, wanted []reservation) error {
	arriving := make(map[inventory.MAC]netip.Addr, len(wanted))
	for _, r := range wanted {
		arriving[r.mac] = r.ip
	}
	var macs []inventory.MAC
	leaving := map[inventory.MAC]netip.Addr{}
	for _, a := range old {
		if arriving[a.MAC] == a.IP {
			delete(arriving, a.MAC)
		} else if a.ExpiresAt == nil || !a.ExpiresAt.After(tx.Now) {
			leaving[a.MAC] = a.IP
			macs = append(macs, a.MAC)
		}
	}
	for mac := range arriving {
		if !leaving[mac].IsValid() {
			macs = append(macs, mac)
		}
	}
	byMAC, err := s.failuresByMAC(ctx, tx, macs)
	if err != nil {
		return err
	}
	for mac, own := range byMAC {
		if ip, ok := arriving[mac]; ok {
			if err := s.takeFailures(ctx, tx, ip, own); err != nil {
				return err
			}
		}
		if ip, ok := leaving[mac]; ok {
			if err := s.leaveFailures(ctx, tx, ip, own); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s Runner) leaveFailures(ctx context.Context, tx *store.Tx, ip netip.Addr, more credentials.Failures) error {
	there, err := s.failuresAt(ctx, tx, ip)
	if err != nil {
		return err
	}
	all := sumFailures(there, more)
	return tx.AdoptionAttemptPut(ctx, ip, int32(all.Count), all.Last)
}

// takeFailures undoes leaveFailures. If anything has been counted since, all of it stays.
func (s Runner) takeFailures(ctx context.Context, tx *store.Tx, ip netip.Addr, own credentials.Failures) error {
	there, err := s.failuresAt(ctx, tx, ip)
	if err != nil || !there.Last.Equal(own.Last) {
		return err
	}
	return tx.AdoptionAttemptPut(ctx, ip, int32(max(there.Count-own.Count, 0)), there.Last)
}

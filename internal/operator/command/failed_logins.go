package command

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// The service counts its failed logins by MAC, and adoptions count theirs by address.
// The BMC locks on the sum of both, so this file adds them up, and moves them when an address changes hands.

// failuresByMAC returns the service's own failures that have not lapsed.
func (tx siteTx) failuresByMAC(
	ctx context.Context, macs []inventory.MAC,
) (map[inventory.MAC]credentials.Failures, error) {
	rows, err := tx.LoginsAndAdoptions(ctx, macs, nil)
	all := map[inventory.MAC]credentials.Failures{}
	for _, row := range rows {
		var state credentials.State
		if err := json.Unmarshal(row.State, &state); err != nil {
			return nil, fmt.Errorf("the login state of %s: %w", row.MAC, err)
		}
		var failed credentials.Failures
		for _, try := range state.Attempts {
			if !try.ByAdoption() {
				failed.Count++
				// The time is cut to PostgreSQL's precision, so that takeFailures can recognise it in a row.
				failed.Last = try.At.Truncate(time.Microsecond)
			}
		}
		if tx.Now.Before(tx.lapse(failed)) {
			all[row.MAC] = failed
		}
	}
	return all, err
}

// failuresAt returns the address's failures, unless they have lapsed.
func (tx siteTx) failuresAt(ctx context.Context, ip netip.Addr) (credentials.Failures, error) {
	rows, err := tx.AdoptionAttempts(ctx, ip)
	for _, row := range rows {
		failed := credentials.Failures{Count: int(row.N), Last: row.LastAt}
		if failed.Count > 0 && tx.Now.Before(tx.lapse(failed)) {
			return failed, err
		}
	}
	return credentials.Failures{}, err
}

// lapse returns the time at which failures stop counting.
func (tx siteTx) lapse(f credentials.Failures) time.Time {
	return f.Last.Add(tx.Config.Credentials.Cooldown.Duration)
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
func (tx siteTx) carryFailures(ctx context.Context, old []db.Address, wanted []reservation) error {
	arriving := make(map[inventory.MAC]netip.Addr, len(wanted))
	for _, r := range wanted {
		arriving[r.mac] = r.ip
	}
	leaving := map[inventory.MAC]netip.Addr{}
	for _, a := range old {
		if arriving[a.MAC] == a.IP {
			delete(arriving, a.MAC)
		} else if !tx.LeaseRuns(a) {
			leaving[a.MAC] = a.IP
		}
	}
	moving := slices.AppendSeq(slices.Collect(maps.Keys(arriving)), maps.Keys(leaving))
	byMAC, err := tx.failuresByMAC(ctx, query.DistinctMACs(moving))
	if err != nil {
		return err
	}
	for mac, own := range byMAC {
		if ip, ok := arriving[mac]; ok {
			if err := tx.takeFailures(ctx, ip, own); err != nil {
				return err
			}
		}
		if ip, ok := leaving[mac]; ok {
			if err := tx.leaveFailures(ctx, ip, own); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx siteTx) leaveFailures(ctx context.Context, ip netip.Addr, more credentials.Failures) error {
	there, err := tx.failuresAt(ctx, ip)
	if err != nil {
		return err
	}
	all := sumFailures(there, more)
	return tx.AdoptionAttemptPut(ctx, ip, int32(all.Count), all.Last)
}

// takeFailures undoes leaveFailures. If anything has been counted since, all of it stays.
func (tx siteTx) takeFailures(ctx context.Context, ip netip.Addr, own credentials.Failures) error {
	there, err := tx.failuresAt(ctx, ip)
	if err != nil || !there.Last.Equal(own.Last) {
		return err
	}
	return tx.AdoptionAttemptPut(ctx, ip, int32(max(there.Count-own.Count, 0)), there.Last)
}

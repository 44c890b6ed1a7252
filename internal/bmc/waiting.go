package bmc

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// A factory-fresh DPU shows no serial until its password is changed, so nothing tells whose it is.
// Muster changes that password only while a host that it may change is waiting for a DPU.

// largestWaitingPage ends a search. Pages start at one host, which is usually enough, and grow fourfold.
const largestWaitingPage = 256

// lacksDPU are the reasons of a host that one more DPU could unblock.
var lacksDPU = []reason.Reason{reason.DPUNotFound, reason.DPUCountShort, reason.NoDPU}

// waitingHost is what decides whether one host waits for a DPU.
type waitingHost struct {
	entry *inventory.Expected
	// pairing is nil until identification has looked at the host.
	pairing *record.Pairing
	// named is how many DPUs its report and its entry name, and found how many of those have been read.
	named, found int
}

func (h waitingHost) waits(cfg *config.Config) bool {
	switch {
	case !credentials.MayAwaitDPU(cfg, h.entry), h.pairing != nil && h.pairing.Outcome.IsDone():
		return false
	case h.pairing != nil && slices.Contains(lacksDPU, h.pairing.Outcome.Reason):
		return true
	case h.entry.DPUCount != nil && h.found >= *h.entry.DPUCount:
		return false
	}
	return h.found < h.named // the host need not pass preingestion first
}

// FindWaitingHost reports whether a host that Muster may change is waiting for a DPU. It reads a bounded
// number of rows, and returns those that are out of date: deleting them lets the next search go further.
func FindWaitingHost(
	ctx context.Context, q *db.Queries, cfg *config.Config,
) (found bool, stale []inventory.MAC, _ error) {
	var after inventory.MAC
	for size := 1; size <= largestWaitingPage; size *= 4 {
		macs, err := q.WaitingHostPage(ctx, after, int32(size))
		if err != nil || len(macs) == 0 {
			return false, stale, err
		}
		hosts, err := loadWaitingHosts(ctx, q, macs)
		if err != nil {
			return false, nil, err
		}
		for _, mac := range macs {
			if hosts[mac].waits(cfg) {
				found = true
			} else {
				stale = append(stale, mac)
			}
		}
		if found || len(macs) < size {
			break
		}
		after = macs[len(macs)-1]
	}
	return found, stale, nil
}

// TakeWaitingHost is FindWaitingHost, and deletes the rows that are out of date. It returns how many went.
func TakeWaitingHost(ctx context.Context, tx *store.Tx, cfg *config.Config) (found bool, dropped int64, _ error) {
	found, stale, err := FindWaitingHost(ctx, tx.Queries, cfg)
	if err != nil || len(stale) == 0 {
		return found, 0, err
	}
	dropped, err = tx.WaitingHostDrop(ctx, stale)
	return found, dropped, err
}

// AnyHostWaits repeats TakeWaitingHost until it finds a host, or has no more rows to delete.
func AnyHostWaits(ctx context.Context, st *store.Store, cfg *config.Config) (found bool, err error) {
	for dropped := int64(1); dropped > 0 && !found && err == nil; {
		err = st.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) (err error) {
			found, dropped, err = TakeWaitingHost(ctx, tx, cfg)
			return err
		})
	}
	return found, err
}

// CountUnreadDPUs counts the DPUs that some hosts name, and that have not been read.
func CountUnreadDPUs(ctx context.Context, q *db.Queries, macs []inventory.MAC) (n int, _ error) {
	for batch := range slices.Chunk(macs, largestWaitingPage) {
		hosts, err := loadWaitingHosts(ctx, q, batch)
		if err != nil {
			return 0, err
		}
		for _, host := range hosts {
			n += host.named - host.found
		}
	}
	return n, nil
}

func loadWaitingHosts(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]waitingHost, error) {
	entries, err := store.Entries(ctx, q, macs)
	if err != nil {
		return nil, err
	}
	pairings, err := store.Pairings(ctx, q, macs)
	if err != nil {
		return nil, err
	}
	reports, err := store.Reports(ctx, q, macs)
	if err != nil {
		return nil, err
	}
	named := map[inventory.MAC][]inventory.Serial{}
	var serials []string
	for mac, report := range reports {
		named[mac] = namedDPUs(report, entries[mac])
		serials = append(serials, column.Strings(named[mac])...)
	}
	holders, err := q.SerialHolders(ctx, serials, slices.Repeat([]string{string(inventory.KindDPU)}, len(serials)), 1)
	if err != nil {
		return nil, err
	}
	read := store.Index(holders, func(h *db.SerialIndex) inventory.Serial { return h.Serial })

	hosts := map[inventory.MAC]waitingHost{}
	for mac, serials := range named {
		h := waitingHost{entry: entries[mac], pairing: pairings[mac], named: len(serials)}
		for _, serial := range serials {
			if read[serial] != nil {
				h.found++
			}
		}
		hosts[mac] = h
	}
	return hosts, nil
}

// namedDPUs returns the serials of the DPUs that a host's report or entry names, each once.
func namedDPUs(report *inventory.Report, entry *inventory.Expected) []inventory.Serial {
	written := column.Of(report.DPUs, func(dpu inventory.Device) string { return dpu.Serial })
	if entry != nil {
		written = append(written, entry.FallbackDPUSerials...)
	}
	serials := column.Of(written, inventory.NormalizeSerial)
	slices.Sort(serials)
	return slices.DeleteFunc(slices.Compact(serials), func(s inventory.Serial) bool { return s == "" })
}

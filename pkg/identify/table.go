package identify

import (
	"bytes"
	"context"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// pairHosts rewrites the batch's rows of explored_managed_hosts, where they differ.
func (f *fold) pairHosts(ctx context.Context) error {
	var (
		put, drop, left, freed []inventory.MAC
		reasons                []string
		docs                   [][]byte
	)
	for _, mac := range f.keys {
		var now *record.Pairing
		if facts := f.facts[mac]; facts != nil && facts.Kind != inventory.KindDPU {
			now = new(pair(facts, f.world))
		}
		old, doc := f.pairings[mac], store.JSON(now)
		if bytes.Equal(store.JSON(old), doc) {
			continue
		}
		f.pairings[mac] = now
		members := now.Members(mac)
		left = append(left, slices.DeleteFunc(old.Members(mac), func(m inventory.MAC) bool { return slices.Contains(members, m) })...)
		if now == nil {
			drop = append(drop, mac)
			continue
		}
		put, reasons, docs = append(put, mac), append(reasons, string(now.Outcome.Reason)), append(docs, doc)
		if now.Outcome.Reason == reason.ChangingDPUMode {
			for _, card := range now.WrongMode {
				f.tx.Emit(inventory.DPUClaimed, card.BMCMAC)
			}
		}
		if now.Outcome.IsDone() {
			for _, member := range members {
				f.tx.Enter(member, inventory.PhaseCreation)
			}
			freed = append(freed, members...)
			f.tx.Emit(inventory.HostIdentified, mac)
		}
	}
	return store.WriteAll(
		store.Write{Rows: len(put), Do: func() error { return f.tx.PairingPut(ctx, put, reasons, docs) }},
		store.Write{Rows: len(drop), Do: func() error { return f.tx.PairingDrop(ctx, drop) }},
		store.Write{Rows: len(left), Do: func() error { return f.leaveCreation(ctx, left) }},
		store.Write{Rows: len(freed), Do: func() error { return f.tx.DueDropRechecks(ctx, freed) }},
	)
}

// leaveCreation calls off what the creator had yet to do for endpoints that are no longer identified.
func (f *fold) leaveCreation(ctx context.Context, macs []inventory.MAC) error {
	machines, err := f.tx.MachinesByBMC(ctx, macs)
	if err != nil {
		return err
	}
	for _, m := range machines {
		f.tx.Progress(m.BMCMAC, inventory.PhaseCreation, reason.Done())
		macs = slices.DeleteFunc(macs, func(mac inventory.MAC) bool { return mac == m.BMCMAC })
	}
	return f.tx.DropUnfinished(ctx, macs, inventory.PhaseCreation)
}

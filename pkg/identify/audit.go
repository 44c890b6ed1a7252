package identify

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// auditChunk bounds how many reports are in memory at once.
const auditChunk = 2000

// Audit compares the stage's tables, in one snapshot, with a rebuild from the reports.
// It is for the service's own use; its arguments cannot be built outside this module.
//
// A key that is due may lag, so the comparison has two halves: reports against stored facts,
// and stored facts against the index and the table. That makes it exact on a site at work.
func Audit(ctx context.Context, q *db.Queries, cfg *config.Config) (findings []record.Finding, _ error) {
	keys, err := q.VerifyPairingKeys(ctx)
	if err != nil {
		return nil, err
	}
	due := map[inventory.MAC]bool{}
	differs := func(mac inventory.MAC, what string, stored, rebuilt []byte) {
		if !due[mac] && !bytes.Equal(stored, rebuilt) {
			findings = append(findings, record.Finding{Check: "pairing", Subject: mac.String(), Detail: fmt.Sprintf("%s: stored %s; rebuilt %s", what, stored, rebuilt)})
		}
	}
	all, table := map[inventory.MAC]*facts{}, map[inventory.MAC]*record.Pairing{}
	for chunk := range slices.Chunk(keys, auditChunk) {
		macs := make([]inventory.MAC, len(chunk))
		for i, key := range chunk {
			macs[i], due[key.MAC] = key.MAC, key.Due
		}
		in, err := loadInputs(ctx, q, cfg, macs)
		if err != nil {
			return nil, err
		}
		stored, err := loadFacts(ctx, q, macs)
		if err != nil {
			return nil, err
		}
		in.followStarts(stored, nil, cfg)
		pairings, err := store.Pairings(ctx, q, macs)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, stored)
		maps.Copy(table, pairings)
		for _, mac := range macs {
			differs(mac, "its facts do not follow from its report and entry", store.JSON(stored[mac]), store.JSON(in.facts[mac]))
		}
	}
	rebuilt := rebuild(wholeWorld(all))
	for _, key := range keys {
		differs(key.MAC, "its row of explored_managed_hosts", store.JSON(table[key.MAC]), store.JSON(rebuilt[key.MAC]))
	}
	index, err := auditIndex(ctx, q, all)
	return append(findings, index...), err
}

func auditIndex(ctx context.Context, q *db.Queries, all map[inventory.MAC]*facts) (findings []record.Finding, _ error) {
	rows, err := q.VerifySerialIndex(ctx)
	if err != nil {
		return nil, err
	}
	balance := map[db.SerialIndex]int{}
	for _, row := range rows {
		balance[row]++
	}
	for mac, f := range all {
		for _, h := range f.holds() {
			balance[db.SerialIndex{Serial: h.serial, Role: string(h.role), MAC: mac}]--
		}
	}
	for row, n := range balance {
		if n != 0 {
			fault := map[bool]string{true: "has a stray", false: "lacks its"}[n > 0]
			findings = append(findings, record.Finding{Check: "serial_index", Subject: row.MAC.String(), Detail: fmt.Sprintf("the index %s %s entry for %s", fault, row.Role, row.Serial)})
		}
	}
	return findings, nil
}

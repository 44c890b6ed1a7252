package identify

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// auditChunk bounds how many reports are in memory at once.
const auditChunk = 2000

// Audit compares the stage's tables, in one snapshot, with a rebuild from the reports.
// Only Muster itself can call it, because its arguments have internal types.
//
// A key that is due may lag, so the comparison has two halves: reports against stored facts,
// and stored facts against the index and the table. That makes it exact on a site at work.
func Audit(ctx context.Context, q *db.Queries, cfg *config.Config) (findings []record.Finding, _ error) {
	keys, err := q.VerifyPairingKeys(ctx)
	if err != nil {
		return nil, err
	}
	due := map[inventory.MAC]bool{}
	differs := func(mac inventory.MAC, what string, a, b any) {
		stored, rebuilt := store.JSON(a), store.JSON(b)
		if !due[mac] && !bytes.Equal(stored, rebuilt) {
			detail := fmt.Sprintf("%s: stored %s; rebuilt %s", what, stored, rebuilt)
			findings = append(findings, record.Finding{Check: "pairing", Subject: mac.String(), Detail: detail})
		}
	}
	all, table := factsByMAC{}, map[inventory.MAC]*record.Pairing{}
	for chunk := range slices.Chunk(keys, auditChunk) {
		macs := make([]inventory.MAC, len(chunk))
		for i, key := range chunk {
			macs[i], due[key.MAC] = key.MAC, key.Due
		}
		current, err := currentFacts(ctx, q, cfg, macs)
		if err != nil {
			return nil, err
		}
		stored, err := storedFacts(ctx, q, macs)
		if err != nil {
			return nil, err
		}
		pairings, err := store.Pairings(ctx, q, macs)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, stored)
		maps.Copy(table, pairings)
		for _, mac := range macs {
			current[mac].host().followStart(stored[mac].host(), time.Time{}, cfg)
			differs(mac, "its facts do not follow from its report and entry", stored[mac], current[mac])
		}
	}
	w := wholeWorld(all)
	for _, key := range keys {
		differs(key.MAC, "its row of explored_managed_hosts", table[key.MAC], pair(all[key.MAC], w))
	}
	index, err := auditIndex(ctx, q, all)
	return append(findings, index...), err
}

func auditIndex(ctx context.Context, q *db.Queries, all factsByMAC) (findings []record.Finding, _ error) {
	rows, err := q.VerifySerialIndex(ctx)
	if err != nil {
		return nil, err
	}
	balance := map[db.SerialIndex]int{}
	for _, row := range rows {
		balance[row]++
	}
	for mac, f := range all {
		for _, key := range f.indexKeys() {
			balance[db.SerialIndex{Serial: key.serial, Role: string(key.role), MAC: mac}]--
		}
	}
	maps.DeleteFunc(balance, func(_ db.SerialIndex, n int) bool { return n == 0 })
	for row, n := range balance {
		fault := "lacks its"
		if n > 0 {
			fault = "has a stray"
		}
		detail := fmt.Sprintf("the index %s %s entry for %s", fault, row.Role, row.Serial)
		findings = append(findings, record.Finding{Check: "serial_index", Subject: row.MAC.String(), Detail: detail})
	}
	return findings, nil
}

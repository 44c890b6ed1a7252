package inspector

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// saveVisits stores readings, and judges their machines by what was loaded before the visit.
// Whatever has changed since then has left a due row, which causes one more run.
func saveVisits(ctx context.Context, tx *store.Tx, visits []*visit) error {
	macs := column.Of(visits, func(v *visit) inventory.MAC { return v.mac })
	machines, err := store.Machines(ctx, tx.Queries, macs)
	if err != nil {
		return err
	}
	stored, err := loadVerdicts(ctx, tx, macs)
	if err != nil {
		return err
	}
	var finished []*visit
	var rows db.InspectionPutParams
	for _, v := range visits {
		bmc.SaveLogins(tx, v.access)
		switch row := machines[v.mac]; {
		case row == nil: // it was deleted
			continue
		case v.interrupted, row.ID != v.id, row.CreatedAt.After(v.now):
			tx.Wake(phase, v.mac, 0)
			continue
		}
		finished = append(finished, v)
		if r := v.reading; r != nil {
			rows.MACs = append(rows.MACs, v.mac)
			rows.Inspections = append(rows.Inspections, r.inspection)
			rows.LastSeens = append(rows.LastSeens, r.lastSeen)
			rows.Serials = append(rows.Serials, r.serials)
		}
	}
	if err := wakeDPUs(ctx, tx, finished); err != nil {
		return err
	}
	if err := saveVerdicts(ctx, tx, finished, stored); err != nil || len(rows.MACs) == 0 {
		return err
	}
	return tx.InspectionPut(ctx, rows)
}

// wakeDPUs has the DPUs of each host that was switched on or off judged again, since that may explain their silence.
func wakeDPUs(ctx context.Context, tx *store.Tx, visits []*visit) error {
	var hosts []uuid.UUID
	for _, v := range visits {
		if v.switched && v.kind == inventory.KindHost {
			hosts = append(hosts, v.id)
		}
	}
	if len(hosts) == 0 {
		return nil
	}
	dpus, err := tx.MachinesByHost(ctx, hosts)
	for _, dpu := range dpus {
		tx.Wake(phase, dpu.BMCMAC, 0)
	}
	return err
}

// saveVerdicts judges machines, and stores what has changed.
func saveVerdicts(ctx context.Context, tx *store.Tx, visits []*visit, stored map[inventory.MAC]*db.Verdict) error {
	if len(visits) == 0 {
		return nil
	}
	results, err := loadResults(ctx, tx, visits)
	if err != nil {
		return err
	}
	var rows db.VerdictPutParams
	var ended []int64
	moved := moves{described: map[int64]bool{}}
	for _, v := range visits {
		m := *v.machine // the transaction may run again
		m.effects = slices.Clone(m.effects)
		j := m.judge(results[v.hardwareID], results[v.placementID])
		tx.Add(m.effects...)
		ended = append(ended, j.endedWaivers...)

		old := stored[m.mac]
		if old == nil {
			old = &db.Verdict{}
		}
		hardware := membership{v.hardwareID, results[v.hardwareID].revision}
		placement := membership{v.placementID, results[v.placementID].revision}
		moved.add(membership{old.Hardware, old.HardwareRevision}, old.Rack, hardware, m.rack, v.hardware)
		moved.add(membership{old.Placement, old.PlacementRevision}, old.Rack, placement, m.rack, v.placement)

		findings, judgedAt := store.JSON(j.findings), tx.Now
		if old.Verdict == j.verdict && bytes.Equal(old.Findings, findings) {
			judgedAt = old.JudgedAt
		}
		rows.MACs = append(rows.MACs, m.mac)
		rows.Kinds = append(rows.Kinds, string(m.kind))
		rows.Verdicts = append(rows.Verdicts, string(j.verdict))
		rows.Findings = append(rows.Findings, findings)
		rows.Uncheckeds = append(rows.Uncheckeds, store.JSON(j.unchecked))
		rows.JudgedAts = append(rows.JudgedAts, judgedAt)
		rows.ReadAts = append(rows.ReadAts, m.readAt)
		rows.Tallies = append(rows.Tallies, strings.Join(j.tallies, ","))
		rows.States = append(rows.States, store.JSON(m.state))
		rows.Watches = append(rows.Watches, store.JSON(m.watch))
		rows.Racks = append(rows.Racks, m.rack)
		rows.Hardwares = append(rows.Hardwares, hardware.configuration)
		rows.HardwareRevisions = append(rows.HardwareRevisions, hardware.revision)
		rows.Placements = append(rows.Placements, placement.configuration)
		rows.PlacementRevisions = append(rows.PlacementRevisions, placement.revision)
	}
	return store.WriteAll(
		store.Write{Rows: len(rows.MACs), Do: func() error { return tx.VerdictPut(ctx, rows) }},
		store.Write{Rows: len(moved.list), Do: func() error {
			return tx.ConfigurationMoveAdd(ctx, store.JSON(moved.list))
		}},
		store.Write{Rows: len(ended), Do: func() error { return tx.VerdictEndWaivers(ctx, tx.Now, ended) }},
	)
}

// loadResults reads what the comparison has found of the machines' configurations.
func loadResults(ctx context.Context, tx *store.Tx, visits []*visit) (map[int64]result, error) {
	var ids []int64
	for _, v := range visits {
		ids = append(ids, v.hardwareID, v.placementID)
	}
	rows, err := tx.ConfigurationResults(ctx, ids)
	results, d := make(map[int64]result, len(rows)), decoder{err}
	for _, row := range rows {
		r := result{revision: row.Revision}
		d.decode(row.Findings, &r.findings)
		results[row.ID] = r
	}
	return results, d.err
}

package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// JSON encodes one of Muster's own documents for a JSON column. Their types always encode.
func JSON[T any](doc T) []byte {
	data, err := json.Marshal(doc)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", doc, err))
	}
	return data
}

// Decode turns query rows into a map of the documents that they hold.
func Decode[Doc, Row any](rows []Row, split func(Row) (inventory.MAC, []byte)) (map[inventory.MAC]*Doc, error) {
	docs := make(map[inventory.MAC]*Doc, len(rows))
	for _, row := range rows {
		mac, data := split(row)
		doc := new(Doc)
		if err := json.Unmarshal(data, doc); err != nil {
			return nil, fmt.Errorf("stored %T of %s: %w", *doc, mac, err)
		}
		docs[mac] = doc
	}
	return docs, nil
}

func Index[Key comparable, Row any](rows []Row, key func(*Row) Key) map[Key]*Row {
	index := make(map[Key]*Row, len(rows))
	for i := range rows {
		index[key(&rows[i])] = &rows[i]
	}
	return index
}

// Write is a statement that is worth sending only if it has rows.
type Write struct {
	Rows int
	Do   func() error
}

// WriteAll sends the writes that have rows, in order, up to the first that fails.
func WriteAll(writes ...Write) error {
	for _, w := range writes {
		if w.Rows > 0 {
			if err := w.Do(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Endpoints returns the row of each BMC that has been probed.
func Endpoints(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]record.Endpoint, error) {
	rows, err := q.EndpointStates(ctx, macs)
	endpoints := make(map[inventory.MAC]record.Endpoint, len(rows))
	for _, row := range rows {
		endpoints[row.MAC] = record.Endpoint(row)
	}
	return endpoints, err
}

// Reports returns the last good report of each BMC that has one, without its firmware list.
func Reports(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*inventory.Report, error) {
	rows, err := q.EndpointReports(ctx, macs)
	if err != nil {
		return nil, err
	}
	return Decode[inventory.Report](rows, func(r db.EndpointReportsRow) (inventory.MAC, []byte) {
		return r.MAC, r.Report
	})
}

// AddFirmware fills in the firmware lists that Reports leaves out.
func AddFirmware(
	ctx context.Context, q *db.Queries, reports map[inventory.MAC]*inventory.Report, macs []inventory.MAC,
) error {
	if len(macs) == 0 {
		return nil
	}
	rows, err := q.EndpointFirmware(ctx, macs)
	if err != nil {
		return err
	}
	lists, err := Decode[[]inventory.Firmware](rows, func(r db.EndpointFirmwareRow) (inventory.MAC, []byte) {
		return r.MAC, r.Firmware
	})
	for mac, list := range lists {
		if report := reports[mac]; report != nil {
			report.Firmware = *list
		}
	}
	return err
}

// Entries returns the expected entry of each BMC that has one, without its login.
func Entries(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*inventory.Expected, error) {
	rows, err := q.ExpectedOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	return DecodeEntries(rows)
}

// DecodeEntries is Entries for rows that are already read.
func DecodeEntries(rows []db.Expected) (map[inventory.MAC]*inventory.Expected, error) {
	entries, err := ImportedEntries(rows)
	for _, row := range rows {
		if row.Paused && err == nil {
			entries[row.MAC].Paused = true
		}
	}
	return entries, err
}

// ImportedEntries is DecodeEntries without an operator's pause.
func ImportedEntries(rows []db.Expected) (map[inventory.MAC]*inventory.Expected, error) {
	return Decode[inventory.Expected](rows, func(r db.Expected) (inventory.MAC, []byte) { return r.MAC, r.Entry })
}

// Pairings returns the row of explored_managed_hosts for each BMC that has one.
func Pairings(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*record.Pairing, error) {
	rows, err := q.PairingsOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	return Decode[record.Pairing](rows, func(r db.ExploredManagedHost) (inventory.MAC, []byte) {
		return r.MAC, r.Pairing
	})
}

// Addresses returns the current address of each MAC that has one.
func Addresses(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*db.Address, error) {
	rows, err := q.AddressesOf(ctx, macs)
	return Index(rows, func(a *db.Address) inventory.MAC { return a.MAC }), err
}

// Machines returns the machine of each BMC that has one.
func Machines(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*db.Machine, error) {
	rows, err := q.MachinesByBMC(ctx, macs)
	return Index(rows, func(m *db.Machine) inventory.MAC { return m.BMCMAC }), err
}

// ProgressIn returns the state of each BMC that has entered the phase.
func ProgressIn(
	ctx context.Context, q *db.Queries, macs []inventory.MAC, phase inventory.Phase,
) (map[inventory.MAC]*db.Progress, error) {
	rows, err := q.ProgressIn(ctx, macs, phase)
	return Index(rows, func(p *db.Progress) inventory.MAC { return p.MAC }), err
}

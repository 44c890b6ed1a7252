package export

import (
	"cmp"
	"encoding/csv"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// HardwareTable is a flat table of what is in the machines. It is a record and no hand-off, so it holds every machine.
type HardwareTable struct {
	columns []string
	rows    func(*client.Assessment) [][]any
	// gap says what the table lacks of a machine, or returns "".
	gap func(*client.Assessment) string
}

var machineColumns = []string{
	"rack", "slot", "machine", "machine_kind", "machine_model", "machine_serial", "bmc_mac", "host", "verdict",
}

func machineCells(a *client.Assessment) []any {
	return []any{
		a.Rack, a.Slot, a.Name, string(a.Kind), a.Model, a.Serial, a.BMCMAC.String(), a.Host, string(a.Verdict),
	}
}

// Parts has a row for each part.
var Parts = HardwareTable{
	columns: []string{
		"kind", "location", "manufacturer", "model", "part_number", "serial", "capacity_bytes", "firmware", "health",
		"pcie_lanes", "pcie_generation", "port_macs",
	},
	rows: func(a *client.Assessment) [][]any {
		return column.Of(a.Components, func(p inventory.Part) []any {
			macs := strings.Join(column.Of(p.Ports, func(port inventory.Port) string { return port.MAC.String() }), " ")
			return []any{
				string(p.Kind), p.Location, p.Manufacturer, p.Model, p.PartNumber, p.Serial, p.CapacityBytes,
				p.Firmware, string(p.Health), int64(p.PCIe.Lanes), int64(p.PCIe.Generation),
				strings.Join(strings.Fields(macs), " "),
			}
		})
	},
	gap: func(a *client.Assessment) string {
		switch {
		case a.InspectedAt.IsZero():
			return "has not been inspected, so its parts are missing"
		case len(a.Unread) > 0:
			return "may have more parts, since these could not be read whole: " + text.List(column.Strings(a.Unread))
		}
		return ""
	},
}

// Firmware has a row for the BMC's own version, for each entry of its inventory, and for each part that states one.
var Firmware = HardwareTable{
	columns: []string{"source", "component", "name", "version"},
	rows: func(a *client.Assessment) (rows [][]any) {
		if a.BMCFirmware != "" {
			rows = append(rows, []any{"bmc", "BMC", "", a.BMCFirmware})
		}
		for _, f := range a.Firmware {
			rows = append(rows, []any{"inventory", f.ID, f.Name, f.Version})
		}
		for _, p := range a.Components {
			if p.Firmware != "" {
				rows = append(rows, []any{string(p.Kind), p.Location, p.Model, p.Firmware})
			}
		}
		return rows
	},
	gap: func(a *client.Assessment) string {
		switch {
		case a.BMCFirmware == "" && len(a.Firmware) == 0:
			return "has reported no firmware"
		case a.FirmwareIncomplete:
			return "may have more firmware, since its inventory could not be read whole"
		case a.InspectedAt.IsZero():
			return "has not been inspected, so its parts' firmware is missing"
		}
		return ""
	},
}

// Write writes the table as CSV, or as JSON with an item for each row. Result.Written counts the rows.
func (t HardwareTable) Write(w io.Writer, items []client.Assessment, opts Options) (result Result, _ error) {
	columns := slices.Concat(machineColumns, t.columns)
	rows := func(yield func([]any) bool) {
		for i := range items {
			a := &items[i]
			if gap := t.gap(a); gap != "" {
				result.Notes = append(result.Notes, Remark{cmp.Or(a.Name, a.Serial), a.BMCMAC, gap})
			}
			machine := machineCells(a)
			for _, row := range t.rows(a) {
				result.Written++
				if !yield(slices.Concat(machine, row)) {
					return
				}
			}
		}
	}
	if opts.JSON {
		err := writeList(w, []byte(`{"items":`), jsonRows(columns, rows), []byte("}"))
		return result, err
	}
	altered, err := writeInertCSV(w, columns, rows)
	if altered > 0 {
		result.Advice = append(result.Advice, "An apostrophe was added to "+text.Count(altered, "cell")+
			" that a spreadsheet would take for a formula: -o json is exact.")
	}
	return result, err
}

// jsonRows leaves out the values that are not known.
func jsonRows(columns []string, rows iter.Seq[[]any]) iter.Seq[object] {
	return func(yield func(object) bool) {
		for row := range rows {
			item := make(object, len(row))
			for i, value := range row {
				if value != "" && value != int64(0) {
					item[columns[i]] = value
				}
			}
			if !yield(item) {
				return
			}
		}
	}
}

// writeInertCSV returns how many cells it had to keep from being formulas.
func writeInertCSV(w io.Writer, columns []string, rows iter.Seq[[]any]) (altered int, _ error) {
	out := csv.NewWriter(w)
	_ = out.Write(columns) // Error has it
	cells := make([]string, len(columns))
	for row := range rows {
		for i, value := range row {
			exact, _ := value.(string)
			if number, ok := value.(int64); ok && number > 0 {
				exact = strconv.FormatInt(number, 10)
			}
			cells[i] = text.Cell(exact)
			if cells[i] != exact {
				altered++
			}
		}
		_ = out.Write(cells)
	}
	out.Flush()
	return altered, out.Error()
}

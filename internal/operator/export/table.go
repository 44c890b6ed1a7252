package export

import (
	"encoding/csv"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
)

// field is one of an Asset's, under its JSON key. CSV, Ansible and Prometheus share the list.
type field struct {
	key string
	of  func(*client.Asset) string
}

var fields = []field{
	{"name", func(a *client.Asset) string { return a.Name }},
	{"id", func(a *client.Asset) string { return a.ID.String() }},
	{"kind", func(a *client.Asset) string { return string(a.Kind) }},
	{"state", func(a *client.Asset) string { return string(a.State) }},
	{"serial", func(a *client.Asset) string { return string(a.Serial) }},
	{"vendor", func(a *client.Asset) string { return a.Vendor }},
	{"model", func(a *client.Asset) string { return a.Model }},
	{"part_number", func(a *client.Asset) string { return a.PartNumber }},
	{"sku", func(a *client.Asset) string { return a.SKU }},
	{"rack", func(a *client.Asset) string { return a.Rack }},
	{"slot", func(a *client.Asset) string { return a.Slot }},
	{"host", func(a *client.Asset) string { return a.Host }},
	{"bmc_mac", func(a *client.Asset) string { return a.BMCMAC.String() }},
	{"bmc_ip", func(a *client.Asset) string { return addr(a.BMCIP) }},
	{"bmc_firmware", func(a *client.Asset) string { return a.BMCFirmware }},
	{"system_path", func(a *client.Asset) string { return a.SystemPath }},
	{"boot_mac", func(a *client.Asset) string { return a.BootMAC.String() }},
	{"admin_ip", func(a *client.Asset) string { return addr(a.AdminIP) }},
	{"description", func(a *client.Asset) string { return a.Description }},
}

// JSON is the machines as the API gives them.
type JSON struct{}

func (JSON) Check() error               { return nil }
func (JSON) lacks(*client.Asset) string { return "" }

// write encodes one machine at a time, and gives each a line.
func (JSON) write(j *job) error { return WriteHandoff(j.out, j.site) }

// CSV is a row for each machine.
type CSV struct{ JSON }

func (c CSV) write(j *job) error {
	if j.JSON {
		return c.JSON.write(j)
	}
	return writeTable(j, tableColumns(j.Options))
}

// loginFields are never altered in any format: a tool that sent an altered login would lock the BMC.
var loginFields = []field{
	{"bmc_username", func(a *client.Asset) string { return a.BMCUsername }},
	{"bmc_password", func(a *client.Asset) string { return a.BMCPassword }},
}

// tableColumns are those of CSV and XLSX.
func tableColumns(opts Options) []field {
	columns := append(slices.Clone(fields),
		field{"bmc_port", func(a *client.Asset) string { return strconv.Itoa(int(a.BMCPort)) }},
		field{"power", func(a *client.Asset) string { return string(a.Power) }},
		field{"explored_at", func(a *client.Asset) string { return a.ExploredAt.UTC().Format(time.RFC3339) }},
		field{"labels", func(a *client.Asset) string {
			var pairs []string
			for _, key := range slices.Sorted(maps.Keys(a.Labels)) {
				pairs = append(pairs, key+"="+a.Labels[key])
			}
			return strings.Join(pairs, ";")
		}},
	)
	if opts.Verdicts {
		columns = append(columns, field{"verdict", func(a *client.Asset) string { return string(a.Verdict) }})
	}
	if opts.Secrets {
		columns = append(columns, loginFields...)
	}
	return columns
}

// csvCell disarms a formula in any text but a login, which comes from the operator and not from a device.
// CSV has no spelling that is both exact for a program and inert in a spreadsheet, so both cases get a note.
func csvCell(j *job, a *client.Asset, f field) string {
	value := f.of(a)
	inert := text.Cell(value)
	switch {
	case inert == value:
		return value
	case slices.ContainsFunc(loginFields, func(login field) bool { return login.key == f.key }):
		j.note(a, "has its exact %s here, which a spreadsheet would run as a formula: "+
			"give this file only to a program, and use `muster export xlsx` for a spreadsheet", f.key)
		return value
	}
	j.note(a, "has an apostrophe added to its %s, which would be a formula in a spreadsheet: -o json is exact", f.key)
	return inert
}

func writeTable(j *job, columns []field) error {
	w := csv.NewWriter(j.out)
	_ = w.Write(column.Of(columns, func(f field) string { return f.key })) // Error has it
	for _, a := range j.assets {
		_ = w.Write(column.Of(columns, func(f field) string { return csvCell(j, a, f) }))
	}
	w.Flush()
	return w.Error()
}

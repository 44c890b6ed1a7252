package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
)

// CSV writes the punch list, with one row for each machine and the worst verdicts first.
func CSV(w io.Writer, s Site) error {
	machines := newOutline(s).Machines
	slices.SortStableFunc(machines, func(a, b *machine) int {
		return slices.Index(worstFirst, a.Verdict) - slices.Index(worstFirst, b.Verdict)
	})
	out := csv.NewWriter(w)
	_ = out.Write([]string{ // Error has it
		"verdict", "rack", "slot", "name", "kind", "serial", "bmc_mac", "host", "vendor", "model", "sku",
		"checks", "causes", "to_fix", "not_checked", "checks_not_made", "notes", "waivers",
		"inspected_at", "reported_at",
	})
	for _, m := range machines {
		var checks, causes []string
		details := map[section][]string{}
		for _, f := range accountFor(m) {
			at, detail := sectionOf(f), f.Detail
			switch at {
			case sectionDefects, sectionOpen:
				checks, causes = appendNew(checks, string(f.Check)), appendNew(causes, f.Cause)
			case sectionWaivers:
				waiver := f.Waiver
				detail += fmt.Sprintf(" (waived by %s at %s: %s)", waiver.Who, timestamp(waiver.At), waiver.Reason)
			default:
			}
			details[at] = append(details[at], detail)
		}
		list := func(items ...[]string) string { return strings.Join(slices.Concat(items...), " | ") }
		row := []string{
			string(m.Verdict), m.Rack, m.Slot, m.Name, string(m.Kind), m.Serial, m.BMCMAC.String(),
			m.Host, m.Vendor, m.Model, m.SKU, list(checks), list(causes), list(details[sectionDefects]),
			list(details[sectionOpen], details[sectionSkipped]), list(column.Strings(m.Unchecked)),
			list(details[sectionNotes]), list(details[sectionWaivers]), timestamp(m.InspectedAt), timestamp(s.At),
		}
		_ = out.Write(column.Of(row, func(cell string) string { return text.Cell(clean(cell)) }))
	}
	out.Flush()
	return out.Error()
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

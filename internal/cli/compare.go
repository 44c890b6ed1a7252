package cli

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/site"
	"github.com/muster/muster/internal/util/text"
)

func newCompareCommand() *cobra.Command {
	var (
		rack  string
		asCSV bool
	)
	cmd := &cobra.Command{
		Use:   "compare",
		Short: "Show where the hardware found differs from the entries",
		Long: "Show, by rack and slot, the entries that were never seen, the devices that have no entry,\n" +
			"serials that do not match, and DPUs and hosts that lack each other. Whatever could not\n" +
			"be read or identified is listed too. A likely typo or swapped pair comes\n" +
			"with the command that mends it.",
		Example: "  muster expected compare\n  muster expected compare --rack a12\n  muster expected compare --csv > punch-list.csv",
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if asCSV && wantsJSON(cmd) {
				return errors.New("give --csv or -o json, not both")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := get[site.Comparison](cmd, "/comparison", url.Values{"rack": {rack}})
			switch {
			case err != nil:
				return err
			case asCSV:
				return writeComparison(cmd.OutOrStdout(), c)
			}
			return show(cmd, c, func(p *printer) { describeComparison(p, c) })
		},
	}
	cmd.Flags().StringVar(&rack, "rack", "", "only this `RACK`; a stranger is in none, unless it looks like a typo of an entry")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	return cmd
}

func describeComparison(p *printer, c site.Comparison) {
	if len(c.Items) == 0 {
		p.line("What was found is what was expected.")
		return
	}
	p.header("RACK,SLOT,DIFFERENCE,MAC,IP,SWITCH PORT,EXPECTED SERIAL,FOUND SERIAL,NOTE")
	for _, d := range c.Items {
		p.row(d.Rack, d.Slot, d.Difference, d.MAC, d.IP, d.CircuitID, d.ExpectedSerial, d.Serial, discrepancyNote(d))
	}
	var counts []string
	for _, difference := range site.Differences() {
		if n := c.Counts[difference]; n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", difference))
		}
	}
	p.line("")
	p.line("%s. `muster explain MAC` gives the next step for each.", strings.Join(counts, ", "))
	told := map[string]bool{}
	for _, d := range c.Items {
		if d.Hint == nil || told[d.Hint.Message] {
			continue
		}
		told[d.Hint.Message] = true
		p.line("")
		p.line("%s", d.Hint.Message)
		for _, command := range d.Hint.Commands {
			p.line("  %s", command)
		}
		if len(d.Hint.IfMACs) > 0 {
			p.line("Or, if it is the MACs, so that rack and slot go with the serial:")
		}
		for _, command := range d.Hint.IfMACs {
			p.line("  %s", command)
		}
	}
}

func discrepancyNote(d site.Discrepancy) string {
	switch {
	case d.Hint != nil:
		return string(d.Hint.Kind) + "? see below"
	case d.Difference == site.DiffNoMAC:
		return d.Detail
	case d.Difference == site.DiffNotRead || d.Difference == site.DiffNotIdentified:
		return cmp.Or(string(d.Reason), "on its way")
	case d.Reason == reason.MissingCredentials || d.Reason == reason.NotExpected:
		return "a BMC"
	case d.Difference == site.DiffSerialMismatch:
		return ""
	case d.Difference == site.DiffDPUNotFound || d.Difference == site.DiffKindMismatch:
		return d.Detail
	}
	return string(d.Reason)
}

func writeComparison(w io.Writer, c site.Comparison) error {
	records := [][]string{strings.Split("rack,slot,difference,name,kind,mac,ip,circuit_id,vendor_class,expected_serial,serial,reason,detail,hint,action", ",")}
	for _, d := range c.Items {
		hint, action := "", d.Reason.NextStep(reason.Subject{Values: map[reason.Blank]string{reason.BlankKey: d.MAC.String()}}).String()
		if d.Hint != nil {
			hint, action = d.Hint.Message, strings.Join(d.Hint.Commands, " && ")
		}
		values := []any{d.Rack, d.Slot, d.Difference, d.Name, d.Kind, d.MAC, d.IP, d.CircuitID, d.VendorClass, d.ExpectedSerial, d.Serial, d.Reason, d.Detail, hint, action}
		var record []string
		for _, value := range values {
			record = append(record, text.Cell(cell(value)))
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

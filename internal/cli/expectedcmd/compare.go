package expectedcmd

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
)

func newCompareCommand() *cobra.Command {
	var rack string
	var asCSV bool
	cmd := &cobra.Command{
		Use:   "compare",
		Short: "Show where the hardware found differs from the entries",
		Long: "Show, by rack and slot, the entries that were never seen, the devices that have no entry,\n" +
			"serials that do not match, and DPUs and hosts that lack each other. Whatever could not\n" +
			"be read or identified is listed too. A likely typo or swapped pair comes\n" +
			"with the command that fixes it.",
		Example: "  muster expected compare\n  muster expected compare --rack a12\n" +
			"  muster expected compare --csv > punch-list.csv",
		Args: cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if asCSV && kit.WantsJSON(cmd) {
				return errors.New("give --csv or -o json, not both")
			}
			return nil
		},
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			comparison, err := c.Compare(cmd.Context(), rack)
			switch {
			case err != nil:
				return err
			case asCSV:
				return writeComparison(cmd.OutOrStdout(), comparison)
			}
			return kit.Show(cmd, comparison, func(p *kit.Printer) { describeComparison(p, comparison) })
		}),
	}
	cmd.Flags().StringVar(&rack, "rack", "",
		"only this `RACK`; an unlisted device is in none, unless it looks like a typo of an entry")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	return cmd
}

func describeComparison(p *kit.Printer, c *client.Comparison) {
	if len(c.Items) == 0 {
		p.Line("What was found is what was expected.")
		return
	}
	p.Header("RACK,SLOT,DIFFERENCE,MAC,IP,SWITCH PORT,EXPECTED SERIAL,FOUND SERIAL,NOTE")
	for _, d := range c.Items {
		p.Row(d.Rack, d.Slot, d.Difference, d.MAC, d.IP, d.CircuitID, d.ExpectedSerial, d.Serial, discrepancyNote(d))
	}
	var counts []string
	for _, difference := range client.Differences() {
		if n := c.Counts[difference]; n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", difference))
		}
	}
	p.Line("")
	p.Line("%s. `muster explain MAC` gives the next step for each.", strings.Join(counts, ", "))
	told := map[string]bool{}
	for _, d := range c.Items {
		if d.Hint == nil || told[d.Hint.Message] {
			continue
		}
		told[d.Hint.Message] = true
		p.Line("")
		p.Line("%s", d.Hint.Message)
		for _, command := range d.Hint.Commands {
			p.Line("  %s", command)
		}
		if len(d.Hint.IfMACs) > 0 {
			p.Line("Or, if it is the MACs, so that rack and slot go with the serial:")
		}
		for _, command := range d.Hint.IfMACs {
			p.Line("  %s", command)
		}
	}
}

func discrepancyNote(d client.Discrepancy) string {
	switch {
	case d.Hint != nil:
		return string(d.Hint.Kind) + "? see below"
	case d.Difference == client.DiffNoMAC:
		return d.Detail
	case d.Difference == client.DiffNotRead || d.Difference == client.DiffNotIdentified:
		return cmp.Or(string(d.Reason), "on its way")
	case isUnlistedBMC(d):
		return "a BMC"
	case d.Difference == client.DiffSerialMismatch:
		return ""
	case d.Difference == client.DiffDPUNotFound || d.Difference == client.DiffKindMismatch:
		return d.Detail
	}
	return string(d.Reason)
}

// isUnlistedBMC reports whether a device is known to be a BMC, and is held back for want of an entry or a login.
func isUnlistedBMC(d client.Discrepancy) bool {
	return d.Reason == reason.MissingCredentials || d.Reason == reason.NotExpected
}

func writeComparison(w io.Writer, c *client.Comparison) error {
	const header = "rack,slot,difference,name,kind,mac,ip,circuit_id,vendor_class," +
		"expected_serial,serial,reason,detail,hint,action"
	records := [][]string{strings.Split(header, ",")}
	for _, d := range c.Items {
		target := reason.Target{Values: map[reason.Placeholder]string{reason.PlaceholderKey: d.MAC.String()}}
		hint, action := "", d.Reason.NextStep(target).String()
		if d.Hint != nil {
			hint, action = d.Hint.Message, strings.Join(d.Hint.Commands, " && ")
		}
		values := []any{
			d.Rack, d.Slot, d.Difference, d.Name, d.Kind, d.MAC, d.IP, d.CircuitID, d.VendorClass,
			d.ExpectedSerial, d.Serial, d.Reason, d.Detail, hint, action,
		}
		records = append(records, column.Of(values, func(value any) string { return text.Cell(kit.Cell(value)) }))
	}
	return csv.NewWriter(w).WriteAll(records)
}

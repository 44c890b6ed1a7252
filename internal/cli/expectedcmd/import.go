package expectedcmd

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/parse"
	"github.com/muster/muster/internal/operator/expected/reconcile"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// importFlags say how to read a file.
type importFlags struct {
	request  client.ImportRequest
	password entryPassword
}

func (f *importFlags) addTo(cmd *cobra.Command) {
	flags, r := cmd.Flags(), &f.request
	flags.StringArrayVar(&r.Columns, "column", nil,
		"what a column holds, as `HEADING=KEY`; HEADING may be the column's letter, and KEY may be ignore or label:NAME")
	flags.StringArrayVar(&r.Sheets, "sheet", nil, "read only the sheet with this `NAME`; may be repeated")
	flags.StringVar(&r.Kind, "kind", "", "the `KIND` of the entries that do not tell theirs: host, switch or power_shelf")
	flags.StringVar(&r.Encoding, "encoding", "",
		"the `NAME` of the file's code page, such as windows-1252, if it is not Unicode")
	flags.StringVar(&r.Username, "username", "", "the account's `NAME`, for the entries that have none")
	f.password.addFlags(cmd, "the password for the entries that have none")
}

// read adds the file and the password to the request.
func (f *importFlags) read(cmd *cobra.Command, path string) (err error) {
	r := &f.request
	if err := parse.OptionsOf(r).Check(); err != nil {
		return kit.Usagef("%w", err)
	}
	if path == "-" && f.password.fromStdin {
		return kit.Usagef("standard input cannot hold both the file and the password: use --password or --password-file")
	}
	r.Name = path
	r.Content, err = readInput(cmd, path)
	if err != nil {
		return err
	}
	r.Password, err = f.password.read(cmd)
	return err
}

func readInput(cmd *cobra.Command, path string) ([]byte, error) {
	in := cmd.InOrStdin()
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		in = f
	}
	switch data, err := io.ReadAll(io.LimitReader(in, expected.MaxFileBytes+1)); {
	case err != nil:
		return nil, err
	case len(data) == 0:
		return nil, fmt.Errorf("%s is empty", path)
	case len(data) > expected.MaxFileBytes:
		return nil, fmt.Errorf("%s is larger than %d MiB: %s", path, expected.MaxFileBytes>>20, expected.HowToSplit)
	default:
		return data, nil
	}
}

func newImportCommand() *cobra.Command {
	var f importFlags
	var yes bool
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Add and change entries from a file, all or none",
		Long: "Add and change entries from a CSV, TSV, XLSX or JSON file, all or none. A FILE of - is standard input.\n" +
			"What the file does not mention stays as stored, and a blank cell clears its value.\n" +
			"A new entry needs the BMC's MAC, the serial, and a login in its columns or in flags.",
		Example: "  muster expected import racks.xlsx --dry-run\n" +
			"  muster expected import racks.csv --column 'Asset=serial' --username root --password-file bmc.txt\n" +
			"  muster expected import site.json --replace",
		Args: cobra.ExactArgs(1),
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			if err := f.read(cmd, args[0]); err != nil {
				return err
			}
			if yes {
				f.request.Confirm = client.ConfirmAny
			} else if f.request.Replace && !f.request.DryRun {
				if err := confirmReplace(cmd, c, &f.request); err != nil {
					return err
				}
			}
			result, err := c.Import(cmd.Context(), f.request)
			if err != nil {
				return err
			}
			warnOfEntries(cmd, result.Warnings)
			return kit.Show(cmd, result, func(p *kit.Printer) { describeImport(p, result) })
		}),
	}
	f.addTo(cmd)
	cmd.Flags().BoolVar(&f.request.DryRun, "dry-run", false, "check the file and show what would change")
	cmd.Flags().BoolVar(&f.request.Replace, "replace", false,
		"also clear the values that the file does not mention, and remove the entries that it leaves out, of its kinds")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask before removing entries")
	return cmd
}

// confirmReplace binds the request to exactly the removals that the operator agreed to.
func confirmReplace(cmd *cobra.Command, c *client.Client, r *client.ImportRequest) error {
	dry := *r
	dry.DryRun = true
	preview, err := c.Import(cmd.Context(), dry)
	if err != nil || preview.Confirmation == "" {
		return err
	}
	r.Confirm = preview.Confirmation
	// A sheet or row that was passed over may be why entries are about to go.
	warnOfEntries(cmd, preview.Warnings)
	const most = 40
	stays := func(e client.EntryChange) bool { return e.Action != client.ActionRemove }
	removals := slices.DeleteFunc(preview.Entries, stays)
	preview.Entries = removals[:min(len(removals), most)]
	return kit.Confirm(cmd, "This removes "+preview.Removals()+".", func(p *kit.Printer) {
		describeImport(p, preview)
		if len(removals) > most {
			p.Line("Only the first %d removals are shown; --dry-run shows all.", most)
		}
	})
}

func describeImport(p *kit.Printer, r *client.Imported) {
	if len(r.Entries) > 0 {
		p.Header("WOULD,BMC MAC,KIND,SERIAL,RACK,SLOT,FIELDS")
	}
	for _, c := range r.Entries {
		p.Row(c.Action, macOrPending(c.MAC), c.Kind, c.Serial, c.Rack, c.Slot, changedFields(c.Fields))
	}
	format, rackFormat := "Added %d, changed %d, removed %d; %d unchanged.", "Removed the rack %s."
	if r.DryRun {
		format, rackFormat = "Would add %d, change %d, remove %d; %d unchanged.", "Would remove the rack %s."
		for _, id := range r.ChangedRacks {
			p.Line("Would add or change the rack %s.", id)
		}
	}
	for _, id := range r.RemovedRacks {
		p.Line(rackFormat, id)
	}
	p.Line(format, len(r.Added), len(r.Changed), len(r.Removed)+len(r.RemovedPending), r.Unchanged)
	if len(r.Pending) > 0 {
		p.Line("Waiting for a MAC: %d.", len(r.Pending))
	}
}

// checkedInventory is how a file reads, without its logins.
type checkedInventory struct {
	Items    []inventory.Expected     `json:"items"`
	Racks    []inventory.ExpectedRack `json:"racks,omitempty"`
	Warnings []string                 `json:"warnings"`
}

// checkFile parses a file as if every entry were new. If the file would still do for changing
// stored entries, the error says so.
func checkFile(r *client.ImportRequest) (*expected.File, error) {
	opts := parse.OptionsOf(r)
	file, err := opts.Parse(r.Name, r.Content)
	if err == nil {
		reconcile.CheckAlone(file, r.Name)
		return file, nil
	}
	opts.Partial = true
	if _, partialErr := opts.Parse(r.Name, r.Content); partialErr == nil {
		return nil, fmt.Errorf("%w\nAs it is, the file can only change stored entries: "+
			"check that with `import --dry-run`", err)
	}
	return nil, err
}

func newImportCheckCommand() *cobra.Command {
	var f importFlags
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Show how a file reads, with no service",
		Long: "Check a file as import does, with no service, and list its entries without their logins.\n" +
			"Every entry is checked as a new one. `import --dry-run` checks the file against what is stored.",
		Example: "  muster expected check racks.xlsx\n  muster expected check racks.csv --column 'Asset=serial' -o json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.read(cmd, args[0]); err != nil {
				return err
			}
			file, err := checkFile(&f.request)
			if err != nil {
				return err
			}
			result := checkedInventory{Racks: file.Racks, Warnings: append([]string{}, file.Warnings...)}
			result.Items = column.Of(file.Entries, func(e expected.Entry) inventory.Expected { return e.Expected })
			warnOfEntries(cmd, file.Warnings)
			return kit.Show(cmd, result, func(p *kit.Printer) {
				p.Header(entryHeader)
				for _, e := range result.Items {
					p.Row(entryRow(e)...)
				}
				p.Line("Entries: %d. No problems.", len(result.Items))
			})
		},
	}
	f.addTo(cmd)
	return cmd
}

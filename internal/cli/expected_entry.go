package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/site"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

const entriesPath = "/expected/entries"

func newEntryShowCommand() *cobra.Command {
	return showCommand("show", "Show one entry, without its login", entriesPath+"/", "  muster expected show HOST-A001", describeEntry)
}

func describeEntry(p *printer, e *inventory.Expected) {
	p.field("BMC MAC", macOrPending(e.BMCMAC))
	p.field("Kind", e.Kind)
	p.field("Serial", e.Serial)
	p.field("Reserved IP", e.BMCIP)
	p.field("Name", e.Name)
	p.field("Description", e.Description)
	p.field("Rack", e.Rack)
	p.field("Slot", e.Slot)
	p.field("SKU", e.SKU)
	p.field("Labels", expected.LabelsText(e.Labels))
	p.field("DPU policy", e.DPUPolicy)
	if e.DPUCount != nil {
		p.field("DPU count", *e.DPUCount)
	}
	p.field("DPU serials", strings.Join(e.FallbackDPUSerials, ", "))
	for _, nic := range e.NICs {
		p.field("Port", expected.PortText(nic))
	}
	if e.RetainCredentials {
		p.field("Retains credentials", true)
	}
	if e.Paused {
		p.field("Paused", true)
	}
}

// entryFlags are the values that add and set share.
type entryFlags struct {
	edit     expected.Edit
	texts    map[string]**string
	password entryPassword
}

func (f *entryFlags) addTo(cmd *cobra.Command) {
	f.texts = map[string]**string{}
	text := func(into **string, name, usage string) {
		f.texts[name] = into
		cmd.Flags().String(name, "", usage)
	}
	text(&f.edit.MAC, "mac", "the BMC's `MAC`")
	text(&f.edit.Kind, "kind", "its `KIND`: host, switch or power_shelf")
	text(&f.edit.Serial, "serial", "the `SERIAL` of the chassis")
	text(&f.edit.Username, "username", "the `NAME` of the BMC's account")
	text(&f.edit.IP, "ip", "the `ADDRESS` to reserve for the BMC")
	text(&f.edit.Name, "name", "the machine's `NAME`")
	text(&f.edit.Rack, "rack", "its `RACK`")
	text(&f.edit.Slot, "slot", "its `SLOT` in the rack")
	text(&f.edit.DPUPolicy, "dpu-policy", "the `POLICY` for its DPUs: auto, manage, nic or ignore")
	text(&f.edit.DPUCount, "dpu-count", "the `NUMBER` of DPUs to wait for")
	cmd.Flags().StringSlice("dpu-serials", nil, "the `SERIALS` of its DPUs, with commas between")
	cmd.Flags().Bool("retain-credentials", false, "exempt it from password rotation")
	f.password.addFlags(cmd, "the BMC's password")
}

// read fills in the edit from the flags that were given.
func (f *entryFlags) read(cmd *cobra.Command) (err error) {
	flags := cmd.Flags()
	for name, into := range f.texts {
		if flags.Changed(name) {
			*into = new(flags.Lookup(name).Value.String())
		}
	}
	// Both flags are declared with these types.
	if serials, _ := flags.GetStringSlice("dpu-serials"); flags.Changed("dpu-serials") {
		f.edit.DPUSerials = new(append([]string{}, serials...))
	}
	if retain, _ := flags.GetBool("retain-credentials"); flags.Changed("retain-credentials") {
		f.edit.RetainCredentials = &retain
	}
	f.edit.Password, err = f.password.read(cmd)
	return err
}

func newEntryAddCommand() *cobra.Command {
	var f entryFlags
	cmd := &cobra.Command{
		Use:   "add MAC --serial SERIAL --username NAME --password-stdin",
		Short: "Add one host, switch or shelf",
		Long:  "Add one host, switch or shelf, by the MAC of its BMC. For a machine with no serial, write unknown.",
		Example: "  muster expected add 02:aa:00:00:00:07 --serial HOST-A007 --username root --password-stdin --rack a1 --slot 17\n" +
			"  MUSTER_BMC_PASSWORD=… muster expected add 02:bb:00:00:00:01 --kind switch --serial SW-A001 --username root --password",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			flags := cmd.Flags()
			if (len(args) == 1) == flags.Changed("mac") {
				return usageError{errors.New("give the BMC's MAC, once")}
			}
			if !flags.Changed("serial") || !flags.Changed("username") {
				return usageError{errors.New("give --serial and --username; for a machine with no serial, write unknown")}
			}
			if err := f.read(cmd); err != nil {
				return err
			}
			// A new entry has no password to lose, so the variable alone will do.
			if password, set := os.LookupEnv("MUSTER_BMC_PASSWORD"); f.edit.Password == nil && set {
				f.edit.Password = &password
			}
			if f.edit.Password == nil {
				return usageError{errors.New("give the BMC's password: by --password-stdin or --password-file, or in MUSTER_BMC_PASSWORD")}
			}
			if len(args) == 1 {
				f.edit.MAC = &args[0]
			}
			return editEntry(cmd, call{method: http.MethodPost, path: entriesPath, body: store.JSON(f.edit)})
		},
	}
	f.addTo(cmd)
	return cmd
}

func newEntrySetCommand() *cobra.Command {
	var f entryFlags
	cmd := &cobra.Command{
		Use:   "set KEY",
		Short: "Change some values of one entry",
		Long: "Change some values of one entry, and keep the rest. An empty value clears one.\n" +
			"A corrected MAC outlasts imports. Any other value lasts until a file that mentions it is imported." + keyHelp,
		Example: "  muster expected set HOST-A001 --mac 02:aa:00:00:00:10\n" +
			"  muster expected set HOST-A001 --username root --password-stdin\n" +
			"  muster expected set HOST-A001 --rack a2 --slot 11 --ip ''",
		Args: oneKey,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.read(cmd); err != nil {
				return err
			}
			if f.edit == (expected.Edit{}) {
				return usageError{errors.New("say what to change, such as --mac, --serial or --password-stdin")}
			}
			return editEntry(cmd, call{method: http.MethodPatch, path: entriesPath + "/" + escapeKey(args[0]), body: store.JSON(f.edit)})
		},
	}
	f.addTo(cmd)
	return cmd
}

func editEntry(cmd *cobra.Command, c call) error {
	result, err := send[site.EditedEntry](cmd, c)
	if err != nil {
		return err
	}
	warnOfEntries(cmd, result.Warnings)
	return show(cmd, result, func(p *printer) { describeEdit(p, result.EntryChange) })
}

func newEntryRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remove KEY...", Short: "Remove entries", Args: cobra.MatchAll(cobra.MinimumNArgs(1), noEmptyKey),
		Long:    "Remove entries, and free what they reserve. Their machines stay until `muster machines delete`." + keyHelp,
		Example: "  muster expected remove HOST-A001 02:aa:00:00:00:07",
		RunE: func(cmd *cobra.Command, keys []string) error {
			var (
				removed  site.Page[site.EditedEntry]
				failures []error
			)
			for _, key := range keys {
				result, err := send[site.EditedEntry](cmd, call{method: http.MethodDelete, path: entriesPath + "/" + escapeKey(key)})
				if failures = append(failures, err); err == nil {
					warnOfEntries(cmd, result.Warnings)
					removed.Items = append(removed.Items, result)
				}
			}
			if len(removed.Items) > 0 {
				failures = append(failures, show(cmd, removed, func(p *printer) {
					for _, item := range removed.Items {
						describeEdit(p, item.EntryChange)
					}
				}))
			}
			return errors.Join(failures...)
		},
	}
}

func warnOfEntries(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		warn(cmd, "warning: %s", warning)
	}
}

func describeEdit(p *printer, c site.EntryChange) {
	switch entry := fmt.Sprintf("%s %s (%s)", c.Kind, macOrPending(c.MAC), c.Serial); {
	case c.Action == site.ActionAdd:
		p.line("Added %s.", entry)
	case c.Action == site.ActionRemove:
		p.line("Removed %s.", entry)
	case len(c.Fields) == 0:
		p.line("Unchanged: %s has those values.", entry)
	default:
		p.line("Changed %s: %s.", entry, changedFields(c.Fields))
	}
}

func changedFields(fields []expected.FieldChange) string {
	texts := make([]string, len(fields))
	for i, f := range fields {
		if texts[i] = f.Field; !f.Secret {
			texts[i] += " " + cmp.Or(f.From, "(none)") + " -> " + cmp.Or(f.To, "(none)")
		}
	}
	return strings.Join(texts, "; ")
}

// Package expectedcmd holds muster expected: the commands that import, edit, compare and adopt entries
// of the expected inventory.
package expectedcmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func Command() *cobra.Command {
	return kit.Group("expected", "Import, list and edit the hardware that the site should have",
		newImportCommand(), newImportCheckCommand(),
		kit.ListCommand("List the entries, without their logins", "  muster expected list\n  muster expected list -o json",
			(*client.Client).Entries, entryHeader, entryRow),
		kit.ShowCommand("show", "Show one entry, without its login", "  muster expected show HOST-A001",
			(*client.Client).Entry, describeEntry),
		newEntryAddCommand(), newEntrySetCommand(), newEntryRemoveCommand(), newCompareCommand(), newAdoptCommand())
}

const entryHeader = "BMC MAC,KIND,SERIAL,RESERVED IP,RACK,SLOT,NAME"

func entryRow(e inventory.Expected) []any {
	return []any{macOrPending(e.BMCMAC), e.Kind, e.Serial, e.BMCIP, e.Rack, e.Slot, e.Name}
}

func macOrPending(mac inventory.MAC) string {
	if mac.IsZero() {
		return "(pending)"
	}
	return mac.String()
}

func describeEntry(p *kit.Printer, e *inventory.Expected) {
	p.Field("BMC MAC", macOrPending(e.BMCMAC))
	p.Field("Kind", e.Kind)
	p.Field("Serial", e.Serial)
	p.Field("Reserved IP", e.BMCIP)
	p.Field("Name", e.Name)
	p.Field("Description", e.Description)
	p.Field("Rack", e.Rack)
	p.Field("Slot", e.Slot)
	p.Field("SKU", e.SKU)
	p.Field("Switch port", e.SwitchPort)
	p.Field("Labels", expected.LabelsText(e.Labels))
	p.Field("DPU policy", e.DPUPolicy)
	if e.DPUCount != nil {
		p.Field("DPU count", *e.DPUCount)
	}
	p.Field("DPU serials", strings.Join(e.FallbackDPUSerials, ", "))
	for _, nic := range e.NICs {
		p.Field("Port", expected.PortText(nic))
	}
	if e.RetainCredentials {
		p.Field("Retains credentials", true)
	}
	if e.Paused {
		p.Field("Paused", true)
	}
}

// entryFlags are the values that add and set share.
type entryFlags struct {
	edit     client.Edit
	password entryPassword
}

// addTo binds the flags so that a field of the edit stays nil unless its flag is given.
func (f *entryFlags) addTo(cmd *cobra.Command) {
	text := func(into **string, name, usage string) {
		cmd.Flags().Func(name, usage, func(value string) error {
			*into = &value
			return nil
		})
	}
	text(&f.edit.MAC, "mac", "the BMC's `MAC`")
	text(&f.edit.Kind, "kind", "its `KIND`: host, switch or power_shelf")
	text(&f.edit.Serial, "serial", "the `SERIAL` of the chassis")
	text(&f.edit.Username, "username", "the `NAME` of the BMC's account")
	text(&f.edit.IP, "ip", "the `ADDRESS` to reserve for the BMC")
	text(&f.edit.Name, "name", "the machine's `NAME`")
	text(&f.edit.Rack, "rack", "its `RACK`")
	text(&f.edit.Slot, "slot", "its `SLOT` in the rack")
	text(&f.edit.SKU, "sku", "the `NAME` of the SKU that says what it must contain")
	text(&f.edit.SwitchPort, "switch-port", "the `PORT` that its BMC is cabled to, as in leaf1:swp12")
	text(&f.edit.DPUPolicy, "dpu-policy", "the `POLICY` for its DPUs: auto, manage, nic or ignore")
	text(&f.edit.DPUCount, "dpu-count", "the `NUMBER` of DPUs to wait for")
	cmd.Flags().StringSlice("dpu-serials", nil, "the `SERIALS` of its DPUs, with commas between")
	cmd.Flags().Bool("retain-credentials", false, "exempt it from password rotation")
	f.password.addFlags(cmd, "the BMC's password")
}

// read completes the edit.
func (f *entryFlags) read(cmd *cobra.Command) (err error) {
	flags := cmd.Flags()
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
		Example: "  muster expected add 02:aa:00:00:00:07 --serial HOST-A007 --username root --password-stdin " +
			"--rack a1 --slot 17\n" +
			"  MUSTER_BMC_PASSWORD=… muster expected add 02:bb:00:00:00:01 --kind switch --serial SW-A001 " +
			"--username root --password",
		Args: cobra.MaximumNArgs(1),
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			flags := cmd.Flags()
			switch {
			case (len(args) == 1) == flags.Changed("mac"):
				return kit.Usagef("give the BMC's MAC, once")
			case !flags.Changed("serial") || !flags.Changed("username"):
				return kit.Usagef("give --serial and --username; for a machine with no serial, write unknown")
			case len(args) == 1:
				f.edit.MAC = &args[0]
			}
			if err := f.read(cmd); err != nil {
				return err
			}
			// A new entry has no password to lose, so the variable alone will do.
			if password, set := os.LookupEnv("MUSTER_BMC_PASSWORD"); f.edit.Password == nil && set {
				f.edit.Password = &password
			}
			if f.edit.Password == nil {
				return kit.Usagef("give the BMC's password: by --password-stdin or --password-file, or in MUSTER_BMC_PASSWORD")
			}
			result, err := c.AddEntry(cmd.Context(), f.edit)
			return showEdit(cmd, result, err)
		}),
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
			"A corrected MAC outlasts imports. Any other value lasts until a file that mentions it is imported." + kit.KeyHelp,
		Example: "  muster expected set HOST-A001 --mac 02:aa:00:00:00:10\n" +
			"  muster expected set HOST-A001 --username root --password-stdin\n" +
			"  muster expected set HOST-A001 --rack a2 --slot 11 --ip ''",
		Args: kit.OneKey,
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			if err := f.read(cmd); err != nil {
				return err
			}
			if f.edit == (client.Edit{}) {
				return kit.Usagef("say what to change, such as --mac, --serial or --password-stdin")
			}
			result, err := c.SetEntry(cmd.Context(), args[0], f.edit)
			return showEdit(cmd, result, err)
		}),
	}
	f.addTo(cmd)
	return cmd
}

func showEdit(cmd *cobra.Command, result *client.EditedEntry, err error) error {
	if err != nil {
		return err
	}
	warnOfEntries(cmd, result.Warnings)
	return kit.Show(cmd, result, func(p *kit.Printer) { describeEdit(p, result.EntryChange) })
}

func newEntryRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remove KEY...", Short: "Remove entries", Args: cobra.MatchAll(cobra.MinimumNArgs(1), kit.NoEmptyKey),
		Long: "Remove entries, and free what they reserve. Their machines stay until `muster machines delete`." +
			kit.KeyHelp,
		Example: "  muster expected remove HOST-A001 02:aa:00:00:00:07",
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, keys []string) error {
			var removed client.Page[client.EditedEntry]
			var failures []error
			for _, key := range keys {
				result, err := c.RemoveEntry(cmd.Context(), key)
				if err != nil {
					failures = append(failures, err)
					continue
				}
				warnOfEntries(cmd, result.Warnings)
				removed.Items = append(removed.Items, *result)
			}
			if len(removed.Items) > 0 {
				failures = append(failures, kit.Show(cmd, removed, func(p *kit.Printer) {
					for _, item := range removed.Items {
						describeEdit(p, item.EntryChange)
					}
				}))
			}
			return errors.Join(failures...)
		}),
	}
}

func warnOfEntries(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		kit.Warn(cmd, "warning: %s", warning)
	}
}

func describeEdit(p *kit.Printer, c client.EntryChange) {
	switch entry := fmt.Sprintf("%s %s (%s)", c.Kind, macOrPending(c.MAC), c.Serial); {
	case c.Action == client.ActionAdd:
		p.Line("Added %s.", entry)
	case c.Action == client.ActionRemove:
		p.Line("Removed %s.", entry)
	case len(c.Fields) == 0:
		p.Line("Unchanged: %s has those values.", entry)
	default:
		p.Line("Changed %s: %s.", entry, changedFields(c.Fields))
	}
}

func changedFields(fields []client.FieldChange) string {
	texts := make([]string, len(fields))
	for i, f := range fields {
		texts[i] = f.Field
		if !f.Secret {
			texts[i] += " " + cmp.Or(f.From, "(none)") + " -> " + cmp.Or(f.To, "(none)")
		}
	}
	return strings.Join(texts, "; ")
}

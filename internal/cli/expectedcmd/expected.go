// Package expectedcmd holds muster expected: the commands that import, edit, compare and adopt entries
// of the expected inventory.
package expectedcmd

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Command returns the expected command.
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

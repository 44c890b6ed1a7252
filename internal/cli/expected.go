package cli

import (
	"net/url"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/inventory"
)

func newExpectedCommand() *cobra.Command {
	return group("expected", "Import, list and edit the hardware that the site should have",
		newImportCommand(), newImportCheckCommand(), newEntryListCommand(),
		newEntryShowCommand(), newEntryAddCommand(), newEntrySetCommand(), newEntryRemoveCommand(),
		newCompareCommand(), newAdoptCommand())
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

func newEntryListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the entries, without their logins", Args: cobra.NoArgs,
		Example: "  muster expected list\n  muster expected list -o json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return list(cmd, "/expected", url.Values{}, entryHeader, entryRow)
		},
	}
}

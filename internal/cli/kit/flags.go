package kit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Help texts that several groups use.
const (
	KeyHelp      = "\n\nA KEY is a MAC, address, serial, name or machine id."
	SessionUsage = "log in by a session, for a BMC that offers Basic authentication and does not take it"
)

// NoEmptyKey refuses an empty argument, which an unset shell variable gives.
func NoEmptyKey(_ *cobra.Command, keys []string) error {
	if slices.Contains(keys, "") {
		return errors.New("a KEY is empty")
	}
	return nil
}

// OneKey accepts exactly one argument, which is not empty.
var OneKey = cobra.MatchAll(cobra.ExactArgs(1), NoEmptyKey)

// OneOf refuses a flag whose value is not among the choices.
func OneOf(cmd *cobra.Command, flag string, choices ...string) error {
	if value := cmd.Flag(flag).Value.String(); !slices.Contains(choices, value) {
		return fmt.Errorf("--%s is %q: want %s", flag, value, strings.Join(choices, " or "))
	}
	return nil
}

// CheckFilter refuses an unknown --reason. It also refuses an empty --reason or --rack, which
// an unset shell variable gives, and which would widen the selection.
func CheckFilter(cmd *cobra.Command, f client.Filter) error {
	switch changed := cmd.Flags().Changed; {
	case changed("reason") && f.Reason == "":
		return errors.New("--reason is empty")
	case changed("rack") && (len(f.Racks) == 0 || slices.Contains(f.Racks, "")):
		return errors.New("--rack is empty")
	}
	return f.Check()
}

// KindNames lists the values of --kind.
func KindNames() []string { return column.Strings(client.Kinds()) }

// ParseKinds reads the values of --kind.
func ParseKinds(names []string) (kinds []inventory.Kind, _ error) {
	for _, name := range names {
		if !slices.Contains(KindNames(), name) {
			return nil, fmt.Errorf("--kind is %q: want some of %s", name, strings.Join(KindNames(), ", "))
		}
		kinds = append(kinds, inventory.Kind(name))
	}
	return kinds, nil
}

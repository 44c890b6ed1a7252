package cli

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/operator/site"
	"github.com/muster/muster/internal/store"
)

// filterFlags are --reason and --rack.
type filterFlags struct{ site.Filter }

func (f *filterFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(&f.Reason), "reason", "", "only those with this `REASON` or alert")
	cmd.Flags().StringSliceVar(&f.Racks, "rack", nil, "only those in one of these `RACKS`")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return checkFilter(cmd, f.Filter) }
}

func (f *filterFlags) query() url.Values {
	return url.Values{"reason": {string(f.Reason)}, "rack": f.Racks}
}

// checkFilter refuses an empty value, which an unset shell variable gives: it would widen the selection.
func checkFilter(cmd *cobra.Command, f site.Filter) error {
	for flag, empty := range map[string]bool{"reason": f.Reason == "", "rack": len(f.Racks) == 0 || slices.Contains(f.Racks, "")} {
		if empty && cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s is empty", flag)
		}
	}
	return f.Check()
}

func kindNames() []string { return store.Strings(site.Kinds()) }

func checkKinds(kinds []string) error {
	for _, kind := range kinds {
		if !slices.Contains(kindNames(), kind) {
			return fmt.Errorf("--kind is %q: want some of %s", kind, strings.Join(kindNames(), ", "))
		}
	}
	return nil
}

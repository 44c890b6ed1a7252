package cli

import (
	"net/url"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/operator/site"
)

func newRacksCommand() *cobra.Command {
	return group("racks", "Show how complete each rack is", &cobra.Command{
		Use: "list", Short: "List racks", Example: "  muster racks list", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return list(cmd, "/racks", url.Values{}, "RACK,EXPECTED,CREATED,READY,COMPLETE", func(r site.Rack) []any {
				return []any{r.ID, r.Expected, r.Created, r.Ready, r.Complete}
			})
		},
	})
}

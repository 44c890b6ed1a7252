package statuscmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/pkg/client"
)

func newVerifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check the stored state, and exit 1 if anything is wrong",
		Long: "Check one snapshot of the stored state against a rebuild from the reports, and against the\n" +
			"rules that must always hold. It changes nothing, and can run while the site is being ingested.",
		Example: "  muster verify",
		Args:    cobra.NoArgs,
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			v, err := c.Verify(cmd.Context())
			if err != nil {
				return err
			}
			err = kit.Show(cmd, v, func(p *kit.Printer) {
				if v.Clean {
					p.Line("The stored state is consistent.")
					return
				}
				p.Header("CHECK,SUBJECT,DETAIL")
				for _, f := range v.Findings {
					p.Row(f.Check, f.Subject, f.Detail)
				}
			})
			if err == nil && !v.Clean {
				return fmt.Errorf("faults found in the stored state: %d", v.Total)
			}
			return err
		}),
	}
}

package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/operator/site"
)

func newVerifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check the stored state, and exit 1 if anything is wrong",
		Long: "Check one snapshot of the stored state against a rebuild from the reports, and against the\n" +
			"rules that must always hold. It changes nothing, and can run while the site is being ingested.",
		Example: "  muster verify",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			v, err := get[site.Verdict](cmd, "/verify", nil)
			if err != nil {
				return err
			}
			err = show(cmd, v, func(p *printer) {
				if v.Clean {
					p.line("The stored state is consistent.")
					return
				}
				p.header("CHECK,SUBJECT,DETAIL")
				for _, f := range v.Findings {
					p.row(f.Check, f.Subject, f.Detail)
				}
			})
			if err == nil && !v.Clean {
				return fmt.Errorf("faults found in the stored state: %d", v.Total)
			}
			return err
		},
	}
}

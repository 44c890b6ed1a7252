package acceptcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os/user"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func newWaiveCommand() *cobra.Command {
	var request client.WaiverRequest
	checks := column.Strings(inventory.Checks())
	cmd := &cobra.Command{
		Use: "waive KEY CHECK --reason TEXT", Short: "Accept one finding of a machine, on the record",
		Long: "Accept one finding of a machine, and record who did, why and when. If the check has several,\n" +
			"it lists them and waives none. The waiver ends when its finding goes, and covers no later fault." +
			kit.KeyHelp + "\nA CHECK is one of " + strings.Join(checks, ", ") + ".",
		Example: "  muster waive HOST-A001 placement --reason 'Recabled on purpose'\n" +
			"  muster waive HOST-A002 outlier --location DIMM_A3 --reason 'DIMM follows with RMA 4711'",
		Args: cobra.MatchAll(cobra.ExactArgs(2), kit.NoEmptyKey),
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			request.Check = inventory.Check(strings.ToLower(args[1]))
			switch {
			case !slices.Contains(checks, string(request.Check)):
				return fmt.Errorf("%.64q is no check: want one of %s", args[1], strings.Join(checks, ", "))
			case strings.TrimSpace(request.Reason) == "":
				return errors.New("give --reason: why the finding is accepted")
			}
			request.Who, err = who(cmd)
			return err
		},
		RunE: kit.Call(func(cmd *cobra.Command, c *client.Client, args []string) (*client.WaiverRecord, error) {
			kit.AwaitVerdict(cmd.Context(), c, args[0])
			return c.Waive(cmd.Context(), args[0], request)
		}, func(p *kit.Printer, w *client.WaiverRecord) {
			p.Line("Waiver %d, by %s, accepts this finding of %s: %s", w.ID, w.Who, machineOf(*w), w.Finding.Detail)
			if w.Finding.Check == inventory.CheckLeak {
				p.Line("Muster still powers on no machine whose leak detector is wet.")
			}
		}),
	}
	cmd.Flags().StringVar(&request.Reason, "reason", "", "the `TEXT` that says why the finding is accepted (required)")
	cmd.Flags().StringVar(&request.Location, "location", "", "the part's `LOCATION`, if the check has several findings")
	cmd.Flags().StringVar(&request.Finding, "finding", "", "the finding's `ID`, where no location tells them apart")
	addWhoFlag(cmd)
	return cmd
}

func addWhoFlag(cmd *cobra.Command) {
	cmd.Flags().String("who", "", "the `NAME` to record (default your user name)")
}

func who(cmd *cobra.Command) (string, error) {
	name := cmd.Flag("who").Value.String()
	if !cmd.Flags().Changed("who") {
		if u, err := user.Current(); err == nil {
			name = u.Username
		}
	}
	if strings.TrimSpace(name) == "" {
		return "", errors.New("give --who: the name to record")
	}
	return name, nil
}

func machineOf(w client.WaiverRecord) string {
	return cmp.Or(w.Name, string(w.Serial), w.BMCMAC.String(), w.MachineID.String())
}

func newWaiversCommand() *cobra.Command {
	var endedToo bool
	waivers := func(c *client.Client, ctx context.Context) iter.Seq2[client.WaiverRecord, error] {
		return c.Waivers(ctx, endedToo)
	}
	list := kit.ListCommand("List the waivers that are in force", "  muster waivers list\n  muster waivers list --all",
		waivers, "ID,MACHINE,RACK,CHECK,LOCATION,CAUSE,WHO,WHEN,ENDED,REASON", func(w client.WaiverRecord) []any {
			f := w.Finding
			return []any{w.ID, machineOf(w), w.Rack, f.Check, f.Location, f.Cause, w.Who, w.At, w.EndedAt, w.Reason}
		})
	list.Flags().BoolVar(&endedToo, "all", false, "also those that were withdrawn, or whose finding has gone")

	withdraw := &cobra.Command{
		Use: "withdraw ID", Short: "End a waiver, so that its finding counts again", Args: cobra.ExactArgs(1),
		Example: "  muster waivers withdraw 7",
		RunE: kit.Call(func(cmd *cobra.Command, c *client.Client, args []string) (*client.WaiverRecord, error) {
			id, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil {
				return nil, kit.Usagef("%.64q is no waiver's ID: `muster waivers list` shows them", args[0])
			}
			name, err := who(cmd)
			if err != nil {
				return nil, kit.Usagef("%w", err)
			}
			return c.WithdrawWaiver(cmd.Context(), id, name)
		}, func(p *kit.Printer, w *client.WaiverRecord) {
			p.Line("Withdrew waiver %d. This finding of %s counts again: %s", w.ID, machineOf(*w), w.Finding.Detail)
		}),
	}
	addWhoFlag(withdraw)
	return kit.Group("waivers", "List and withdraw waivers", list, withdraw)
}

package expectedcmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/operator/adopt"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

type adoptResult struct {
	Items  []adopt.Item          `json:"items"`
	Counts map[adopt.Outcome]int `json:"counts"`
	DryRun bool                  `json:"dry_run"`
}

func newAdoptCommand() *cobra.Command {
	var opts adopt.Options
	var choice adoptChoice
	var caFile string
	cmd := &cobra.Command{
		Use:   "adopt {ADDRESS|MAC|-}... --username NAME",
		Short: "Make entries of BMCs that were found, learning MAC and serial from each",
		Long: "Log in to each BMC, read its MAC, serial and kind, and add an entry with that login. The\n" +
			"password is read from MUSTER_BMC_PASSWORD. An ADDRESS that is no lease is reserved for its\n" +
			"BMC. A MAC names an unexpected lease, and - reads `muster discover -o json` from standard input.\n\n" +
			"This machine talks to the BMCs. Each gets one login, and none gets a third that may fail\n" +
			"within a cool-down, however often this is run. A DPU goes into its host's entry.\n" +
			"It exits 1 if any BMC failed or was not tried; the others are adopted all the same.",
		Example: "  export MUSTER_BMC_PASSWORD=…\n" +
			"  muster expected adopt 127.64.0.20 127.64.0.21 --username root --rack lab --dry-run\n" +
			"  muster expected adopt - --vendor dell --username root < finds.json\n" +
			"  muster expected adopt --all-leases --username admin",
		PreRunE: func(_ *cobra.Command, args []string) error {
			password, set := os.LookupEnv("MUSTER_BMC_PASSWORD")
			opts.Login.Password = inventory.Password(password)
			switch {
			case opts.Login.Username == "" || !set:
				return errors.New("give the BMCs' login: its name in --username, and its password in MUSTER_BMC_PASSWORD")
			case password == "":
				return errors.New("MUSTER_BMC_PASSWORD is empty, which would waste one of each BMC's few tries")
			case strings.Contains(opts.Login.Username, ":"):
				return errors.New("--username cannot hold a colon")
			case opts.MaxFailures < 1 || opts.Client.RequestTimeout <= 0:
				return errors.New("--max-failures and --timeout must be more than 0")
			}
			return errors.Join(choice.parse(args), new(inventory.DPUPolicy).UnmarshalText([]byte(opts.DPUPolicy)))
		},
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			settings, err := c.AdoptionSettings(cmd.Context())
			if err != nil {
				return err
			}
			opts.Settings = *settings
			if caFile != "" {
				opts.Client.RootCAs, err = secrets.ReadCAs(caFile)
			} else if settings.RequiresCA {
				err = kit.Usagef("the service has site_explorer.bmc_ca_file set: give the same file in --bmc-ca-file")
			}
			if err != nil {
				return err
			}
			if err := choice.resolve(cmd, c, settings.Port); err != nil {
				return err
			}
			items, err := adopt.Run(cmd.Context(), c, choice.chosen, opts)
			return showAdopted(cmd, append(items, choice.left...), opts.DryRun, err)
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&opts.Login.Username, "username", "u", "", "the `NAME` of the BMCs' account")
	flags.BoolVar(&choice.allLeases, "all-leases", false, "adopt every BMC that has a lease and no entry")
	flags.StringVar(&choice.vendor, "vendor", "",
		"of the finds on standard input, only those whose vendor holds this `TEXT`")
	flags.StringVar(&opts.Rack, "rack", "", "put the entries in this `RACK`")
	flags.StringVar(&opts.DPUPolicy, "dpu-policy", "", "the `POLICY` for the hosts' DPUs: auto, manage, nic or ignore")
	flags.BoolVar(&opts.LoginToDPUs, "login-to-dpus", false,
		"send DPUs this login too, in place of their published default")
	flags.BoolVar(&opts.Session, "session", false, kit.SessionUsage)
	flags.BoolVar(&opts.DryRun, "dry-run", false, "log in and read, but add no entry")
	flags.IntVar(&opts.MaxFailures, "max-failures", 3, "stop once the login has failed on this `NUMBER` of BMCs in a row")
	flags.StringVar(&opts.Client.Proxy, "bmc-proxy", "", "connect to this `HOST:PORT` instead")
	flags.StringVar(&caFile, "bmc-ca-file", "", "log in only where the certificate chains to this `FILE`")
	flags.DurationVar(&opts.Client.RequestTimeout, "timeout", time.Minute, "how long to wait for each reply")
	return cmd
}

func showAdopted(cmd *cobra.Command, items []adopt.Item, dryRun bool, err error) error {
	slices.SortStableFunc(items, func(a, b adopt.Item) int { return a.IP.Compare(b.IP) })
	n := map[adopt.Outcome]int{adopt.Adopted: 0, adopt.Skipped: 0, adopt.Failed: 0, adopt.NotTried: 0}
	for _, item := range items {
		n[item.Outcome]++
	}
	if left := n[adopt.Failed] + n[adopt.NotTried]; err == nil && left > 0 {
		err = fmt.Errorf("%d of %d BMCs could not be adopted", left, len(items))
	}
	return errors.Join(err, kit.Show(cmd, adoptResult{items, n, dryRun}, func(p *kit.Printer) {
		verb := "Adopted"
		if dryRun {
			verb = "Would adopt"
		}
		if len(items) > 0 {
			p.Header("ADDRESS,OUTCOME,MAC,KIND,SERIAL,MODEL,DETAIL")
		}
		for _, item := range items {
			if dryRun && item.Outcome == adopt.Adopted {
				item.Outcome = "would adopt"
			}
			p.Row(item.IP, item.Outcome, item.MAC, item.Kind, item.Serial, cmp.Or(item.Model, item.Vendor), item.Detail)
		}
		p.Line("%s %d; %d skipped, %d failed, %d not tried.",
			verb, n[adopt.Adopted], n[adopt.Skipped], n[adopt.Failed], n[adopt.NotTried])
	}))
}

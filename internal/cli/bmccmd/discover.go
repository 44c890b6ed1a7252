package bmccmd

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/operator/discover"
)

// maxDiscoverRate keeps a typo from flooding a management network with ARP.
const maxDiscoverRate = 2000

func newDiscoverCommand() *cobra.Command {
	var opts discover.Options
	var ranges discover.Ranges
	var large bool
	cmd := &cobra.Command{
		Use:   "discover CIDR...",
		Short: "Find the BMCs in a range of addresses, without logging in",
		Long: "Ask each address for its Redfish service root, and print what that shows. It runs from this\n" +
			"machine, needs no service, sends no login and follows no redirect.\n" +
			"`muster expected adopt` turns the finds into entries.",
		Example: "  muster discover 127.64.0.0/24 --port 8443\n" +
			"  muster discover 127.64.0.0/24 --port 8443 -o json | muster expected adopt - --username root",
		Args: cobra.MinimumNArgs(1),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			ranges, err = discover.ParseRanges(args)
			switch size := ranges.Size(); {
			case err != nil:
				return err
			case opts.Port == 0 || opts.Timeout <= 0:
				return errors.New("--port and --timeout must be more than 0")
			case !(opts.Rate >= 1 && opts.Rate <= maxDiscoverRate):
				return fmt.Errorf("--rate is %v: want 1 to %d", opts.Rate, maxDiscoverRate)
			case size > discover.HardLimit:
				return fmt.Errorf("that is %d addresses, and one scan takes at most %d: name the BMCs' own subnets",
					size, discover.HardLimit)
			case size > discover.DefaultLimit && !large:
				return fmt.Errorf("that is %d addresses, and would take at least %s: if you mean it, add --large",
					size, scanTime(size, opts.Rate))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if kit.IsTerminal(cmd.ErrOrStderr()) {
				kit.Warn(cmd, "Scanning %d addresses, which takes at least %s.",
					ranges.Size(), scanTime(ranges.Size(), opts.Rate))
			}
			result, err := discover.Scan(cmd.Context(), ranges, opts)
			if err != nil && kit.WantsJSON(cmd) {
				return err // A program would take a partial result for the whole.
			}
			return errors.Join(kit.Show(cmd, result, func(p *kit.Printer) { describeFinds(p, result, opts.Port) }), err)
		},
	}
	cmd.Flags().Uint16Var(&opts.Port, "port", 443, "the HTTPS `PORT`")
	cmd.Flags().Float64Var(&opts.Rate, "rate", 100, "the most `ADDRESSES` to try in a second")
	cmd.Flags().DurationVar(&opts.Timeout, "timeout", 20*time.Second,
		"how long one address that takes the connection may take to answer")
	cmd.Flags().BoolVar(&large, "large", false, fmt.Sprintf("allow more than %d addresses", discover.DefaultLimit))
	return cmd
}

func scanTime(addresses int64, rate float64) time.Duration {
	return time.Duration(float64(addresses)/rate) * time.Second
}

func describeFinds(p *kit.Printer, result discover.Result, port uint16) {
	if len(result.Items) > 0 {
		p.Header("ADDRESS,VENDOR,PRODUCT,REDFISH,SERIAL,MAC,NOTE")
	}
	for _, f := range result.Items {
		note := ""
		switch {
		case f.DPU:
			note = "a DPU"
		case f.LoginRequired:
			note = "shows nothing without a login"
		}
		p.Row(f.IP, f.Vendor, f.Product, f.RedfishVersion, f.Serial, f.MAC, note)
	}
	for _, other := range result.Others {
		p.Line("%s: %s", other.IP, other.Detail)
	}
	p.Line("Found %d Redfish services at %d addresses, on port %d.", len(result.Items), result.Scanned, port)
}

package expectedcmd

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/operator/adopt"
	"github.com/muster/muster/internal/operator/discover"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// adoptChoice is the BMCs that the operator has named.
type adoptChoice struct {
	addresses        []netip.Addr
	macs             []inventory.MAC
	stdin, allLeases bool
	vendor           string

	chosen []adopt.Target
	// left holds the BMCs whose outcome is known without contacting them.
	left []adopt.Item
}

func (a *adoptChoice) parse(args []string) error {
	for _, arg := range args {
		ip, notIP := netip.ParseAddr(arg)
		mac, notMAC := inventory.ParseMAC(arg)
		switch {
		case arg == "-":
			a.stdin = true
		case notIP == nil:
			if _, err := discover.ParseRanges([]string{arg}); err != nil {
				return err
			}
			a.addresses = append(a.addresses, ip)
		case notMAC == nil:
			a.macs = append(a.macs, mac)
		default:
			return fmt.Errorf("%q is no IPv4 address or MAC; "+
				"for a range, pipe `muster discover -o json` to `muster expected adopt -`", arg)
		}
	}
	switch {
	case len(args) == 0 && !a.allLeases:
		return errors.New("name the BMCs: by address or MAC, by - for finds on standard input, or by --all-leases")
	case a.vendor != "" && (!a.stdin || len(args) > 1 || a.allLeases):
		return errors.New("--vendor chooses among the finds on standard input, and goes with - alone")
	}
	return nil
}

// resolve fills in chosen and left. It chooses each address once, so that no BMC gets two logins.
func (a *adoptChoice) resolve(cmd *cobra.Command, c *client.Client, port uint16) error {
	if a.stdin {
		if err := a.addFinds(cmd, port); err != nil {
			return err
		}
	}
	for _, mac := range a.macs {
		if err := a.addLease(cmd.Context(), c, mac); err != nil {
			return err
		}
	}
	if a.allLeases {
		if err := a.addAllLeases(cmd.Context(), c); err != nil {
			return err
		}
	}
	for _, ip := range a.addresses {
		a.chosen = append(a.chosen, adopt.Target{IP: ip})
	}
	taken := map[netip.Addr]bool{}
	a.chosen = slices.DeleteFunc(a.chosen, func(t adopt.Target) bool {
		repeated := taken[t.IP]
		taken[t.IP] = true
		return repeated
	})
	a.left = slices.DeleteFunc(a.left, func(item adopt.Item) bool { return taken[item.IP] })
	return nil
}

func (a *adoptChoice) addFinds(cmd *cobra.Command, port uint16) error {
	data, err := readInput(cmd, "-")
	if err != nil {
		return err
	}
	finds, err := discover.ReadFinds(data)
	if err != nil {
		return fmt.Errorf("standard input: %w", err)
	}
	all := len(finds)
	finds = slices.DeleteFunc(finds, func(f discover.Find) bool {
		return !strings.Contains(strings.ToLower(f.Vendor), strings.ToLower(a.vendor))
	})
	switch {
	case all == 0:
		return errors.New("standard input holds no finds")
	case len(finds) == 0:
		return fmt.Errorf("none of the %d finds has %q in its vendor", all, a.vendor)
	}
	for _, f := range finds {
		switch {
		case f.Port != 0 && f.Port != port:
			return fmt.Errorf("%s was found on port %d, but the service reaches BMCs on port %d: "+
				"set override_target_port = %d under [site_explorer], and restart it", f.IP, f.Port, port, f.Port)
		case f.LoginRequired:
			a.leave(f.IP, inventory.MAC{}, adopt.NotTried,
				"it shows nothing without a login, so it may be no BMC: to send it yours, name its address")
		default:
			a.chosen = append(a.chosen, adopt.Target{IP: f.IP, Certificate: f.Certificate})
		}
	}
	return nil
}

func (a *adoptChoice) addLease(ctx context.Context, c *client.Client, mac inventory.MAC) error {
	e, err := c.Endpoint(ctx, mac.String())
	switch {
	case err != nil:
		return err
	case e.MAC != mac:
		a.leave(netip.Addr{}, mac, adopt.Skipped, "it is a port of the machine whose BMC is "+e.MAC.String())
	case e.Expected:
		a.leave(e.IP, mac, adopt.Skipped, "it has an entry already")
	case !e.IP.IsValid():
		a.leave(netip.Addr{}, mac, adopt.NotTried, "it has no lease")
	default:
		a.chosen = append(a.chosen, adopt.Target{IP: e.IP, MAC: mac})
	}
	return nil
}

func (a *adoptChoice) addAllLeases(ctx context.Context, c *client.Client) error {
	comparison, err := c.Compare(ctx, "")
	if err != nil {
		return err
	}
	for _, d := range comparison.Items {
		switch {
		case d.Difference != client.DiffNotExpected || !d.IP.IsValid() || !isUnlistedBMC(d):
		case d.Hint != nil:
			a.leave(d.IP, d.MAC, adopt.NotTried,
				fmt.Sprintf("an entry seems to mean it: run `%s`, or else adopt it by its MAC", d.Hint.Commands[0]))
		default:
			a.chosen = append(a.chosen, adopt.Target{IP: d.IP, MAC: d.MAC})
		}
	}
	return nil
}

func (a *adoptChoice) leave(ip netip.Addr, mac inventory.MAC, outcome adopt.Outcome, detail string) {
	a.left = append(a.left, adopt.Item{IP: ip, MAC: mac, Outcome: outcome, Detail: detail})
}

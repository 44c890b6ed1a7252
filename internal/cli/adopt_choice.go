package cli

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/adopt"
	"github.com/muster/muster/internal/operator/discover"
	"github.com/muster/muster/internal/operator/site"
	"github.com/muster/muster/pkg/inventory"
)

// adoptChoice is the BMCs that the operator has named.
type adoptChoice struct {
	addresses        []netip.Addr
	macs             []inventory.MAC
	stdin, allLeases bool
	vendor           string

	chosen []adopt.Target
	// left are those that are settled without a visit.
	left []adopt.Item
}

func (c *adoptChoice) parse(args []string) error {
	for _, arg := range args {
		ip, notIP := netip.ParseAddr(arg)
		mac, notMAC := inventory.ParseMAC(arg)
		switch {
		case arg == "-":
			c.stdin = true
		case notIP == nil:
			if _, err := discover.ParseRanges([]string{arg}); err != nil {
				return err
			}
			c.addresses = append(c.addresses, ip)
		case notMAC == nil:
			c.macs = append(c.macs, mac)
		default:
			return fmt.Errorf("%q is no IPv4 address or MAC; for a range, pipe `muster discover -o json` to `muster expected adopt -`", arg)
		}
	}
	switch {
	case len(args) == 0 && !c.allLeases:
		return errors.New("name the BMCs: by address or MAC, by - for finds on standard input, or by --all-leases")
	case c.vendor != "" && (!c.stdin || len(args) > 1 || c.allLeases):
		return errors.New("--vendor chooses among the finds on standard input, and goes with - alone")
	}
	return nil
}

// targets returns each address once, so that no BMC gets two logins.
func (c *adoptChoice) targets(cmd *cobra.Command, port uint16) (targets []adopt.Target, left []adopt.Item, _ error) {
	if c.stdin {
		if err := c.addFinds(cmd, port); err != nil {
			return nil, nil, err
		}
	}
	for _, mac := range c.macs {
		if err := c.addLease(cmd, mac); err != nil {
			return nil, nil, err
		}
	}
	if c.allLeases {
		if err := c.addAllLeases(cmd); err != nil {
			return nil, nil, err
		}
	}
	for _, ip := range c.addresses {
		c.chosen = append(c.chosen, adopt.Target{IP: ip})
	}
	taken := map[netip.Addr]bool{}
	targets = slices.DeleteFunc(c.chosen, func(t adopt.Target) (repeat bool) {
		repeat, taken[t.IP] = taken[t.IP], true
		return repeat
	})
	return targets, slices.DeleteFunc(c.left, func(item adopt.Item) bool { return taken[item.IP] }), nil
}

func (c *adoptChoice) addFinds(cmd *cobra.Command, port uint16) error {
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
		return !strings.Contains(strings.ToLower(f.Vendor), strings.ToLower(c.vendor))
	})
	switch {
	case all == 0:
		return errors.New("standard input holds no finds")
	case len(finds) == 0:
		return fmt.Errorf("none of the %d finds has %q in its vendor", all, c.vendor)
	}
	for _, f := range finds {
		switch {
		case f.Port != 0 && f.Port != port:
			return fmt.Errorf("%s was found on port %d, but the service reaches BMCs on port %d: set override_target_port = %d under [site_explorer], and restart it", f.IP, f.Port, port, f.Port)
		case f.LoginRequired:
			c.left = append(c.left, adopt.Item{IP: f.IP, Outcome: adopt.NotTried, Detail: "it shows nothing without a login, so it may be no BMC: to send it yours, name its address"})
		default:
			c.chosen = append(c.chosen, adopt.Target{IP: f.IP, Certificate: f.Certificate})
		}
	}
	return nil
}

func (c *adoptChoice) addLease(cmd *cobra.Command, mac inventory.MAC) error {
	e, err := get[site.Endpoint](cmd, "/endpoints/"+mac.String(), nil)
	switch {
	case err != nil:
		return err
	case e.MAC != mac:
		c.left = append(c.left, adopt.Item{MAC: mac, Outcome: adopt.Skipped, Detail: "it is a port of the machine whose BMC is " + e.MAC.String()})
	case e.Expected:
		c.left = append(c.left, adopt.Item{IP: e.IP, MAC: mac, Outcome: adopt.Skipped, Detail: "it has an entry already"})
	case !e.IP.IsValid():
		c.left = append(c.left, adopt.Item{MAC: mac, Outcome: adopt.NotTried, Detail: "it has no lease"})
	default:
		c.chosen = append(c.chosen, adopt.Target{IP: e.IP, MAC: mac})
	}
	return nil
}

func (c *adoptChoice) addAllLeases(cmd *cobra.Command) error {
	comparison, err := get[site.Comparison](cmd, "/comparison", nil)
	for _, d := range comparison.Items {
		switch {
		case d.Difference != site.DiffNotExpected || !d.IP.IsValid() || d.Reason != reason.MissingCredentials && d.Reason != reason.NotExpected:
		case d.Hint != nil:
			c.left = append(c.left, adopt.Item{
				IP: d.IP, MAC: d.MAC, Outcome: adopt.NotTried,
				Detail: fmt.Sprintf("an entry seems to mean it: run `%s`, or else adopt it by its MAC", d.Hint.Commands[0]),
			})
		default:
			c.chosen = append(c.chosen, adopt.Target{IP: d.IP, MAC: d.MAC})
		}
	}
	return err
}

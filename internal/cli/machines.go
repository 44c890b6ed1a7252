package cli

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/operator/site"
)

func newMachinesCommand() *cobra.Command {
	var endpoints bool
	remove := mender{
		list: "machines", verb: "delete", short: "Delete a machine, and a host's DPUs, and free what they hold", would: "delete",
		warning: "Their admin addresses and pool values may go to other machines.",
		example: "  muster machines delete HOST-A001\n  muster machines delete --reason entry_removed --rack rack-07 --endpoints",
		query:   func() url.Values { return url.Values{"endpoints": {strconv.FormatBool(endpoints)}} },
	}.command()
	remove.Flags().BoolVar(&endpoints, "endpoints", false, "also forget their BMCs, and free those addresses")
	cmd := group("machines", "Inspect and mend machines", newMachinesListCommand(),
		showCommand("show", "Show one machine", "/machines/", "  muster machines show HOST-A001", describeMachine), remove)
	cmd.AddCommand(newMachineChangeCommands()...)
	return cmd
}

func newMachinesListCommand() *cobra.Command {
	var (
		kinds  []string
		filter filterFlags
	)
	cmd := &cobra.Command{
		Use: "list", Short: "List machines", Args: cobra.NoArgs,
		Example: "  muster machines list --rack rack-07 --kind switch,power_shelf\n  muster machines list --reason firmware_outdated",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkKinds(kinds); err != nil {
				return usageError{err}
			}
			query := filter.query()
			query.Set("kind", strings.Join(kinds, ","))
			return list(cmd, "/machines", query, "ID,KIND,SERIAL,BMC MAC,BMC IP,RACK,STATE,REASON", func(m site.Machine) []any {
				return []any{m.ID, m.Kind, m.Serial, m.BMCMAC, m.BMCIP, m.Rack, m.State, reasonsOf(m.Standing)}
			})
		},
	}
	cmd.Flags().StringSliceVar(&kinds, "kind", []string{"host", "dpu"}, "any of host, dpu, switch and power_shelf")
	filter.addTo(cmd)
	return cmd
}

func describeMachine(p *printer, m *site.Machine) {
	p.field("ID", m.ID)
	if m.Name != m.ID.String() {
		p.field("Name", m.Name)
	}
	p.field("Kind", m.Kind)
	p.field("Model", strings.TrimSpace(m.Vendor+" "+m.Model))
	p.field("Serial", m.Serial)
	p.field("Rack", m.Rack)
	p.field("BMC MAC", m.BMCMAC)
	p.field("BMC address", m.BMCIP)
	p.field("Host", m.HostID)
	for _, id := range m.DPUIDs {
		p.field("DPU", id)
	}
	for _, port := range m.Interfaces {
		p.field("Interface", port.MAC.String()+" ("+string(port.Role)+")")
	}
	p.field("Admin address", m.AdminIP)
	p.field("Loopback address", m.LoopbackIP)
	p.field("Secondary VTEP", m.SecondaryVTEPIP)
	if m.ASN != 0 {
		p.field("ASN", m.ASN)
	}
	p.field("Created", m.CreatedAt)
	p.field("Ready", m.ReadyAt)
	describeStanding(p, m.Standing)
}

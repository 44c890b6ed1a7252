package fleetcmd

import (
	"cmp"
	"context"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/operator/sku"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func newMachinesCommand() *cobra.Command {
	pause := actionCommand{
		action: client.PauseMachine, would: "pause",
		short:   "Hold a machine and its DPUs before creation and before every change",
		example: "  muster machines pause HOST-A001\n  muster machines pause --rack rack-07",
	}
	resume := actionCommand{
		action: client.ResumeMachine, short: "Let a paused machine go on", would: "resume",
		example: "  muster machines resume HOST-A001\n  muster machines resume --rack rack-07",
	}
	return kit.Group("machines", "Inspect and repair machines", newMachinesListCommand(),
		kit.ShowCommand("show", "Show one machine", "  muster machines show HOST-A001",
			(*client.Client).Machine, describeMachine),
		newMachinesDeleteCommand(), newReprocessCommand(), pause.command(), resume.command())
}

func newMachinesDeleteCommand() *cobra.Command {
	remove := actionCommand{
		action: client.DeleteMachine, would: "delete",
		short:   "Delete a machine, and a host's DPUs, and free what they hold",
		warning: "Their admin addresses and pool values may go to other machines.",
		example: "  muster machines delete HOST-A001\n" +
			"  muster machines delete --reason entry_removed --rack rack-07 --endpoints",
	}
	cmd := remove.command()
	endpoints := cmd.Flags().Bool("endpoints", false, "also forget their BMCs, and free those addresses")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if *endpoints {
			remove.action = client.DeleteMachineAndEndpoints
		}
		return kit.CheckFilter(cmd, remove.filter)
	}
	return cmd
}

func newMachinesListCommand() *cobra.Command {
	var kinds []inventory.Kind
	var filter client.Filter
	list := func(c *client.Client, ctx context.Context) iter.Seq2[client.Machine, error] {
		return c.Machines(ctx, filter, kinds...)
	}
	cmd := kit.ListCommand("List machines",
		"  muster machines list --rack rack-07 --kind switch,power_shelf\n  muster machines list --reason firmware_outdated",
		list, "ID,KIND,SERIAL,BMC MAC,BMC IP,RACK,STATE,REASON", func(m client.Machine) []any {
			return []any{m.ID, m.Kind, m.Serial, m.BMCMAC, m.BMCIP, m.Rack, m.State, kit.ReasonsOf(m.Progress)}
		})
	names := cmd.Flags().StringSlice("kind", []string{"host", "dpu"}, "any of host, dpu, switch and power_shelf")
	addFilterFlags(cmd, &filter)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		kinds, err = kit.ParseKinds(*names)
		return cmp.Or(kit.CheckFilter(cmd, filter), err)
	}
	return cmd
}

func describeMachine(p *kit.Printer, m *client.Machine) {
	p.Field("ID", m.ID)
	if m.Name != m.ID.String() {
		p.Field("Name", m.Name)
	}
	p.Field("Kind", m.Kind)
	p.Field("Model", strings.TrimSpace(m.Vendor+" "+m.Model))
	p.Field("Serial", m.Serial)
	p.Field("Rack", m.Rack)
	p.Field("BMC MAC", m.BMCMAC)
	p.Field("BMC address", m.BMCIP)
	p.Field("Host", m.HostID)
	for _, id := range m.DPUIDs {
		p.Field("DPU", id)
	}
	for _, port := range m.Interfaces {
		p.Field("Interface", port.MAC.String()+" ("+string(port.Role)+")")
	}
	p.Field("Admin address", m.AdminIP)
	p.Field("Loopback address", m.LoopbackIP)
	p.Field("Secondary VTEP", m.SecondaryVTEPIP)
	if m.ASN != 0 {
		p.Field("ASN", m.ASN)
	}
	p.Field("Created", m.CreatedAt)
	p.Field("Ready", m.ReadyAt)
	p.Field("Verdict", m.Verdict)
	describeProgress(p, m.Progress)
	p.Field("Not read whole", strings.Join(column.Strings(m.Unread), ", "))
	if len(m.Components) > 0 {
		p.Line("")
		p.Header("PART,LOCATION,MODEL,SERIAL,CAPACITY,FIRMWARE,HEALTH")
	}
	for _, part := range m.Components {
		p.Row(part.Kind, part.Location, cmp.Or(part.Model, part.PartNumber), part.Serial,
			sku.NominalCapacity(part), part.Firmware, part.Health)
	}
}

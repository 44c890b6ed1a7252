package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/operator/site"
)

func newEndpointsCommand() *cobra.Command {
	return group("endpoints", "Inspect and mend BMCs and other leases",
		newEndpointsListCommand(),
		showCommand("show", "Show one endpoint and its last report", "/endpoints/", "  muster endpoints show 127.64.0.20",
			func(p *printer, e *site.EndpointDetail) {
				describeIdentity(p, &e.Endpoint)
				if describeStanding(p, e.Standing); e.Report != nil {
					p.line("")
					describeReport(p, e.Report)
				}
			}),
		mender{
			list: "endpoints", verb: "refresh", short: "Probe now", would: "probe",
			example: "  muster endpoints refresh 02:00:00:00:01:01\n  muster endpoints refresh --reason unreachable --rack rack-07",
		}.command(),
		mender{
			list: "endpoints", verb: "clear-error", short: "Have every stage try again", would: "have every stage try again on",
			example: "  muster endpoints clear-error HOST-A001\n  muster endpoints clear-error --reason firmware_failed --dry-run",
		}.command(),
		mender{
			list: "endpoints", verb: "flash-ended", would: "declare the flash over on",
			short:   "Declare that a flash which Muster cannot see the end of is over",
			warning: "They may be reset and switched off at once, which can ruin a board that is still being written.",
			example: "  muster endpoints flash-ended HOST-A001\n  muster endpoints flash-ended --reason flash_unconfirmed",
		}.command(),
		mender{
			list: "endpoints", verb: "accept-certificate", short: "Trust the new certificate that a BMC shows", would: "trust the new certificate of",
			warning: "Whatever shows those certificates will be sent logins.",
			example: "  muster endpoints accept-certificate HOST-A001\n  muster endpoints accept-certificate --reason certificate_changed --rack rack-07",
		}.command(),
		mender{
			list: "endpoints", verb: "delete", short: "Forget an endpoint, and free its address", would: "forget",
			warning: "Their reports and addresses will be gone.",
			example: "  muster endpoints delete 02:00:00:00:01:01\n  muster endpoints delete --reason missing_credentials",
		}.command(),
	)
}

func newEndpointsListCommand() *cobra.Command {
	var filter filterFlags
	cmd := &cobra.Command{
		Use: "list", Short: "List endpoints", Args: cobra.NoArgs,
		Example: "  muster endpoints list --reason dpu_not_found\n  muster endpoints list --rack rack-07",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return list(cmd, "/endpoints", filter.query(), "MAC,IP,KIND,SERIAL,RACK,SLOT,STATE,REASON", func(e site.Endpoint) []any {
				return []any{e.MAC, e.IP, e.Kind, cmp.Or(string(e.Serial), e.ExpectedSerial), e.Rack, e.Slot, e.State, reasonsOf(e.Standing)}
			})
		},
	}
	filter.addTo(cmd)
	return cmd
}

// reasonsOf lists the reason and the alerts, since --reason selects by either.
func reasonsOf(s site.Standing) string {
	reasons := []string{string(s.Reason)}
	for _, a := range s.Alerts {
		reasons = append(reasons, string(a.Reason))
	}
	return strings.TrimPrefix(strings.Join(reasons, ","), ",")
}

// showCommand returns a command that prints what the path gives for one key.
func showCommand[T any](name, short, path, example string, describe func(*printer, *T)) *cobra.Command {
	return &cobra.Command{
		Use: name + " KEY", Short: short, Args: oneKey,
		Long: short + "." + keyHelp, Example: example,
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := get[T](cmd, path+escapeKey(args[0]), nil)
			if err != nil {
				return err
			}
			return show(cmd, result, func(p *printer) { describe(p, &result) })
		},
	}
}

func describeIdentity(p *printer, e *site.Endpoint) {
	p.field("MAC", e.MAC)
	p.field("Address", e.IP)
	p.field("Segment", e.Segment)
	p.field("Switch port", e.CircuitID)
	p.field("Vendor class", e.VendorClass)
	p.field("Kind", e.Kind)
	p.field("Name", e.Name)
	p.field("Rack", e.Rack)
	p.field("Slot", e.Slot)
	p.field("Serial", e.Serial)
	p.field("Expected serial", e.ExpectedSerial)
	p.field("Machine", e.MachineID)
	p.field("Last report", e.ExploredAt)
}

func describeStanding(p *printer, s site.Standing) {
	p.field("State", s.State)
	p.field("Phase", s.Phase)
	p.field("Since", s.Since)
	p.field("Reason", s.Reason)
	p.field("Detail", s.Detail)
	for _, a := range s.Alerts {
		p.prose("Alert", string(a.Reason)+": "+a.Detail)
		p.field("To mend it", a.Action)
	}
}

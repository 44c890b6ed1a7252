package cli

import (
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/site"
)

func newEndpointsCommand() *cobra.Command {
	return group("endpoints", "Inspect and mend BMCs and other leases",
		newEndpointsListCommand(),
		showCommand("show", "Show one endpoint and its last report", "/endpoints/", func(p *printer, e *site.EndpointDetail) {
			if describeEndpoint(p, &e.Endpoint); e.Report != nil {
				p.line("")
				describeReport(p, e.Report)
			}
		}),
		mendCommand("refresh", "Probe now", http.MethodPost, "/endpoints/%s/refresh", nil),
		mendCommand("clear-error", "Have every stage try again", http.MethodPost, "/endpoints/%s/clear-error", nil),
		mendCommand("accept-certificate", "Trust the new certificate that a BMC shows", http.MethodPost, "/endpoints/%s/accept-certificate", nil),
		mendCommand("delete", "Forget an endpoint, and free its address", http.MethodDelete, "/endpoints/%s", nil),
	)
}

func newEndpointsListCommand() *cobra.Command {
	var why string
	cmd := &cobra.Command{
		Use: "list", Short: "List endpoints", Args: cobra.NoArgs,
		Example: "  muster endpoints list --reason dpu_not_found",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return list(cmd, "/endpoints", url.Values{"reason": {why}}, "MAC,IP,KIND,SERIAL,STATE,REASON", func(e site.Endpoint) []any {
				return []any{e.MAC, e.IP, e.Kind, e.Serial, e.State, e.Reason}
			})
		},
	}
	cmd.Flags().StringVar(&why, "reason", "", "only those with this reason or alert")
	return cmd
}

// showCommand returns a command that prints what the path gives for one key.
func showCommand[T any](name, short, path string, describe func(*printer, *T)) *cobra.Command {
	return &cobra.Command{
		Use: name + " KEY", Short: short, Args: cobra.MatchAll(cobra.ExactArgs(1), noEmptyKey),
		Long: short + ".\n\nKEY is a MAC, address, serial, name or machine id.",
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := get[T](cmd, path+escapeKey(args[0]), nil)
			if err != nil {
				return err
			}
			return show(cmd, result, func(p *printer) { describe(p, &result) })
		},
	}
}

func describeEndpoint(p *printer, e *site.Endpoint) {
	p.field("MAC", e.MAC)
	p.field("Address", e.IP)
	p.field("Segment", e.Segment)
	p.field("Switch port", e.CircuitID)
	p.field("Kind", e.Kind)
	p.field("Name", e.Name)
	p.field("Rack", e.Rack)
	p.field("Serial", e.Serial)
	p.field("Expected serial", e.ExpectedSerial)
	p.field("Machine", e.MachineID)
	p.field("Last report", e.ExploredAt)
	describeStanding(p, e.Standing)
}

func describeStanding(p *printer, s site.Standing) {
	p.field("State", s.State)
	p.field("Phase", s.Phase)
	p.field("Since", s.Since)
	p.field("Reason", s.Reason)
	p.field("Detail", s.Detail)
	for _, a := range s.Alerts {
		p.prose("Alert", string(a.Reason)+": "+a.Detail+". "+a.Action)
	}
}

func newExplainCommand() *cobra.Command {
	return showCommand("explain", "Say where a BMC stands, why, and what to do", "/explain/", func(p *printer, x *site.Explanation) {
		describeEndpoint(p, &x.Endpoint)
		p.field("Next try", x.NextTry)
		if x.Reason != "" || len(x.Alerts) == 0 { // an alert's line has its own
			p.prose("Next step", x.Action)
		}
		for _, other := range x.Others {
			p.field("Also matches", other)
		}
		p.line("")
		p.header("TIME,PHASE,WHAT,DETAIL")
		for _, m := range x.Timeline {
			p.row(m.At.Local().Format("2006-01-02 15:04:05.000"), m.Phase, m.What, m.Detail)
		}
	})
}

// Package fleetcmd holds the commands that inspect and repair single BMCs and selections of them:
// endpoints, machines and credentials. Every repair is an actionCommand.
package fleetcmd

import (
	"cmp"
	"context"
	"iter"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/pkg/client"
)

func Commands() []*cobra.Command {
	return []*cobra.Command{newEndpointsCommand(), newMachinesCommand(), newCredentialsCommand()}
}

func newEndpointsCommand() *cobra.Command {
	cmd := kit.Group("endpoints", "Inspect and repair BMCs and other leases", newEndpointsListCommand(),
		kit.ShowCommand("show", "Show one endpoint and its last report", "  muster endpoints show 127.64.0.20",
			(*client.Client).Endpoint, describeEndpoint))
	for _, action := range []*actionCommand{
		{
			action: client.Refresh, short: "Probe now", would: "probe",
			example: "  muster endpoints refresh 02:00:00:00:01:01\n" +
				"  muster endpoints refresh --reason unreachable --rack rack-07",
		},
		{
			action: client.ClearError, short: "Have every stage try again", would: "have every stage try again on",
			example: "  muster endpoints clear-error HOST-A001\n" +
				"  muster endpoints clear-error --reason firmware_failed --dry-run",
		},
		{
			action: client.FlashEnded, would: "declare the flash over on",
			short:   "Declare that a flash which Muster cannot see the end of is over",
			warning: "They may be reset and switched off at once, which can ruin a board that is still being written.",
			example: "  muster endpoints flash-ended HOST-A001\n  muster endpoints flash-ended --reason flash_unconfirmed",
		},
		{
			action: client.AcceptCertificate, short: "Trust the new certificate that a BMC shows",
			would:   "trust the new certificate of",
			warning: "Whatever shows those certificates will be sent logins.",
			example: "  muster endpoints accept-certificate HOST-A001\n" +
				"  muster endpoints accept-certificate --reason certificate_changed --rack rack-07",
		},
		{
			action: client.DeleteEndpoint, short: "Forget an endpoint, and free its address", would: "forget",
			warning: "Their reports and addresses will be gone.",
			example: "  muster endpoints delete 02:00:00:00:01:01\n  muster endpoints delete --reason missing_credentials",
		},
	} {
		cmd.AddCommand(action.command())
	}
	return cmd
}

func newEndpointsListCommand() *cobra.Command {
	var filter client.Filter
	list := func(c *client.Client, ctx context.Context) iter.Seq2[client.Endpoint, error] {
		return c.Endpoints(ctx, filter)
	}
	cmd := kit.ListCommand("List endpoints",
		"  muster endpoints list --reason dpu_not_found\n  muster endpoints list --rack rack-07",
		list, "MAC,IP,KIND,SERIAL,RACK,SLOT,STATE,REASON", func(e client.Endpoint) []any {
			serial := cmp.Or(string(e.Serial), e.ExpectedSerial)
			return []any{e.MAC, e.IP, e.Kind, serial, e.Rack, e.Slot, e.State, kit.ReasonsOf(e.Progress)}
		})
	addFilterFlags(cmd, &filter)
	return cmd
}

func describeEndpoint(p *kit.Printer, e *client.EndpointDetail) {
	kit.DescribeIdentity(p, &e.Endpoint)
	describeProgress(p, e.Progress)
	if e.Report != nil {
		p.Line("")
		kit.DescribeReport(p, e.Report)
	}
}

func describeProgress(p *kit.Printer, s client.Progress) {
	p.Field("State", s.State)
	p.Field("Phase", s.Phase)
	p.Field("Since", s.Since)
	p.Field("Reason", s.Reason)
	p.Field("Detail", s.Detail)
	for _, a := range s.Alerts {
		p.Prose("Alert", string(a.Reason)+": "+a.Detail)
		p.Field("To fix it", a.Action)
	}
}

func newCredentialsCommand() *cobra.Command {
	return kit.Group("credentials", "Reveal BMC logins",
		kit.ShowCommand("reveal", "Print a BMC's login; the service logs the request",
			"  muster credentials reveal HOST-A001", (*client.Client).RevealLogin, describeLogin))
}

func describeLogin(p *kit.Printer, login *client.RevealedLogin) {
	p.Field("MAC", login.MAC)
	p.Field("Username", login.Username)
	p.Field("Password", legible(login.Password))
	p.Field("Source", login.Source)
	p.Field("Working", login.Working)
	p.Field("Pending password", legible(login.PendingPassword))
}

// legible quotes a password that the terminal would not show exactly.
func legible(password string) string {
	if kit.Cell(password) != password || strings.TrimSpace(password) != password || strings.HasPrefix(password, `"`) {
		return strconv.Quote(password)
	}
	return password
}

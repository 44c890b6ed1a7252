// Package exportcmd holds muster export. It fetches the inventory from the service, and has
// internal/operator/export write it in the chosen format. Begin with exportRun.run.
package exportcmd

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/operator/export"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// exportRun is one export: its format, and the flags that all formats share.
type exportRun struct {
	format export.Format
	// kinds is --kind as typed, from which check fills in the filter.
	kinds           []string
	filter          client.ExportFilter
	strict, secrets bool
	file            string
	// patience is how long to wait for the next pending verdict.
	patience time.Duration
	// prepare, if set, runs before the machines are read.
	prepare func(*cobra.Command, *client.Client) error
}

func Command() *cobra.Command {
	plain := func(format export.Format, kinds []string, use, short, example string) *cobra.Command {
		run := &exportRun{format: format, kinds: kinds}
		return run.withSecrets(run.withKinds(run.command(use, short, example)))
	}
	cmd := kit.Group("export", "Hand the inventory to another tool",
		newMetal3Command(), newTinkerbellCommand(), newNetBoxCommand(),
		plain(export.Ansible{}, []string{"host"}, "ansible", "Write an Ansible inventory",
			"  muster export ansible --file inventory.yaml\n"+
				"  muster export ansible --kind host,dpu --secrets --file inventory.yaml"),
		plain(export.CSV{}, kit.KindNames(), "csv", "Write a row for each machine",
			"  muster export csv --include-not-ready --file site.csv"),
		plain(export.XLSX{}, kit.KindNames(), "xlsx", "Write a workbook in which every cell is text",
			"  muster export xlsx --secrets --file site.xlsx"),
		plain(export.JSON{}, kit.KindNames(), "json", "Write all that the other formats are made from",
			"  muster export json --rack A01 | jq -r '.items[].bmc_ip'"),
		newTableCommand("parts", "Write a row for each part of each machine", export.Parts),
		newTableCommand("firmware", "Write a row for each piece of firmware of each machine", export.Firmware),
	)
	cmd.Example = "  muster export metal3 --secrets | kubectl apply -f -\n  muster export csv --file site.csv"
	cmd.RunE = func(*cobra.Command, []string) error {
		return kit.Usagef("name a format: metal3, tinkerbell, ansible, netbox, csv, xlsx, json, parts or firmware")
	}
	return cmd
}

func newMetal3Command() *cobra.Command {
	var format export.Metal3
	run := &exportRun{format: &format, kinds: []string{"host"}}
	cmd := run.withSecrets(run.command("metal3", "Write a BareMetalHost for each host",
		"  muster export metal3 --secrets --rack A01 | kubectl apply -f -\n"+
			"  muster export metal3 --secrets --inspect --clean --file hosts.yaml"))
	cmd.Long += "\n\nUnless you ask for --inspect or --clean, applying the result powers off, restarts and erases\n" +
		"nothing. Every host is probed first, and any whose power state is still in doubt is paused."
	addClusterFlags(cmd, &format.Cluster)
	fs := cmd.Flags()
	fs.BoolVar(&format.Inspect, "inspect", false, "let Metal3 inspect each host, which RESTARTS it")
	fs.BoolVar(&format.Clean, "clean", false, "let Metal3 clean each host, which ERASES its partition tables")
	fs.BoolVar(&format.VirtualMedia, "virtual-media", false, "boot from virtual media instead of the network")
	fs.StringVar(&format.Architecture, "architecture", "", "the hosts' `CPU`: x86_64 or aarch64")
	recheck := powerRecheck{filter: &run.filter, format: &format}
	fs.StringVar(&recheck.which, "recheck-power", "all",
		"`WHICH` hosts to probe first: all, not-on or none; the others are paused")
	fs.DurationVar(&recheck.timeout, "timeout", 2*time.Minute, "how long to wait for the next of those probes")
	run.prepare = recheck.probe
	return cmd
}

func newTinkerbellCommand() *cobra.Command {
	var format export.Tinkerbell
	run := &exportRun{format: &format, kinds: []string{"host"}}
	cmd := run.withSecrets(run.command("tinkerbell", "Write a Hardware and a BMC Machine for each host",
		"  muster export tinkerbell --secrets --netboot | kubectl apply -f -"))
	addClusterFlags(cmd, &format.Cluster)
	cmd.Flags().BoolVar(&format.Netboot, "netboot", false, "allow network boot and workflows")
	return cmd
}

func addClusterFlags(cmd *cobra.Command, c *export.Cluster) {
	cmd.Flags().StringVarP(&c.Namespace, "namespace", "n", cmd.Name(), "the Kubernetes namespace's `NAME`")
	cmd.Flags().BoolVar(&c.VerifyTLS, "verify-tls", false, "have the provisioner verify the BMCs' certificates")
}

func newNetBoxCommand() *cobra.Command {
	format := export.NetBox{
		Roles: map[string]string{}, Manufacturers: map[string]string{}, DeviceTypes: map[string]string{},
	}
	run := &exportRun{format: &format, kinds: []string{"host", "switch", "power_shelf"}}
	cmd := run.withKinds(run.command("netbox", "Write a file for NetBox's import of devices",
		"  muster export netbox --site 'Hall 2' --role 'GPU server' --manufacturer 'Dell Inc.=Dell' --file devices.csv"))
	fs := cmd.Flags()
	fs.StringVar(&format.Site, "site", "", "the site's `NAME` in NetBox (required)")
	fs.StringVar(&format.Tenant, "tenant", "", "the tenant's `NAME` in NetBox")
	fs.StringVar(&format.Status, "status", "inventory", "the devices' `STATUS`")
	fs.StringVar((*string)(&format.Placement), "placement", "rack",
		"`WHAT` to say of a device's place: none, rack, or position, which takes slots for rack units")
	mapping := func(into map[string]string) func(string) error {
		return func(pair string) error {
			from, to, _ := strings.Cut(pair, "=")
			if to == "" {
				return errors.New("want an equals sign, and NetBox's name after it")
			}
			into[from] = to
			return nil
		}
	}
	fs.Func("role", "`[KIND=]NAME` of a role in NetBox, by default the hosts'; may be repeated", func(pair string) error {
		if !strings.Contains(pair, "=") {
			pair = "host=" + pair
		}
		return mapping(format.Roles)(pair)
	})
	fs.Func("manufacturer", "`VENDOR=NAME`: NetBox's name for a vendor; may be repeated", mapping(format.Manufacturers))
	fs.Func("device-type", "`MODEL=NAME`: NetBox's name for a model; may be repeated", mapping(format.DeviceTypes))
	return cmd
}

func (r *exportRun) command(use, short, example string) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Example: example, Args: cobra.NoArgs,
		Long: short + ".\n\nIt waits for pending inspections, and holds only machines that are ready and accepted.\n" +
			"Whatever is left out is named on stderr.",
		PreRunE: func(*cobra.Command, []string) error { return r.check() },
		RunE:    kit.WithClient(r.run),
	}
	fs := cmd.Flags()
	fs.StringSliceVar(&r.filter.Racks, "rack", nil, "only those in one of these `RACKS`")
	fs.BoolVar(&r.filter.NotReady, "include-not-ready", false,
		"also machines that are only created, blocked or unreachable, unless they are rejected")
	fs.BoolVar(&r.filter.NotAccepted, "include-not-accepted", false,
		"also machines that are rejected, unverified or pending")
	fs.DurationVar(&r.patience, "wait", time.Minute, "how long to wait for the next pending verdict; 0 for not at all")
	fs.BoolVar(&r.strict, "strict", false, "fail, and write nothing, if anything would be left out")
	fs.StringVarP(&r.file, "file", "f", "", "write to `FILE` instead of stdout")
	return cmd
}

func (r *exportRun) withKinds(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringSliceVar(&r.kinds, "kind", r.kinds, "the `KINDS` to export, of "+strings.Join(kit.KindNames(), ", "))
	return cmd
}

func (r *exportRun) withSecrets(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&r.secrets, "secrets", false, "include the BMCs' logins; it needs the admin token, and is logged")
	return cmd
}

func (r *exportRun) check() (err error) {
	r.filter.Kinds, err = kit.ParseKinds(r.kinds)
	switch _, binary := r.format.(export.XLSX); {
	case err != nil:
		return err
	case len(r.kinds) == 0 || slices.Contains(r.filter.Racks, ""):
		return errors.New("--kind or --rack is empty")
	case r.patience < 0:
		return errors.New("--wait is negative")
	case binary && r.file == "":
		return errors.New("--file is required, since a workbook is not text; --file - writes it to stdout")
	}
	return r.format.Check()
}

func (r *exportRun) run(cmd *cobra.Command, c *client.Client, _ []string) error {
	// The file is opened first, so that no login is revealed for a file that cannot be written.
	out, err := kit.CreateOutput(r.file, cmd.OutOrStdout(), r.secrets)
	if err != nil {
		return err
	}
	defer out.Discard()
	h, err := r.fetch(cmd, c)
	if err != nil {
		return err
	}
	opts := export.Options{Secrets: r.secrets, Verdicts: r.filter.NotAccepted, JSON: kit.WantsJSON(cmd)}
	if r.strict {
		trial, err := export.Write(io.Discard, r.format, h, opts)
		if n := len(h.LeftOut) + len(trial.LeftOut); n > 0 {
			describeExport(cmd, h, export.Result{LeftOut: trial.LeftOut})
			return errors.Join(err, fmt.Errorf("nothing was written, since --strict is set; left out: %d", n))
		}
	}
	result, err := export.Write(out, r.format, h, opts)
	if err == nil {
		err = out.Commit()
	}
	if err != nil {
		return err
	}
	if !r.filter.NotAccepted {
		result.Notes = append(result.Notes, unaccepted(h, result)...)
	}
	describeExport(cmd, h, result)
	if n := len(h.LeftOut) + len(result.LeftOut); n > 0 || result.Written == 0 || r.file != "" {
		kit.Warn(cmd, "Machines exported: %d. Left out: %d.", result.Written, n)
	}
	return nil
}

// unaccepted names the machines that --include-not-ready has let through with no acceptance.
func unaccepted(h *client.Handoff, result export.Result) (notes []export.Remark) {
	leftOut := map[inventory.MAC]bool{}
	for _, r := range result.LeftOut {
		leftOut[r.BMCMAC] = true
	}
	for _, a := range h.Items {
		if a.Verdict != inventory.VerdictAccepted && !leftOut[a.BMCMAC] {
			const format = "is exported, but is not accepted: its verdict is %s, and `muster explain %s` says why"
			text := fmt.Sprintf(format, a.Verdict, a.BMCMAC)
			notes = append(notes, export.Remark{Name: a.Name, BMCMAC: a.BMCMAC, Text: text})
		}
	}
	return notes
}

func describeOmission(o client.Omission) string {
	if o.BMCMAC.IsZero() {
		return o.Name + ": " + o.Why
	}
	step := "--include-not-ready exports it"
	switch o.State {
	case client.AssetExpected:
		step = fmt.Sprintf("`muster explain %s` says why", o.BMCMAC)
	case client.AssetRemoved, client.AssetDetached:
		step = fmt.Sprintf("if it is gone for good, run `muster machines delete %s --endpoints`", o.BMCMAC)
	default:
	}
	if o.Verdict != "" {
		step = "--include-not-accepted exports it"
	}
	return strings.TrimSpace(fmt.Sprintf("%s (%s): %s: %s", o.Name, o.BMCMAC, strings.TrimSuffix(o.Why, "."), step))
}

func describeExport(cmd *cobra.Command, h *client.Handoff, result export.Result) {
	_ = kit.PrintTo(cmd.ErrOrStderr(), func(p *kit.Printer) {
		for _, o := range h.LeftOut {
			p.Line("left out %s", describeOmission(o))
		}
		for _, r := range result.LeftOut {
			p.Line("left out %s (%s): %s", r.Name, r.BMCMAC, r.Text)
		}
		for _, r := range result.Notes {
			p.Line("%s (%s) %s", r.Name, r.BMCMAC, r.Text)
		}
		for _, advice := range result.Advice {
			p.Line("%s", advice)
		}
	})
}

package bmccmd

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/operator/qualify"
	"github.com/muster/muster/pkg/inventory"
)

// qualifyCommand holds the flags as they were given, and the options that are made of them.
type qualifyCommand struct {
	bmc  connection
	opts qualify.Options

	configFile, transcriptFile string
	bootMAC, image, parts      string
	ntp, bios                  []string
}

func newQualifyCommand() *cobra.Command {
	var q qualifyCommand
	cmd := &cobra.Command{
		Use:   "qualify URL --username NAME",
		Short: "Show how one BMC would take each change, and try the harmless ones",
		Long: "Show the driver that Muster chooses for one BMC and, for each kind of change, the requests that\n" +
			"it would send, or why it can send none. It needs no database, and without --write it changes\n" +
			"nothing. The password is read from MUSTER_BMC_PASSWORD.\n\n" +
			"With --write it also tries the clock, NTP, BIOS settings and the boot order where that is safe,\n" +
			"reads each back, and undoes it. With --write and --image it then flashes that image, which is\n" +
			"not undone. It never changes a password, a mode or the power, and resets nothing.",
		Example: "  MUSTER_BMC_PASSWORD=… muster qualify https://127.64.0.5:8443 --username root\n" +
			"  muster qualify https://127.64.0.5:8443 -u root --config muster.toml --write --transcript r750.jsonl\n" +
			"  muster qualify https://127.64.0.5:8443 -u root --config muster.toml --write --component bmc --image bmc.bin",
		Args: cobra.ExactArgs(1),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			return errors.Join(refuseEmptyFlags(cmd), q.bmc.complete(args[0]), q.parseSettings(), q.parseImage())
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return q.run(cmd) },
	}
	q.bmc.bindFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&q.configFile, "config", "", "take the model's components, BIOS table and NTP servers from `FILE`")
	flags.StringSliceVar(&q.ntp, "ntp", nil, "the `ADDRESS` of an NTP server; repeat it for more")
	flags.StringArrayVar(&q.bios, "bios", nil, "a BIOS attribute, as `NAME=VALUE`; repeat it for more")
	flags.StringVar(&q.bootMAC, "boot-mac", "", "the `MAC` of the port to boot from")
	flags.BoolVar(&q.opts.Write, "write", false, "try the harmless changes and undo them, and flash --image")
	flags.StringVar(&q.image, "image", "", "a firmware image, as a `FILE` or an http or https URL")
	flags.StringVar(&q.opts.Image.Component, "component", "", "the `NAME` of the image's component, such as bmc or uefi")
	flags.StringVar(&q.parts, "parts", "", "a `REGEXP` for the component's ids or names in the firmware inventory")
	flags.StringVar(&q.opts.Image.Checksum, "checksum", "", "the image's SHA-256, SHA-512, SHA-1 or MD5, in `HEX`")
	flags.StringVar(&q.transcriptFile, "transcript", "",
		"record the exchange, without secrets or serials, in a new `FILE`")
	return cmd
}

// refuseEmptyFlags catches an unset shell variable, which would otherwise pass for a flag that was left out.
func refuseEmptyFlags(cmd *cobra.Command) error {
	for _, name := range []string{"config", "boot-mac", "image", "component", "parts", "checksum", "transcript"} {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}

func (q *qualifyCommand) parseSettings() (err error) {
	for _, server := range q.ntp {
		addr, err := netip.ParseAddr(server)
		if err != nil {
			return fmt.Errorf("--ntp is %q: want an IP address", server)
		}
		q.opts.NTP = append(q.opts.NTP, addr)
	}
	q.opts.BIOS = map[string]string{}
	for _, attribute := range q.bios {
		name, value, found := strings.Cut(attribute, "=")
		if !found || name == "" {
			return errors.New("--bios wants NAME=VALUE")
		}
		q.opts.BIOS[name] = value
	}
	if q.bootMAC == "" {
		return nil
	}
	q.opts.BootMAC, err = inventory.ParseMAC(q.bootMAC)
	if err != nil || q.opts.BootMAC.IsZero() {
		return fmt.Errorf("--boot-mac is %q: want a MAC such as 00:00:5e:00:53:01", q.bootMAC)
	}
	return nil
}

func (q *qualifyCommand) parseImage() (err error) {
	image := &q.opts.Image
	sum, sumErr := hex.DecodeString(image.Checksum)
	switch {
	case image.Component == "" && (q.image != "" || q.parts != ""):
		return errors.New("--image and --parts need --component")
	case image.Component != "" && !slices.Contains(config.ComponentNames(), image.Component):
		return fmt.Errorf("--component is %q: want one of %s", image.Component, strings.Join(config.ComponentNames(), ", "))
	case image.Checksum != "" && q.image == "":
		return errors.New("--checksum needs --image")
	case sumErr != nil || !slices.Contains([]int{0, 16, 20, 32, 64}, len(sum)):
		return errors.New("--checksum is no SHA-256, SHA-512, SHA-1 or MD5: want hex digits, as sha256sum prints them")
	case q.opts.Write && q.image != "" && q.configFile == "" && (image.Checksum == "" || q.parts == ""):
		return errors.New("a flash needs --checksum and --parts, or a --config that has them")
	}
	if q.parts != "" {
		image.Parts, err = regexp.Compile(q.parts)
		if err != nil {
			return fmt.Errorf("--parts: %w", err)
		}
	}
	if !strings.Contains(q.image, "://") {
		image.Filename = q.image
		return nil
	}
	// The URL is not quoted, since it may hold a login.
	if u, err := url.Parse(q.image); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("--image is neither a file nor an http or https URL, so its checksum cannot be verified")
	}
	image.URL = q.image
	return nil
}

func (q *qualifyCommand) run(cmd *cobra.Command) (err error) {
	opts := q.opts
	opts.BMC, opts.Login, opts.LogIn = q.bmc.config, q.bmc.login, q.bmc.logIn
	opts.Progress = func(doing string) { kit.Warn(cmd, "%s", doing) }
	opts.Config = config.Default()
	if q.configFile != "" {
		opts.Config, err = config.LoadWithoutDHCP(q.configFile)
		if err != nil {
			return err
		}
	}
	var record *transcript
	if q.transcriptFile != "" {
		record, err = newTranscript(q.transcriptFile, cmd.Root().Version, opts)
		if err != nil {
			return err
		}
		opts.BMC.DryRun, opts.BMC.OnExchange = record.rehearsed, record.exchanged
	}

	result, err := qualify.Run(cmd.Context(), opts)
	if record != nil {
		err = errors.Join(err, record.finish(result, err))
	}
	if result == nil {
		return err
	}
	showErr := kit.Show(cmd, result, func(p *kit.Printer) { describeQualification(p, result, opts.Write) })
	for _, problem := range result.Problems {
		err = errors.Join(err, errors.New(kit.Cell(problem)))
	}
	return errors.Join(err, showErr)
}

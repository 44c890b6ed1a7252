package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

func newProbeCommand() *cobra.Command {
	var (
		cfg     redfish.Config
		login   inventory.Login
		record  probeRecorder
		session bool
	)
	cmd := &cobra.Command{
		Use:   "probe URL --username NAME",
		Short: "Read one BMC and print its report",
		Long: "Read one BMC and print its report. It changes nothing, needs no database, and sends\n" +
			"one login. The password is read from MUSTER_BMC_PASSWORD. If the BMC rejects the login and\n" +
			"may take only sessions, it is sent once more, as a session.\n\n" +
			"With --record it also saves the BMC's tree for \"muster sim --replay\", even if it can make no\n" +
			"report. It may then send a second login, if the first gets no verdict.",
		Example: "  MUSTER_BMC_PASSWORD=… muster probe https://127.64.0.5:8443 --username root\n" +
			"  MUSTER_BMC_PASSWORD=… muster probe https://127.64.0.5:8443 --username root --record captures",
		Args: cobra.ExactArgs(1),
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := record.check(cmd); err != nil {
				return err
			}
			password, set := os.LookupEnv("MUSTER_BMC_PASSWORD")
			if login.Password = inventory.Password(password); login.Username == "" || !set {
				return errors.New("give the BMC's login: its name in --username, and its password in MUSTER_BMC_PASSWORD")
			}
			cfg.Address, err = bmcAddress(args[0])
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			client := redfish.NewClient(cfg)
			defer client.Close()
			if session {
				client.UseSessions()
			}
			if _, err := client.Root(cmd.Context()); err != nil {
				return explainProbe(err)
			}
			if record.dir != "" {
				return record.run(cmd, client, cfg.Address, login)
			}
			if err := logInOnce(cmd.Context(), client, login); err != nil {
				return explainProbe(err)
			}
			report, err := client.Explore(cmd.Context())
			if err != nil {
				return explainProbe(err)
			}
			return show(cmd, report, func(p *printer) { describeReport(p, report) })
		},
	}
	cmd.Flags().StringVarP(&login.Username, "username", "u", "", "the account's `NAME`")
	cmd.Flags().StringVar(&cfg.Proxy, "bmc-proxy", "", "connect to this `HOST:PORT` instead")
	cmd.Flags().BoolVar(&cfg.LegacyTLS, "allow-legacy-tls", false, "also accept RSA key exchange and TLS before 1.2")
	cmd.Flags().DurationVar(&cfg.RequestTimeout, "timeout", time.Minute, "how long to wait for each reply")
	cmd.Flags().BoolVar(&session, "session", false, sessionUsage)
	record.bind(cmd)
	return cmd
}

const sessionUsage = "log in by a session, for a BMC that offers Basic authentication and does not take it"

// logInOnce turns to a session if the BMC may have rejected Basic authentication rather than the password.
func logInOnce(ctx context.Context, client *redfish.Client, login inventory.Login) error {
	basicErr := client.Login(ctx, login)
	if !client.MayNeedSession() {
		return basicErr
	}
	client.UseSessions()
	err := client.Login(ctx, login)
	switch {
	case client.LacksSessions():
		return basicErr
	case client.LoginState() == redfish.LoginRejected:
		return fmt.Errorf("%w, as it did by Basic authentication; one more failure may lock the account", err)
	}
	return err
}

func bmcAddress(arg string) (string, error) {
	if !strings.Contains(arg, "://") {
		arg = "https://" + arg
	}
	switch u, err := url.Parse(arg); {
	case err != nil || u.Hostname() == "":
		return "", errors.New("the URL names no host: want https://HOST or https://HOST:PORT")
	case u.Scheme != "https":
		return "", fmt.Errorf("%s would send the login in the clear: want https", u.Scheme)
	case u.User != nil:
		return "", errors.New("the URL holds a login: use --username and MUSTER_BMC_PASSWORD")
	default:
		return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443")), nil
	}
}

func explainProbe(err error) error {
	if bmc.ClassOf(err) == redfish.ClassLegacyTLS {
		return fmt.Errorf("%w (for this command: --allow-legacy-tls)", err)
	}
	return err
}

func describeReport(p *printer, r *inventory.Report) {
	p.field("Kind", r.Kind)
	p.field("Vendor", r.Vendor)
	p.field("Model", r.Model)
	p.field("System", r.SystemID)
	p.field("Serial", r.Serial)
	p.field("SKU", r.SKU)
	p.field("Chassis serial", r.ChassisSerial)
	p.field("Power", r.Power)
	p.field("BMC MAC", r.BMCMAC)
	p.field("BMC firmware", r.BMCFirmware)
	for _, mac := range r.HostMACs {
		p.field("Host MAC", mac)
	}
	for _, dpu := range r.DPUs {
		p.field("DPU", dpu.Serial+" ("+dpu.PartNumber+")")
	}
	if r.DPU != nil {
		p.field("Mode", r.DPU.Mode)
		p.field("Host port", r.DPU.PFMAC)
		p.field("OOB port", r.DPU.OOBMAC)
	}
	for _, warning := range r.Warnings {
		p.field("Warning", warning)
	}
}

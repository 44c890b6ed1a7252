// Package bmccmd holds the commands that talk to BMCs directly, with no service: probe and discover.
package bmccmd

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

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

func Commands() []*cobra.Command { return []*cobra.Command{newProbeCommand(), newDiscoverCommand()} }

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
			password, set := os.LookupEnv("MUSTER_BMC_PASSWORD")
			login.Password = inventory.Password(password)
			switch changed := cmd.Flags().Changed; {
			case record.dir == "" && (changed("record") || changed("record-pause") || changed("record-limit")):
				return errors.New("give --record a folder")
			case record.Limit < 1 || record.Pause < 0:
				return errors.New("--record-limit must be 1 or more, and --record-pause 0 or more")
			case login.Username == "" || !set:
				return errors.New("give the BMC's login: its name in --username, and its password in MUSTER_BMC_PASSWORD")
			}
			cfg.Address, err = bmcAddress(args[0])
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn := redfish.NewClient(cfg)
			defer conn.Close()
			if session {
				conn.UseSessions()
			}
			if _, err := conn.Root(cmd.Context()); err != nil {
				return explainProbe(err)
			}
			if record.dir != "" {
				return record.run(cmd, conn, cfg.Address, login)
			}
			if err := logInOnce(cmd.Context(), conn, login); err != nil {
				return explainProbe(err)
			}
			report, err := conn.Explore(cmd.Context())
			if err != nil {
				return explainProbe(err)
			}
			return kit.Show(cmd, report, func(p *kit.Printer) { kit.DescribeReport(p, report) })
		},
	}
	cmd.Flags().StringVarP(&login.Username, "username", "u", "", "the account's `NAME`")
	cmd.Flags().StringVar(&cfg.Proxy, "bmc-proxy", "", "connect to this `HOST:PORT` instead")
	cmd.Flags().BoolVar(&cfg.LegacyTLS, "allow-legacy-tls", false, "also accept RSA key exchange and TLS before 1.2")
	cmd.Flags().DurationVar(&cfg.RequestTimeout, "timeout", time.Minute, "how long to wait for each reply")
	cmd.Flags().BoolVar(&session, "session", false, kit.SessionUsage)
	cmd.Flags().StringVar(&record.dir, "record", "", "also save the BMC's tree, without its secrets, in `DIR`")
	cmd.Flags().DurationVar(&record.Pause, "record-pause", 50*time.Millisecond,
		"how long the BMC rests between a recording's requests")
	cmd.Flags().IntVar(&record.Limit, "record-limit", 10000, "the most requests for a recording")
	return cmd
}

// logInOnce turns to a session if the BMC may have rejected Basic authentication rather than the password.
func logInOnce(ctx context.Context, conn *redfish.Client, login inventory.Login) error {
	basicErr := conn.Login(ctx, login)
	if !conn.MayNeedSession() {
		return basicErr
	}
	conn.UseSessions()
	err := conn.Login(ctx, login)
	switch {
	case conn.LacksSessions():
		return basicErr
	case conn.LoginState() == redfish.LoginRejected:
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
	if redfish.ClassOf(err) == redfish.ClassLegacyTLS {
		return fmt.Errorf("%w (for this command: --allow-legacy-tls)", err)
	}
	return err
}

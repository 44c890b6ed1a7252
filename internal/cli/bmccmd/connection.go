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

// connection is how probe and qualify reach their one BMC.
type connection struct {
	config  redfish.Config
	login   inventory.Login
	session bool
}

func (c *connection) bindFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&c.login.Username, "username", "u", "", "the account's `NAME`")
	flags.StringVar(&c.config.Proxy, "bmc-proxy", "", "connect to this `HOST:PORT` instead")
	flags.BoolVar(&c.config.LegacyTLS, "allow-legacy-tls", false, "also accept RSA key exchange and TLS before 1.2")
	flags.DurationVar(&c.config.RequestTimeout, "timeout", time.Minute, "how long to wait for each reply")
	flags.BoolVar(&c.session, "session", false, kit.SessionUsage)
}

// complete adds the BMC's URL, and the password from the environment.
func (c *connection) complete(url string) (err error) {
	password, set := os.LookupEnv("MUSTER_BMC_PASSWORD")
	if c.login.Username == "" || !set {
		return errors.New("give the BMC's login: its name in --username, and its password in MUSTER_BMC_PASSWORD")
	}
	c.login.Password = inventory.Password(password)
	c.config.Address, err = bmcAddress(url)
	return err
}

// logIn remembers a BMC that rejected Basic authentication, so that a second client adds no failed login.
func (c *connection) logIn(ctx context.Context, conn *redfish.Client) error {
	if c.session {
		conn.UseSessions()
	}
	err := conn.Login(ctx, c.login)
	c.session = c.session || conn.MayNeedSession()
	return explainProbe(turnToSession(ctx, conn, c.login, err))
}

// turnToSession logs in again if the BMC may have rejected Basic authentication rather than the password.
func turnToSession(ctx context.Context, conn *redfish.Client, login inventory.Login, basicErr error) error {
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

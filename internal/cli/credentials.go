package cli

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/operator/site"
)

func newCredentialsCommand() *cobra.Command {
	const short = "Print a BMC's login; the service logs the request"
	return group("credentials", "Reveal BMC logins", &cobra.Command{
		Use: "reveal KEY", Short: short, Args: oneKey,
		Long:    short + "." + keyHelp,
		Example: "  muster credentials reveal HOST-A001",
		RunE: func(cmd *cobra.Command, args []string) error {
			login, err := send[site.RevealedLogin](cmd, call{method: http.MethodPost, path: "/endpoints/" + escapeKey(args[0]) + "/reveal-login"})
			if err != nil {
				return err
			}
			return show(cmd, login, func(p *printer) {
				p.field("MAC", login.MAC)
				p.field("Username", login.Username)
				p.field("Password", legible(login.Password))
				p.field("Source", login.Source)
				p.field("Working", login.Working)
				p.field("Pending password", legible(login.PendingPassword))
			})
		},
	})
}

// legible quotes a password that the terminal would not show exactly.
func legible(password string) string {
	if cell(password) != password || strings.TrimSpace(password) != password || strings.HasPrefix(password, `"`) {
		return strconv.Quote(password)
	}
	return password
}

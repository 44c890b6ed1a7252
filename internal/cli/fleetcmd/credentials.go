package fleetcmd

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/pkg/client"
)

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

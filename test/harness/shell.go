package harness

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
)

// ServeLine starts the service on the file that Shell.Configure wrote.
const ServeLine = "serve --config muster.toml"

// Shell runs the real binary in a folder of its own, without the caller's MUSTER_* variables.
type Shell struct {
	T   testing.TB
	Dir string
	Env []string
	// User, if it is set, is who runs the commands.
	User *syscall.Credential
	// Typed is what every command reads from stdin.
	Typed string
	// Binary, if it is set, is run in place of the binary that is built from this source.
	Binary string
}

// NewShell returns a shell whose commands reach no service yet.
func NewShell(t testing.TB) *Shell {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "MUSTER_") })
	sh := &Shell{T: t, Dir: t.TempDir(), Env: env}
	// A real service may listen on the default port.
	sh.Set("MUSTER_SERVER", fmt.Sprint("127.0.0.1:", FreePort(t)))
	return sh
}

// Shell returns a shell whose commands reach the site's running replica.
func (s *Site) Shell() *Shell {
	sh := NewShell(s.t)
	sh.Set("MUSTER_SERVER", s.Service.API)
	return sh
}

// Must fails the test on an error.
func (sh *Shell) Must(err error) {
	sh.T.Helper()
	Must(sh.T, err)
}

// Set sets a variable for all later commands.
func (sh *Shell) Set(name string, value any) { sh.Env = append(sh.Env, fmt.Sprint(name, "=", value)) }

// Write writes a file in the shell's folder.
func (sh *Shell) Write(name, content string) {
	sh.T.Helper()
	sh.Must(os.WriteFile(filepath.Join(sh.Dir, name), []byte(content), 0o600))
}

// Read returns the content of a file in the shell's folder.
func (sh *Shell) Read(name string) string {
	sh.T.Helper()
	return ReadFile(sh.T, filepath.Join(sh.Dir, name))
}

// WriteInventory writes the fleet's expected inventory to site.json.
func (sh *Shell) WriteInventory(fleet *sim.Fleet) {
	sh.T.Helper()
	sh.Write("site.json", string(fleet.Inventory()))
}

// Start starts muster with the line's words as its arguments.
func (sh *Shell) Start(line string) *Command {
	sh.T.Helper()
	binary := sh.Binary
	if binary == "" {
		binary = Binary(sh.T)
	}
	cmd := exec.Command(binary, strings.Fields(line)...)
	cmd.Dir, cmd.Env, cmd.Stdin = sh.Dir, sh.Env, strings.NewReader(sh.Typed)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: sh.User}
	return Start(sh.T, cmd)
}

// Run runs muster to its end, and wants the exit code.
func (sh *Shell) Run(code int, line string) *Command {
	sh.T.Helper()
	return sh.Start(line).Exit(code)
}

// Paste gives a line to a real shell, as an operator does who copies it, and then types.
func (sh *Shell) Paste(line, typed string) {
	sh.T.Helper()
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Stdin = sh.Dir, strings.NewReader(typed)
	cmd.Env = append(slices.Clone(sh.Env), "PATH="+filepath.Dir(Binary(sh.T)))
	Start(sh.T, cmd).Exit(0)
}

// Configure writes the starter configuration, moves it to free ports, and returns the DHCP server's address.
func (sh *Shell) Configure(bmcPort, relayPort int) netip.AddrPort {
	sh.T.Helper()
	sh.Run(0, "config init muster.toml").Prints("Wrote muster.toml")
	api, dhcp := fmt.Sprint("127.0.0.1:", FreePort(sh.T)), fmt.Sprint("127.0.0.1:", FreePort(sh.T))
	sh.Set("MUSTER_SERVER", api)
	sh.Set("MUSTER_API_LISTEN", api)
	sh.Set("MUSTER_DHCP_LISTEN", dhcp)
	sh.Set("MUSTER_DHCP_RELAY_PORT", relayPort)
	sh.Set("MUSTER_SITE_EXPLORER_OVERRIDE_TARGET_PORT", bmcPort)
	return netip.MustParseAddrPort(dhcp)
}

// Serve starts the service, and returns once it is at work.
func (sh *Shell) Serve() *Command {
	sh.T.Helper()
	serve := sh.Start(ServeLine)
	serve.AwaitLog("\tstarted\t")
	return serve
}

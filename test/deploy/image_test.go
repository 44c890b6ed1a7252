package deploy

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/poll"
)

func needImage(t *testing.T) {
	if *imageFlag == "" {
		t.Skip("run make test-compose")
	}
}

// Muster opens its sockets before it turns to PostgreSQL, which is not there.
const imageConfig = `
database.url = "postgres://muster@127.0.0.1/muster"
credentials.key_file = "muster.key"
dhcp.server_address = "127.0.0.1"
networks.oob = { type = "underlay", prefix = "127.64.0.0/16", gateway = "127.64.0.1" }
`

func TestImageHoldsNotices(t *testing.T) {
	needImage(t)
	id := strings.TrimSpace(succeed(t, command(".", "docker", "create", "--pull=never", "--network=none", *imageFlag)))
	t.Cleanup(func() { succeed(t, command(".", "docker", "rm", id)) })
	dir := t.TempDir()
	for _, file := range []string{"/bin/muster", "/THIRD_PARTY_NOTICES"} {
		succeed(t, command(".", "docker", "cp", id+":"+file, dir))
	}
	wantNotices(t, filepath.Join(dir, "muster"), harness.ReadFile(t, filepath.Join(dir, "THIRD_PARTY_NOTICES")))
}

func TestImageBindsPort67(t *testing.T) {
	needImage(t)
	const (
		lowered = "--sysctl=net.ipv4.ip_unprivileged_port_start=67"
		// As on a node's own network.
		privileged = "--sysctl=net.ipv4.ip_unprivileged_port_start=1024"
		locked     = " --cap-drop=ALL --security-opt=no-new-privileges"
		bound      = "reach PostgreSQL"
	)
	dir := t.TempDir()
	harness.Must(t, os.Chmod(dir, 0o755))
	for name, content := range map[string]string{"muster.toml": imageConfig, "muster.key": strings.Repeat("k", 64)} {
		path := filepath.Join(dir, name)
		harness.Must(t, errors.Join(os.WriteFile(path, []byte(content), 0o644), os.Chmod(path, 0o644)))
	}
	want(t, "the user", succeed(t, command(".", "docker", "image", "inspect", "--format={{.Config.User}}", *imageFlag)),
		"65532:65532\n")

	for name, c := range map[string]struct{ flags, log string }{
		"as the chart's pod":             {lowered + locked, bound},
		"as the chart's pod on a node":   {privileged + " --cap-drop=ALL --cap-add=NET_BIND_SERVICE", bound},
		"with Docker's own capabilities": {privileged, bound},
		"with neither":                   {privileged + locked, "needs root or CAP_NET_BIND_SERVICE"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			args := append([]string{
				"run", "--detach", "--pull=never", "--network=none", "--read-only",
				"--volume=" + dir + ":/etc/muster:ro",
			}, strings.Fields(c.flags)...)
			id := strings.TrimSpace(succeed(t, command(".", "docker", append(args, *imageFlag)...)))
			t.Cleanup(func() { succeed(t, command(".", "docker", "rm", "--force", id)) })
			var log []byte
			poll.NoError(t, func() (err error) {
				log, err = command(".", "docker", "logs", id).CombinedOutput()
				if !strings.Contains(string(log), bound) && !strings.Contains(string(log), "muster: ") {
					return errors.Join(err, errors.New("it has neither started nor failed: "+string(log)))
				}
				return err
			})
			wantText(t, string(log), c.log)
		})
	}
}

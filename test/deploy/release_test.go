package deploy

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/test/harness"
)

// openDir is a folder that other users may enter, which t.TempDir is not.
func openDir(t *testing.T) string {
	if !*releaseFlag {
		t.Skip("run make test-dist")
	}
	dir, err := os.MkdirTemp("/tmp", "muster-test-") //nolint:usetesting // as above
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, os.RemoveAll(dir)) })
	harness.Must(t, os.Chmod(dir, 0o755))
	return dir
}

// runDemo runs the whole demo as an ordinary user, in an empty folder.
func runDemo(t *testing.T, binary, version string) {
	want(t, "the version", succeed(t, command(".", binary, "version")), "muster "+version+"\n")
	dir := openDir(t)
	cmd := command(dir, binary, "demo", "--exit", "-o", "json")
	cmd.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	if os.Geteuid() == 0 {
		const nobody = 65534
		harness.Must(t, os.Chown(dir, nobody, nobody))
		cmd.Env[1] = "PATH=/usr/bin:/bin"
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	want(t, "machines", int(decode[demo.Result](t, succeed(t, cmd)).Machines), 3000)
	left, err := os.ReadDir(dir)
	harness.Must(t, err)
	want(t, "files left behind", len(left), 0)
}

// clone has what is committed, and nothing else.
func clone(t *testing.T) string {
	source, err := filepath.Abs(top)
	harness.Must(t, err)
	dir := filepath.Join(openDir(t), "muster")
	succeed(t, command(".", "git", "clone", "--quiet", "file://"+source, dir))
	return dir
}

// wantNotices wants a notice for Go, and for each module that the binary says it holds.
func wantNotices(t *testing.T, binary, notices string) {
	t.Helper()
	info, err := buildinfo.ReadFile(binary)
	harness.Must(t, err)
	parts := []string{"\n==== Go: LICENSE\n", "Apache License", "Permission is hereby granted"}
	for _, module := range info.Deps {
		parts = append(parts, "\n==== "+module.Path+"@"+module.Version+": ")
	}
	for _, part := range parts {
		if !strings.Contains(notices, part) {
			t.Errorf("the notices lack %q", part)
		}
	}
}

func TestReleaseArchive(t *testing.T) {
	const version = "v9.8.7"
	source, dir := clone(t), openDir(t)
	succeed(t, command(source, "deploy/compose/init.sh"))
	succeed(t, command(source, "make", "dist", "VERSION="+version, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH))
	name := strings.Join([]string{"muster", version, runtime.GOOS, runtime.GOARCH}, "-")
	want(t, "checksums", succeed(t, command(source+"/dist", "sha256sum", "--check", "SHA256SUMS")),
		name+".tar.gz: OK\n")

	files := succeed(t, command(dir, "tar", "-xzpvf", source+"/dist/"+name+".tar.gz"))
	wantText(t, files, name+"/LICENSE", "docs/install.md", "deploy/systemd/muster.service",
		"deploy/helm/muster/Chart.yaml", "deploy/compose/init.sh")
	if strings.Contains(files, "/secrets/") || strings.Contains(files, "/.env") {
		t.Errorf("the archive holds Compose's secrets:\n%s", files)
	}
	wantNotices(t, filepath.Join(dir, name, "muster"),
		harness.ReadFile(t, filepath.Join(dir, name, "THIRD_PARTY_NOTICES")))
	runDemo(t, filepath.Join(dir, name, "muster"), version)
}

func TestReleaseInstall(t *testing.T) {
	source, prefix := clone(t), openDir(t)
	succeed(t, command(source, "git", "tag", "v0.99.0"))
	succeed(t, command(source, "make", "install", "PREFIX="+prefix))
	harness.Must(t, os.RemoveAll(source)) // the binary needs nothing from it
	runDemo(t, prefix+"/bin/muster", "v0.99.0")
}

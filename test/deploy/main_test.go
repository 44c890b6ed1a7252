// Package deploy tests what ships: the image, Compose, the chart, the unit and the archives.
// The costly tests need a flag, which their make target gives.
package deploy

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const top = "../.."

var (
	helmFlag    = flag.String("deploy.helm", "", "the helm `program` with which to test the chart")
	imageFlag   = flag.String("deploy.image", "", "Muster's `image`, to test alone and in Compose")
	releaseFlag = flag.Bool("deploy.release", false, "test make dist and make install")
)

func want[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return v
}

// command inherits no variable that would reach past the test: Muster's, Compose's or a parent make's.
func command(dir, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return slices.ContainsFunc([]string{"MUSTER_", "COMPOSE_", "SITE_DIR=", "MAKEFLAGS=", "DESTDIR=", "VERSION="},
			func(prefix string) bool { return strings.HasPrefix(v, prefix) })
	})
	return cmd
}

// succeed returns the command's standard output.
func succeed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

// refuse wants the command to fail, and returns all that it printed.
func refuse(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err == nil {
		t.Fatalf("%s did not fail:\n%s", cmd, out)
	}
	return string(out)
}

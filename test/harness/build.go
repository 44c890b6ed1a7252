package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/muster/muster/test/harness/testenv"
)

const module = "github.com/muster/muster"

// binaryDir holds the binary once a test has asked for it. Main removes it.
var binaryDir string

var buildBinary = sync.OnceValues(func() (path string, err error) {
	binaryDir, err = os.MkdirTemp("", "muster-test-")
	if err != nil {
		return "", err
	}
	path = filepath.Join(binaryDir, "muster")
	if err := build(path, "cmd/muster"); err != nil {
		return "", err
	}
	// Some tests run the binary as another user.
	return path, errors.Join(os.Chmod(binaryDir, 0o755), os.Chmod(path, 0o755))
})

// Binary returns the path of the muster binary, which is built once for all of a package's tests.
// It has no race detector.
func Binary(t testing.TB) string {
	t.Helper()
	testenv.Slow(t)
	path, err := buildBinary()
	Must(t, err)
	return path
}

// Build compiles another of the repository's programs, such as "examples/events", and returns its path.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	testenv.Slow(t)
	path := filepath.Join(t.TempDir(), filepath.Base(pkg))
	Must(t, build(path, pkg))
	return path
}

func build(path, pkg string) error {
	// Without debugging information, linking takes half the time.
	out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, module+"/"+
		pkg).CombinedOutput()
	if err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
}

package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Slow skips the test under `go test -short`, which is for tests that need no server and no other program.
func Slow(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("-short runs only the tests that need no server")
	}
}

// Unavailable skips a test that needs something which the machine lacks, or fails it if MUSTER_TEST_INTEROP
// requires that.
func Unavailable(tb testing.TB, why error) {
	tb.Helper()
	if os.Getenv("MUSTER_TEST_INTEROP") == "required" {
		tb.Fatalf("MUSTER_TEST_INTEROP is required, but: %v", why)
	}
	tb.Skip(why)
}

// Program returns the path of another project's program. Without it, the test is [Unavailable].
func Program(tb testing.TB, name string) string {
	tb.Helper()
	Slow(tb)
	path, err := exec.LookPath(name)
	if err != nil {
		Unavailable(tb, err)
	}
	return path
}

package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Unavailable skips a test that needs something which the machine lacks, or fails it if MUSTER_TEST_INTEROP requires that.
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
	path, err := exec.LookPath(name)
	if err != nil {
		Unavailable(tb, err)
	}
	return path
}

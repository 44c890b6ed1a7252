package harness

import (
	"os"
	"testing"

	"github.com/muster/muster/internal/lab/freeport"
	"github.com/muster/muster/test/harness/testenv"
)

// Main runs a package's tests, and then removes the servers and the binary that they shared.
func Main(m *testing.M) int {
	code := testenv.Main(m)
	_ = os.RemoveAll(binaryDir) // There is none if no test asked for the binary.
	return code
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ReadFile returns a file's content.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	return string(content)
}

// FreePort returns a loopback port for a program that is yet to start.
func FreePort(t testing.TB) int {
	t.Helper()
	address, err := freeport.Range{First: 20000, Last: 29999}.Pick(t.Context())
	Must(t, err)
	return int(address.Port())
}

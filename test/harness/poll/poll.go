// Package poll waits for a condition. It imports nothing of Muster, so any test can use it.
package poll

import (
	"testing"
	"time"
)

// Limit ends a test that is stuck. It is far beyond what a busy machine needs, and no measure of speed.
const Limit = 3 * time.Minute

// Until returns once done does. It fails the test if that takes longer than Limit.
func Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !Succeeds(done) {
		t.Fatalf("never happened: %s", what)
	}
}

// NoError returns once try succeeds. After Limit, it fails the test with the last error.
func NoError(t testing.TB, try func() error) {
	t.Helper()
	var err error
	succeeded := Succeeds(func() bool {
		err = try()
		return err == nil
	})
	if !succeeded {
		t.Fatal(err)
	}
}

// Succeeds reports whether done returned true within Limit. The pauses grow with the wait, and with the time
// that done takes. So a short wait ends promptly, and a long or costly one leaves the CPU to the code under test.
func Succeeds(done func() bool) bool {
	const shortest, longest, longestIfCostly = 10 * time.Millisecond, 100 * time.Millisecond, 300 * time.Millisecond
	began := time.Now()
	for {
		asked := time.Now()
		if done() {
			return true
		}
		waited, took := time.Since(began), time.Since(asked)
		if waited > Limit {
			return false
		}
		time.Sleep(max(shortest, min(waited/3, longest), min(took, longestIfCostly)))
	}
}

// Package testenv gives each test a private database and a private JetStream,
// on real servers: containers when a Docker engine has the images of
// `make test-images`, and otherwise the embedded ones. Under `go test -short`,
// a test that asks for a server is skipped.
package testenv

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// patience bounds each step, so that a dead server fails a test by name
// instead of hanging the run.
const patience = 3 * time.Minute

// current is set while Main runs. Tests have no other way to share servers.
var current atomic.Pointer[harness]

// harness holds the servers of one test process.
type harness struct {
	janitor  janitor
	backend  func() (backend, error)
	postgres func() (string, error)
}

// Main runs the tests, and removes the servers that they caused to start:
//
//	func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }
func Main(m *testing.M) int {
	// Ryuk would have to be pulled; the janitor does its job.
	if err := os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true"); err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		return 1
	}
	h := newHarness()
	current.Store(h)
	code := m.Run()
	current.Store(nil)
	if err := h.janitor.sweep(); err != nil {
		fmt.Fprintln(os.Stderr, "testenv: removing the servers:", err)
		return max(code, 1)
	}
	return code
}

// Database returns the URL of a new, empty database, which is dropped when the
// test ends. Child processes can use it too.
func Database(t testing.TB) string {
	t.Helper()
	server, err := running(t).postgres()
	if err != nil {
		t.Fatalf("testenv: %v", err)
	}
	url, drop, err := createDatabase(server)
	if err != nil {
		t.Fatalf("testenv: create a database: %v", err)
	}
	t.Cleanup(func() {
		if err := drop(); err != nil {
			t.Errorf("testenv: drop the database: %v", err)
		}
	})
	return url
}

// NATS returns the URL of an empty JetStream whose streams and subjects no
// other caller sees. Child processes can use it too.
func NATS(t testing.TB) string {
	t.Helper()
	b, err := running(t).backend()
	if err != nil {
		t.Fatalf("testenv: %v", err)
	}
	url, err := b.privateNATS(t)
	if err != nil {
		t.Fatalf("testenv: %v", err)
	}
	return url
}

func running(t testing.TB) *harness {
	t.Helper()
	Slow(t)
	h := current.Load()
	if h == nil {
		t.Fatal("testenv: this package's TestMain must call testenv.Main")
	}
	return h
}

func newHarness() *harness {
	h := &harness{}
	h.backend = sync.OnceValues(func() (backend, error) {
		b, description, err := chooseBackend(os.Getenv(backendVariable), &h.janitor, findImages)
		if err == nil {
			fmt.Fprintln(os.Stderr, "testenv: using", description)
		}
		return b, err
	})
	h.postgres = sync.OnceValues(func() (string, error) {
		b, err := h.backend()
		if err != nil {
			return "", err
		}
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		return b.startPostgres(ctx)
	})
	return h
}

// Package testenv gives each test a private database and a private JetStream,
// on real servers: containers when a Docker engine has the images of
// `make test-images`, and otherwise the embedded ones. Under `go test -short`,
// a test that asks for a server is skipped.
package testenv

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// stepLimit bounds each step, so that a dead server fails a test by name
// instead of hanging the run.
const stepLimit = 3 * time.Minute

// current is set while Main runs. Tests have no other way to share servers.
var current atomic.Pointer[servers]

// servers holds the servers of one test process.
type servers struct {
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
	// These tests wait on servers much of the time, so several run on each core unless -parallel says otherwise.
	// The limit keeps their connections within what PostgreSQL allows.
	if err := flag.Set("test.parallel", strconv.Itoa(min(3*runtime.GOMAXPROCS(0), 24))); err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		return 1
	}
	h := newServers()
	current.Store(h)
	code := m.Run()
	current.Store(nil)
	if err := h.janitor.sweep(); err != nil {
		fmt.Fprintln(os.Stderr, "testenv: removing the servers:", err)
		return max(code, 1)
	}
	return code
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

func running(t testing.TB) *servers {
	t.Helper()
	Slow(t)
	h := current.Load()
	if h == nil {
		t.Fatal("testenv: this package's TestMain must call testenv.Main")
	}
	return h
}

func newServers() *servers {
	h := &servers{}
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
		ctx, cancel := context.WithTimeout(context.Background(), stepLimit)
		defer cancel()
		return b.startPostgres(ctx)
	})
	return h
}

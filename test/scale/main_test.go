//go:build !race

// Package scale holds the tests that need a thousand BMCs or more. The race detector would make them take many
// minutes, so `make test` runs them without it. Smaller tests run the same code with it.
package scale

import (
	"os"
	"testing"

	"github.com/muster/muster/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

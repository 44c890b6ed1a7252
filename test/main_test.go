// Package test holds the tests of the whole service.
package test

import (
	"os"
	"testing"

	"github.com/muster/muster/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

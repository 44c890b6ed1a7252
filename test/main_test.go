// Package test holds the tests of the whole service.
package test

import (
	"os"
	"testing"

	"github.com/muster/muster/test/harness/testenv"
)

func TestMain(m *testing.M) {
	code := testenv.Main(m)
	_ = os.RemoveAll(binaryDir) // none if no test built it
	os.Exit(code)
}

// Package test holds the tests of the whole service.
package test

import (
	"os"
	"testing"

	"github.com/muster/muster/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// Package repo finds the repository from the folder of any package's tests, where go test runs them.
package repo

import (
	"os"
	"path/filepath"
	"testing"
)

// Root returns the folder that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	root, _ := locate(t)
	return root
}

// Package returns the path from the root to the package under test.
func Package(t testing.TB) string {
	t.Helper()
	_, pkg := locate(t)
	return pkg
}

func locate(t testing.TB) (root, pkg string) {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, pkg
		}
		pkg = filepath.Join(filepath.Base(dir), pkg)
	}
	t.Fatal("no folder above the test holds a go.mod")
	return "", ""
}

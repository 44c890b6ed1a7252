// Package capturetest finds the captures of real BMCs, which live outside the repository.
package capturetest

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/test/harness/repo"
)

// Dir returns the captures' folder: $MUSTER_TEST_CAPTURES, which must then exist, or
// else shared/redfish beside the repository, without which the test is skipped.
func Dir(t testing.TB) string {
	t.Helper()
	dir, required := os.LookupEnv("MUSTER_TEST_CAPTURES")
	if !required {
		dir = filepath.Join(repo.Root(t), "..", "shared", "redfish")
	}
	if _, err := os.Stat(filepath.Join(dir, "expected.json")); err != nil {
		if required {
			t.Fatalf("MUSTER_TEST_CAPTURES: %v", err)
		}
		t.Skip("no captures of real BMCs: set MUSTER_TEST_CAPTURES to their folder")
	}
	return dir
}

// Load returns the capture with the given name, such as "dell-r750-bf2".
func Load(t testing.TB, name string) capture.Tree {
	t.Helper()
	tree, err := capture.Load(filepath.Join(Dir(t), name+".json.gz"))
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// Key returns the key that answers a request: that of a page with this query, or else
// the path, escaped as in the request if the tree spells it so.
func Key(tree capture.Tree, u *url.URL) string {
	escaped := strings.TrimRight(u.EscapedPath(), "/")
	for _, key := range []string{escaped + "?" + u.RawQuery, escaped} {
		if tree[key] != nil {
			return key
		}
	}
	return strings.TrimRight(u.Path, "/")
}

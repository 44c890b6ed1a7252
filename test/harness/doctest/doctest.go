// Package doctest keeps the generated parts of the manual current. Only tests import it.
package doctest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the generated part of the manual")

// Current checks that a page of docs/ ends in the generated text, or with -update makes it so.
func Current(t *testing.T, name, generated string) {
	t.Helper()
	root, pkg := locate(t)
	path := filepath.Join(root, "docs", name)
	command := "go test ./" + pkg + " -update"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	marker := fmt.Sprintf("<!-- The rest is generated: %s -->\n", command)
	prose, _, _ := strings.Cut(string(page), marker)
	switch want := prose + marker + generated; {
	case string(page) == want:
	case !*update:
		t.Errorf("docs/%s is out of date: run %s", name, command)
	default:
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// locate returns the repository's root, and the path from there to the package under test.
func locate(t *testing.T) (root, pkg string) {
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

var markup = strings.NewReplacer("<", `\<`, "*", `\*`, "[", `\[`)

// Prose keeps plain text from being read as markup, outside its spans of code.
func Prose(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = markup.Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

// Row is one line of a table.
func Row(cells ...string) string {
	var b strings.Builder
	for _, cell := range cells {
		b.WriteString("| " + strings.NewReplacer("|", `\|`, "\n", " ").Replace(Prose(cell)) + " ")
	}
	return b.String() + "|\n"
}

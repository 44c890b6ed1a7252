// Package doctest keeps the generated parts of the manual current. Only tests import it.
package doctest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/test/harness/repo"
)

var update = flag.Bool("update", false, "rewrite the generated part of the manual")

// Current checks that a page of docs/ ends in the generated text, or with -update makes it so.
func Current(t *testing.T, name, generated string) {
	t.Helper()
	path := filepath.Join(repo.Root(t), "docs", name)
	command := "go test ./" + repo.Package(t) + " -update"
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

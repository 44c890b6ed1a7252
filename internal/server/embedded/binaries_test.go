package embedded

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestChoose(t *testing.T) {
	t.Parallel()
	v13, v15, v17, other17 := installation{"/a", 13}, installation{"/b", 15}, installation{"/c", 17}, installation{"/d", 17}
	for name, c := range map[string]struct {
		found  []installation
		need   int
		want   installation
		advice []string
	}{
		"first of the newest": {found: []installation{v13, v15, v17, other17}, want: v17},
		"the cluster's own":   {found: []installation{v17, v15}, need: 15, want: v15},
		"none":                {advice: []string{"found none", "apt-get install postgresql\n", "dnf install", "brew install"}},
		"too old":             {found: []installation{v13}, advice: []string{"14 or newer", "13 in /a"}},
		"not the cluster's":   {found: []installation{v17}, need: 15, advice: []string{"needs version 15", "17 in /c", "postgresql@15"}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := choose(c.found, c.need)
			if got != c.want || errors.Is(err, ErrNotInstalled) != (c.advice != nil) {
				t.Fatalf("got %v, %v; want %v", got, err, c.want)
			}
			for _, words := range c.advice {
				if !strings.Contains(err.Error(), words) {
					t.Errorf("%q is missing from: %v", words, err)
				}
			}
		})
	}
}

func TestInstallationsFollowALinkedServer(t *testing.T) {
	t.Parallel()
	want, err := choose(installations(t.Context(), self(), searchDirs()), 0)
	must(t, err)
	links := t.TempDir()
	must(t, os.Symlink(want.program("postgres"), filepath.Join(links, "postgres")))
	got := installations(t.Context(), self(), []string{t.TempDir(), links, links})
	if !slices.Equal(got, []installation{want}) {
		t.Errorf("got %v, want only %v", got, want)
	}
}

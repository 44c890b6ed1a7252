package embedded

import (
	"os"
	"testing"
)

func TestSocketDirIsNotReusedIfOpenToOthers(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	usual, err := makeSocketDir(self(), data)
	must(t, err)
	defer os.Remove(usual)
	if again, err := makeSocketDir(self(), data); err != nil || again != usual {
		t.Errorf("got %s, %v; want %s again", again, err, usual)
	}

	must(t, os.Chmod(usual, 0o755))
	other, err := makeSocketDir(self(), data)
	must(t, err)
	defer os.Remove(other)
	info, err := os.Stat(other)
	must(t, err)
	if other == usual || info.Mode().Perm() != 0o700 {
		t.Errorf("got %s, %v; want a new, closed folder", other, info.Mode())
	}
}

package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const oldestMajor = 14

// ErrNotInstalled means that this machine has no PostgreSQL that fits.
var ErrNotInstalled = errors.New("no suitable PostgreSQL server is installed")

// packagedDirs are where packages put the server, often off the PATH.
// scripts/ensure-postgres.sh looks in the same places.
var packagedDirs = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
}

var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// installation is a folder of PostgreSQL's server programs.
type installation struct {
	dir   string
	major int
}

func (i installation) program(name string) string { return filepath.Join(i.dir, name) }

func searchDirs() []string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range packagedDirs {
		matches, _ := filepath.Glob(pattern) // The patterns are well formed.
		dirs = append(dirs, matches...)
	}
	return dirs
}

// installations lists those in dirs that the account can run.
func installations(ctx context.Context, a account, dirs []string) []installation {
	var found []installation
	for _, dir := range dirs {
		server, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres"))
		if err != nil || !filepath.IsAbs(server) {
			continue
		}
		i := installation{dir: filepath.Dir(server)}
		if slices.ContainsFunc(found, func(f installation) bool { return f.dir == i.dir }) {
			continue
		}
		if _, err := exec.LookPath(i.program("initdb")); err != nil {
			continue
		}
		out, err := a.command(ctx, server, "--version").Output()
		if match := versionLine.FindSubmatch(out); err == nil && match != nil {
			i.major, _ = strconv.Atoi(string(match[1]))
			found = append(found, i)
		}
	}
	return found
}

// choose picks the major version that an existing cluster needs, or with
// need 0 the newest. Of equals it takes the first, so the PATH wins.
func choose(found []installation, need int) (installation, error) {
	var fit []installation
	var others []string
	for _, i := range found {
		if i.major == need || need == 0 && i.major >= oldestMajor {
			fit = append(fit, i)
		} else {
			others = append(others, fmt.Sprintf("%d in %s", i.major, i.dir))
		}
	}
	if len(fit) > 0 {
		return slices.MaxFunc(fit, func(a, b installation) int { return cmp.Compare(a.major, b.major) }), nil
	}
	have := cmp.Or(strings.Join(others, ", "), "none")
	if need != 0 {
		return installation{}, fmt.Errorf(`%w: the existing cluster needs version %d (found %s). Install it:
  Debian, Ubuntu:  sudo apt-get install postgresql-%[2]d
  RHEL, Fedora:    sudo dnf install postgresql%[2]d-server
  macOS:           brew install postgresql@%[2]d
or convert the cluster with pg_upgrade`, ErrNotInstalled, need, have)
	}
	return installation{}, fmt.Errorf(`%w: Muster needs version %d or newer (found %s). Install one:
  Debian, Ubuntu:  sudo apt-get install postgresql
  Fedora, RHEL 10: sudo dnf install postgresql-server
  RHEL 8 and 9:    sudo dnf module install postgresql:16/server
  macOS:           brew install postgresql@17
or set database.url to a server that you run`, ErrNotInstalled, oldestMajor, have)
}

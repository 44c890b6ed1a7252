package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// Load reads a file as [Parse] does, with the process's environment.
func Load(path string) (*Config, error) {
	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return nil, fmt.Errorf("read the configuration: %w", err)
	}
	return Parse(path, data, os.Environ())
}

// Parse reads and checks a configuration. The MUSTER_* variables in environ override its keys.
// Relative paths in data are relative to the folder of name. The error is [Problems].
func Parse(name string, data []byte, environ []string) (*Config, error) {
	l := newLoader(name)
	doc, ok := l.readTOML(data)
	if !ok {
		return nil, l.problems
	}
	l.translateNICo(doc)
	l.override(doc, environ)
	l.addProfile(doc)

	c := Default()
	l.decode("", doc, reflect.ValueOf(c).Elem())
	l.resolvePaths(c)
	l.readSitePassword(&c.Credentials)

	l.checkService(c)
	l.checkDHCP(c)
	l.checkStages(c)
	l.checkNetworks(c)
	l.checkPools(c)
	l.checkOverlaps(c)
	l.checkModels(c)

	byLine := func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) }
	if len(l.problems) > 0 {
		slices.SortStableFunc(l.problems, byLine)
		return nil, l.problems
	}
	slices.SortStableFunc(l.warnings, byLine)
	for _, w := range l.warnings {
		c.warnings = append(c.warnings, w.String())
	}
	return c, nil
}

// loader remembers where each value came from, so that a check needs only the key to report it.
type loader struct {
	file      string
	lines     map[key]int
	variables map[key]string  // the variable that overrides a key
	aliases   map[key]key     // NICo's name for a key, where the file uses that
	profiled  map[key]*loader // the profile that supplies a key
	failed    map[key]bool

	problems Problems
	warnings []Problem
}

func newLoader(file string) *loader {
	return &loader{
		file: file, lines: map[key]int{}, variables: map[key]string{}, aliases: map[key]key{},
		profiled: map[key]*loader{}, failed: map[key]bool{},
	}
}

func (l *loader) resolvePaths(c *Config) {
	for k, path := range c.paths() {
		// A variable's path is relative to the working directory, like any other in a shell.
		if l.variables[k] == "" {
			*path = within(filepath.Dir(l.file), *path)
		}
	}
	dir := cmp.Or(c.Firmware.Directory, filepath.Dir(l.file))
	c.eachImage(func(_ key, image *Image) { image.Filename = within(dir, image.Filename) })
}

func within(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (l *loader) readSitePassword(c *Credentials) {
	const inline, file key = "credentials.site_password", "credentials.site_password_file"
	if c.SitePassword != "" && c.SitePasswordFile != "" {
		switch inlineWins, fileWins := l.variables[inline] != "", l.variables[file] != ""; {
		case inlineWins == fileWins:
			l.fail(file, "site_password is set too: keep one of the two")
			return
		case inlineWins:
			c.SitePasswordFile = ""
		}
	}
	source := inline
	if c.SitePasswordFile != "" {
		source = file
		password, err := readPassword(c.SitePasswordFile)
		if err != nil {
			l.fail(file, "%v", err)
			return
		}
		c.SitePassword = password
	}
	if password := string(c.SitePassword); hasControl(password) {
		l.fail(source, "the password holds a line end or another control character")
	} else if strings.TrimSpace(password) != password {
		l.warn(source, "the password starts or ends with a space, which is kept")
	}
}

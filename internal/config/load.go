package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/muster/muster/internal/util/column"
)

// Load reads a file as [Parse] does, with the process's environment.
func Load(path string) (*Config, error) { return load(path, os.Environ()) }

// LoadWithoutDHCP is [Load] for a command that serves nothing. The file may then hold no more than its host_models.
func LoadWithoutDHCP(path string) (*Config, error) {
	return load(path, append(os.Environ(), "MUSTER_DHCP_ENABLED=false", "MUSTER_INIT_WAIT_FOR_DHCP=false"))
}

func load(path string, environ []string) (*Config, error) {
	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return nil, fmt.Errorf("read the configuration: %w", err)
	}
	return Parse(path, data, environ)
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

// Problem is one fault in a configuration. It never holds a password.
type Problem struct {
	// Source is the file, or the variable that overrides it.
	Source string `json:"source"`
	// Line is 0 for a variable, and for a key whose table is not in the file.
	Line  int    `json:"line,omitempty"`
	Key   string `json:"key,omitempty"`
	Cause string `json:"cause"`
}

func (p Problem) String() string {
	s := p.Source
	if p.Line > 0 {
		s += fmt.Sprintf(":%d", p.Line)
	}
	if p.Key != "" {
		s += ": " + p.Key
	}
	return s + ": " + p.Cause
}

// Problems are all the faults of a configuration, in the order of the file.
type Problems []Problem

// Error gives one problem a line.
func (ps Problems) Error() string { return strings.Join(column.Of(ps, Problem.String), "\n") }

// fail records the first fault of a key. Later faults of the key, or of keys below it, only follow from it.
func (l *loader) fail(k key, format string, args ...any) {
	if !l.hasFailed(k) {
		l.failed[k] = true
		l.problems = append(l.problems, l.locate(k, fmt.Sprintf(format, args...)))
	}
}

func (l *loader) hasFailed(k key) bool {
	for ; k != ""; k = k.parent() {
		if l.failed[k] {
			return true
		}
	}
	return false
}

func (l *loader) warn(k key, format string, args ...any) {
	l.warnings = append(l.warnings, l.locate(k, fmt.Sprintf(format, args...)))
}

// locate points at a key, or at the nearest table around it that is written down.
func (l *loader) locate(k key, cause string) Problem {
	if profile := l.profiled[k]; profile != nil {
		return profile.locate(k, cause)
	}
	p := Problem{Source: l.file, Key: string(k), Cause: cause}
	for at := k; at != ""; at = at.parent() {
		if variable := l.variables[at]; variable != "" {
			p.Source = variable
			break
		}
		if line := l.lines[cmp.Or(l.aliases[at], at)]; line > 0 {
			p.Line, p.Key = line, string(cmp.Or(l.aliases[k], k))
			break
		}
	}
	return p
}

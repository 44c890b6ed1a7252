package config

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/muster/muster/internal/util/column"
)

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

package expected

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// One wrong column spoils every entry of a large file, so what is kept and shown is bounded.
const (
	maxProblems = 1000
	maxPrinted  = 50
	maxWarnings = 50
)

// Problem is one fault in a file. It never holds a password.
type Problem struct {
	// Where starts with the file's name: "site.json: expected_machines entry 3 (line 41)".
	Where string `json:"where"`
	Field string `json:"field,omitempty"`
	Cause string `json:"cause"`
}

func (p Problem) String() string { return join(p.Where, p.Field, p.Cause) }

// Problems are the faults of a file. Past the first thousand, a last one counts the rest.
type Problems []Problem

// Error gives one problem a line, leaving out the middle of a long list.
func (ps Problems) Error() string {
	var lines []string
	for i, p := range ps {
		switch {
		case i < maxPrinted || i == len(ps)-1:
			lines = append(lines, p.String())
		case i == maxPrinted:
			lines = append(lines, fmt.Sprintf("... %d more ...", len(ps)-maxPrinted-1))
		}
	}
	return strings.Join(lines, "\n")
}

// report collects a file's problems and warnings.
type report struct {
	name     string
	problems Problems
	dropped  int
	warnings []warning
}

type warning struct {
	field, format string
	first         string
	repeats       int
}

func (r *report) fail(where, field, format string, args ...any) {
	if len(r.problems) == maxProblems {
		r.dropped++
		return
	}
	r.problems = append(r.problems, Problem{Where: join(r.name, where), Field: field, Cause: fmt.Sprintf(format, args...)})
}

// warn keeps the first warning of each field and format, and counts the rest.
func (r *report) warn(where, field, format string, args ...any) {
	if i := slices.IndexFunc(r.warnings, func(w warning) bool { return w.field == field && w.format == format }); i >= 0 {
		r.warnings[i].repeats++
	} else if len(r.warnings) < maxWarnings {
		first := join(r.name, where, field, fmt.Sprintf(format, args...))
		r.warnings = append(r.warnings, warning{field: field, format: format, first: first})
	}
}

func (r *report) result() (warnings []string, err error) {
	if r.dropped > 0 {
		r.problems = append(r.problems, Problem{Where: r.name, Cause: fmt.Sprintf("%d further problems are not listed", r.dropped)})
	}
	if len(r.problems) > 0 {
		return nil, r.problems
	}
	for _, w := range r.warnings {
		if w.repeats > 0 {
			w.first += fmt.Sprintf(" (and %d more like it)", w.repeats)
		}
		warnings = append(warnings, w.first)
	}
	return warnings, nil
}

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
}

func lineName(line int) string { return "line " + strconv.Itoa(line) }

// quote makes a value from the file safe to print, and short.
func quote(s string) string {
	const limit = 72
	if len(s) > limit {
		s = strings.ToValidUTF8(s[:limit], "") + "..."
	}
	return strconv.Quote(s)
}

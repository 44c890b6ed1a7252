package expected

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// One wrong column spoils every entry of a large file, so what is kept and shown is bounded.
const (
	MaxProblems = 1000
	MaxPrinted  = 50
	maxWarnings = 50
)

// Problem is one fault in a file. It never holds a password.
type Problem struct {
	// Where starts with the file's name: "site.json: expected_machines entry 3 (line 41)".
	Where string `json:"where"`
	Field string `json:"field,omitempty"`
	Cause string `json:"cause"`
}

func (p Problem) String() string { return JoinMessage(p.Where, p.Field, p.Cause) }

// Problems are the faults of a file. Past the first thousand, a last problem counts the rest.
type Problems []Problem

// Error gives one problem a line, leaving out the middle of a long list.
func (ps Problems) Error() string {
	var lines []string
	for i, p := range ps {
		switch {
		case i < MaxPrinted || i == len(ps)-1:
			lines = append(lines, p.String())
		case i == MaxPrinted:
			lines = append(lines, fmt.Sprintf("... %d more ...", len(ps)-MaxPrinted-1))
		}
	}
	return strings.Join(lines, "\n")
}

// Report collects a file's problems and warnings.
type Report struct {
	FileName string
	Problems Problems
	dropped  int
	warnings []warning
}

type warning struct {
	field, format string
	first         string
	repeats       int
}

// Fail notes a problem. Its place and its field may be empty.
func (r *Report) Fail(where, field, format string, args ...any) {
	if len(r.Problems) == MaxProblems {
		r.dropped++
		return
	}
	r.Problems = append(r.Problems, Problem{JoinMessage(r.FileName, where), field, fmt.Sprintf(format, args...)})
}

// Warn keeps the first warning of each field and format, and counts the rest.
func (r *Report) Warn(where, field, format string, args ...any) {
	i := slices.IndexFunc(r.warnings, func(w warning) bool { return w.field == field && w.format == format })
	if i >= 0 {
		r.warnings[i].repeats++
	} else if len(r.warnings) < maxWarnings {
		first := JoinMessage(r.FileName, where, field, fmt.Sprintf(format, args...))
		r.warnings = append(r.warnings, warning{field: field, format: format, first: first})
	}
}

// Result returns the warnings. The error is [Problems].
func (r *Report) Result() (warnings []string, err error) {
	if r.dropped > 0 {
		cause := fmt.Sprintf("%d further problems are not listed", r.dropped)
		r.Problems = append(r.Problems, Problem{Where: r.FileName, Cause: cause})
	}
	if len(r.Problems) > 0 {
		return nil, r.Problems
	}
	return r.WarningTexts(), nil
}

// WarningTexts returns the warnings so far, each with the count of its repeats.
func (r *Report) WarningTexts() (warnings []string) {
	for _, w := range r.warnings {
		if w.repeats > 0 {
			w.first += fmt.Sprintf(" (and %d more like it)", w.repeats)
		}
		warnings = append(warnings, w.first)
	}
	return warnings
}

// JoinMessage puts colons between the parts of a message that are not empty.
func JoinMessage(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
}

// Quote makes a value from the file safe to print, and short.
func Quote(s string) string {
	const limit = 72
	if len(s) > limit {
		s = strings.ToValidUTF8(s[:limit], "") + "..."
	}
	return strconv.Quote(s)
}

// MaxNamed is how many findings of one sort are named.
const MaxNamed = 20

// ListSome joins the first few names, and counts the rest.
func ListSome(names []string) string {
	if len(names) > MaxNamed {
		return fmt.Sprintf("%s; and %d more", strings.Join(names[:MaxNamed], "; "), len(names)-MaxNamed)
	}
	return strings.Join(names, "; ")
}

package config

import (
	"errors"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/muster/muster/internal/util/input"
)

// table is a TOML table before it is given types.
type table = map[string]any

// readTOML has go-toml read the file. Types are left to decode, which reports every wrong one.
func (l *loader) readTOML(data []byte) (table, bool) {
	text, notText := input.Text(data)
	if notText != nil {
		l.problems = Problems{{Source: l.file, Line: notText.Line, Cause: notText.Error()}}
		return nil, false
	}
	doc := table{}
	if err := toml.Unmarshal(text, &doc); err != nil {
		l.problems = Problems{syntaxProblem(l.file, string(text), err)}
		return nil, false
	}
	lineIndex{input.NewLines(text), l.lines}.document(text)
	return doc, true
}

// TOMLText returns any TOML file as UTF-8, or says what is wrong with its syntax. The error is [Problems].
func TOMLText(name string, data []byte) ([]byte, error) {
	l := newLoader(name)
	if _, ok := l.readTOML(data); !ok {
		return nil, l.problems
	}
	text, _ := input.Text(data) // it has just been read
	return text, nil
}

var (
	mayHoldSecret = regexp.MustCompile(`(?i)password|url`)
	assignment    = regexp.MustCompile(`^\s*([A-Za-z0-9_.-]+)\s*=\s*(.?)`)
)

func syntaxProblem(file, text string, err error) Problem {
	p := Problem{Source: file, Cause: "not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
	decodeErr, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return p
	}
	p.Line, _ = decodeErr.Position()
	lines := strings.Split(text, "\n")
	line := lines[min(max(p.Line, 1), len(lines))-1]
	m := assignment.FindStringSubmatch(line)
	if m != nil {
		p.Key = m[1]
	}
	switch {
	case strings.Contains(p.Cause, "already"): // a repeated key or table; names no value
	case strings.HasPrefix(line, "```"):
		p.Cause = "not valid TOML: remove the Markdown code fence"
	case strings.ContainsAny(line, "“”‘’"):
		p.Cause = `not valid TOML: replace the curly quotes with straight ones (")`
	case strings.ContainsRune(line, '\u00a0'):
		p.Cause = "not valid TOML: replace the no-break space (U+00A0) with a plain one"
	case strings.Contains(p.Cause, "escape"):
		p.Cause = "not valid TOML: put text that holds a backslash in single quotes"
	case mayHoldSecret.MatchString(line): // the library's message quotes part of the value
		p.Cause = "not valid TOML: check this line's quotes, commas and brackets"
	case m != nil && !strings.ContainsAny(m[2], `"'[{`):
		p.Cause += "; text, addresses and durations need quotes, and true and false are lower case"
	}
	return p
}

// lineIndex records the line on which each key first appears.
type lineIndex struct {
	text input.Lines
	keys map[key]int
}

func (x lineIndex) document(text []byte) {
	var p unstable.Parser
	p.Reset(text)
	var current key
	lengths := map[key]int{} // of each array of tables, so far
	for p.NextExpression() {
		n := p.Expression()
		if n.Kind == unstable.KeyValue {
			x.keyValue(current, n)
			continue
		}
		current = ""
		for it := n.Key(); it.Next(); {
			current = current.child(string(it.Node().Data))
			x.note(current, it.Node())
			if n.Kind == unstable.ArrayTable && it.IsLast() {
				lengths[current]++
			}
			if length := lengths[current]; length > 0 {
				current = current.index(length - 1)
				x.note(current, it.Node())
			}
		}
	}
}

func (x lineIndex) keyValue(k key, n *unstable.Node) {
	for it := n.Key(); it.Next(); {
		k = k.child(string(it.Node().Data))
		x.note(k, it.Node())
	}
	x.value(k, n.Value())
}

func (x lineIndex) value(k key, n *unstable.Node) {
	for i, it := 0, n.Children(); it.Next(); i++ {
		if n.Kind == unstable.InlineTable {
			x.keyValue(k, it.Node())
		} else {
			x.note(k.index(i), it.Node())
			x.value(k.index(i), it.Node())
		}
	}
}

func (x lineIndex) note(k key, n *unstable.Node) {
	if x.keys[k] == 0 && n.Raw.Length > 0 {
		x.keys[k] = x.text.At(int(n.Raw.Offset))
	}
}

package sheet

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
)

// Nearly all of a large workbook is rows and strings in the plainest form, on which encoding/xml would spend most
// of an import's time. This file reads that form alone: printable ASCII, with no entity, prefix, comment or space
// between tags. It passes over anything else, so that encoding/xml reads it or finds it damaged.

// readPlain gives read the elements that follow e, for as long as it takes them. Each ends in the closing tag.
// It must come straight after decode, when the decoder has read nothing ahead.
func (e *element) readPlain(closing string, read func(text string) (taken bool, _ error)) error {
	const longest = 8 << 10
	for end := []byte(closing); ; {
		ahead, err := e.source.Peek(longest)
		if err != nil && !errors.Is(err, io.EOF) {
			return errDamaged
		}
		i := bytes.Index(ahead, end)
		if i < 0 {
			return nil
		}
		if taken, err := read(string(ahead[:i])); err != nil || !taken {
			return err
		}
		_, _ = e.source.Discard(i + len(closing)) // Peek has buffered it
	}
}

// plainString reads a shared string, up to its closing tag.
func plainString(text string) (_ xmlText, ok bool) {
	s := scanner{rest: text}
	s.need("<si>")
	value := s.textElement()
	return xmlText{Text: value}, s.done()
}

// plainRow reads a row, up to its closing tag. It uses the memory of the row's cells again.
func plainRow(text string, row *xmlRow) (ok bool) {
	s := scanner{rest: text}
	*row = xmlRow{Cells: row.Cells[:0]}
	s.need("<row")
	for s.take(" ") {
		switch name, value := s.attribute(); name {
		case "r":
			row.Number = int(s.number(value))
		case "hidden":
			hidden, err := strconv.ParseBool(value)
			row.Hidden = hidden
			s.require(err == nil)
		}
	}
	s.need(">")
	for s.take("<c") {
		row.Cells = append(row.Cells, s.cell())
	}
	return s.done()
}

// scanner reads XML from its start. Once it has failed, it takes nothing more.
type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) done() bool { return !s.failed && s.rest == "" }

func (s *scanner) require(condition bool) {
	if !condition {
		s.rest, s.failed = "", true
	}
}

func (s *scanner) take(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

func (s *scanner) need(prefix string) { s.require(s.take(prefix)) }

// until takes the characters that stand for themselves, up to the first that is stop.
func (s *scanner) until(stop byte) string {
	for i := range len(s.rest) {
		if c := s.rest[i]; c == stop || c < ' ' || c > '~' || c == '<' || c == '>' || c == '&' {
			taken := s.rest[:i]
			s.rest = s.rest[i:]
			return taken
		}
	}
	s.require(false)
	return ""
}

func (s *scanner) attribute() (name, value string) {
	name = s.until('=')
	notLetter := func(r rune) bool { return r|' ' < 'a' || r|' ' > 'z' }
	s.require(name != "" && !strings.ContainsFunc(name, notLetter) || name == "x14ac:dyDescent") // on all Excel's rows
	s.need(`="`)
	value = s.until('"')
	s.need(`"`)
	return name, value
}

func (s *scanner) number(text string) uint {
	n, err := strconv.ParseUint(text, 10, 31)
	s.require(err == nil)
	return uint(n)
}

func (s *scanner) textElement() string {
	s.require(s.take("<t>") || s.take(`<t xml:space="preserve">`))
	text := s.until('<')
	s.need("</t>")
	return strings.Clone(text) // so that the XML around it is not kept
}

// cell reads what follows "<c". A formula is not plain.
func (s *scanner) cell() (c xmlCell) {
	for s.take(" ") {
		switch name, value := s.attribute(); name {
		case "r":
			c.Reference = value
		case "t":
			c.Type = value
		case "s":
			c.Style = s.number(value)
		}
	}
	if s.take("/>") {
		return c
	}
	s.need(">")
	if s.take("<v>") {
		c.Value = new(strings.Clone(s.until('<')))
		s.need("</v>")
	} else if s.take("<is>") {
		c.Inline.Text = s.textElement()
		s.need("</is>")
	}
	s.need("</c>")
	return c
}

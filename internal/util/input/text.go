// Package input helps to read files that people write: it undoes what editors do to
// text, and guesses what a misspelt word was meant to be.
package input

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// EncodingError says where a file stops being text.
type EncodingError struct{ Line int }

func (*EncodingError) Error() string { return "this is not UTF-8 text: save the file as UTF-8" }

// Text returns a UTF-8, UTF-16 or UTF-32 file as UTF-8, with LF line ends and no byte-order
// mark. A legacy code page is refused, because a wrong guess would change a password.
func Text(data []byte) ([]byte, *EncodingError) {
	if enc := wideEncoding(data); enc != nil {
		var err error
		if data, err = enc.NewDecoder().Bytes(data); err != nil {
			return nil, &EncodingError{Line: 1}
		}
	}
	data = bytes.TrimLeft(data, "\ufeff")
	data = bytes.TrimSuffix(data, []byte("\x1a")) // DOS tools end a file with Ctrl-Z
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	if !utf8.Valid(data) {
		return nil, &EncodingError{Line: firstInvalidLine(data)}
	}
	return data, nil
}

func firstInvalidLine(data []byte) int {
	number := 1
	for line := range bytes.Lines(data) {
		if !utf8.Valid(line) {
			break
		}
		number++
	}
	return number
}

// wideEncoding goes by the byte-order mark, or else by the zeros in a first ASCII character.
func wideEncoding(data []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	switch {
	case len(data) < 2:
		return nil
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe"), data[0] != 0 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xfe\xff"), data[0] == 0 && data[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// Lines finds the line of a byte offset.
type Lines struct{ ends []int }

// NewLines indexes text that has LF line ends.
func NewLines(text []byte) Lines {
	ends := make([]int, 0, bytes.Count(text, []byte("\n")))
	for i, b := range text {
		if b == '\n' {
			ends = append(ends, i)
		}
	}
	return Lines{ends}
}

// At returns the line, counted from 1, that holds the offset.
func (l Lines) At(offset int) int {
	before, _ := slices.BinarySearch(l.ends, offset)
	return before + 1
}

// Package input helps to read files that people write: it undoes what editors do to
// text, and guesses what a misspelt word was meant to be.
package input

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// EncodingError says where a file stops being text.
type EncodingError struct {
	Line int
	// Wide says that no part of the file is readable, because its first character holds a zero byte.
	Wide bool
}

func (e *EncodingError) Error() string {
	if e.Wide {
		return "this looks like UTF-32, or like UTF-16 without a byte-order mark: save the file as UTF-8"
	}
	return "this is not UTF-8 text: save the file as UTF-8"
}

// Text is [Decode] for a file in UTF-8. No code page is guessed, because a wrong guess would change a password.
func Text(data []byte) ([]byte, *EncodingError) { return Decode(data, encoding.Nop) }

// Decode returns a file as UTF-8 with LF line ends. A byte-order mark of UTF-8 or UTF-16 overrides the
// given encoding. The checks only refuse, and never try another encoding. The text comes back even with
// an error, for a caller that needs only part of it. It may share the memory of data.
func Decode(data []byte, enc encoding.Encoding) ([]byte, *EncodingError) {
	text, err := data, error(nil)
	if enc != encoding.Nop || bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		text, _, err = transform.Bytes(unicode.BOMOverride(enc.NewDecoder()), data)
	}
	text = bytes.TrimLeft(text, "\ufeff")         // some tools add a second mark
	text = bytes.TrimSuffix(text, []byte("\x1a")) // DOS tools end a file with Ctrl-Z
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	switch {
	case bytes.IndexByte(text[:min(len(text), utf8.UTFMax)], 0) >= 0:
		return text, &EncodingError{Line: 1, Wide: true}
	case err != nil || !utf8.Valid(text):
		return text, &EncodingError{Line: firstInvalidLine(text)}
	}
	return text, nil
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

// ReadSmallFile reads a file that holds what, such as a "key". The limit stops at a path
// such as /dev/urandom.
func ReadSmallFile(path string, limit int, what string) ([]byte, error) {
	f, err := os.Open(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%s is too long to be a %s", path, what)
	}
	return data, err
}

package parse

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// quotedCharacter is the part of encoding/json's message that could come from a password.
var quotedCharacter = regexp.MustCompile(`^invalid character '(\\.[0-9a-f]*|.)'`)

// reportSyntax reports the first fault of text that is not valid JSON.
func (j *jsonReader) reportSyntax(text []byte) {
	err := json.Unmarshal(text, new(json.RawMessage))
	offset := 0
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = min(max(int(syntax.Offset)-1, 0), len(text)-1)
	}
	column := utf8.RuneCount(text[bytes.LastIndexByte(text[:offset], '\n')+1:offset]) + 1
	where := fmt.Sprintf("%s, column %d", lineName(j.lines.At(offset)), column)
	j.Fail(where, "", "not valid JSON: %s", syntaxCause(err.Error(), bytes.TrimSpace(text[:offset]), text[offset:]))
}

func syntaxCause(message string, before, rest []byte) string {
	first, _ := utf8.DecodeRune(rest)
	switch {
	case !quotedCharacter.MatchString(message):
		return "the file is cut short, or a bracket or quote is not closed"
	case strings.Contains(message, "escape"):
		return `a backslash in text must be written \\`
	case strings.Contains(message, "in string literal"):
		return "a quote is not closed, or the text holds a raw tab or control character"
	case bytes.HasSuffix(before, []byte(",")) && (first == '}' || first == ']'):
		return "remove the comma before this closing bracket"
	case first == '/' || first == '#':
		return "remove the comment"
	case first == '\'' || first == '“' || first == '”' || first == '‘':
		return `text needs straight double quotes (")`
	case first == '\u00a0':
		return "replace the no-break space (U+00A0) with a plain one"
	case first == '`':
		return "remove the Markdown code fence"
	case bytes.HasSuffix(before, []byte(":")) && unicode.IsLetter(first):
		return "a value is text in quotes, a number, true, false or null; not NaN, None or a bare word"
	case len(before) == 0:
		return "an inventory starts with { or ["
	}
	return quotedCharacter.ReplaceAllString(message, "unexpected character")
}

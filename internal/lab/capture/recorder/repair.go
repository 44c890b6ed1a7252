package recorder

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
)

var (
	// token is a string, a comma before a closing bracket, or a bare word.
	token = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|,\s*[\]}]|[-+.0-9A-Za-z]+`)
	// special is an escape, sound or not, or a control character.
	special = regexp.MustCompile(`\\(?:u[0-9A-Fa-f]{4}|["\\/bfnrt])?|[\x00-\x1f]`)
)

// repairJSON makes valid JSON of what the Redfish client tolerates: a byte order mark, trailing commas,
// words such as NaN, and raw line ends or lone backslashes in strings.
func repairJSON(data []byte) []byte {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if json.Valid(data) {
		return data
	}
	return token.ReplaceAllFunc(data, func(t []byte) []byte {
		switch {
		case json.Valid(t):
			return t
		case t[0] == ',':
			return t[1:]
		case t[0] != '"':
			return []byte("null")
		}
		return special.ReplaceAllFunc(t, func(s []byte) []byte {
			if len(s) > 1 {
				return s
			}
			return fmt.Appendf(nil, `\u%04x`, s[0])
		})
	})
}

package api

import (
	"fmt"
	"strings"
	"testing"
)

func TestCheckShape(t *testing.T) {
	t.Parallel()
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	list := func(n int) string { return "[" + strings.Repeat("0,", n-1) + "0]" }
	const values = maxMembers + 10
	for name, c := range map[string]struct{ body, want string }{
		"empty":              {"", "<nil>"},
		"deep enough":        {nested(maxDepth), "<nil>"},
		"too deep":           {"\ufeff " + nested(maxDepth+1), "nests deeper"},
		"too deep in UTF-16": {strings.Repeat("[\x00", maxDepth+1), "nests deeper"},
		"brackets in text":   {`["\"` + strings.Repeat("[", 99) + `"]`, "<nil>"},
		"after a backslash":  {`["\\",` + nested(maxDepth) + `]`, "nests deeper"},
		"closed too often":   {"[]]]]" + nested(maxDepth+1), "nests deeper"},
		"long enough":        {list(maxMembers), "<nil>"},
		"too long":           {list(maxMembers + 1), "members"},
		"too many in all":    {"[" + list(maxMembers) + "," + list(10) + "]", "values"},
		"not JSON":           {"mac" + strings.Repeat(",", values+1), "<nil>"},
	} {
		if got := fmt.Sprint(checkShape([]byte(c.body), values)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

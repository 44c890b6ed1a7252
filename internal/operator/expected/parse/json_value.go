package parse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/util/input"
)

// object passes on each known member that is not null, with its name and its path in the entry.
func (j *jsonReader) object(v gjson.Result, path string, known *keys, member func(name, field string, v gjson.Result)) {
	if !v.IsObject() {
		j.Fail(j.At, path, "want an object, not %s", describe(v))
		return
	}
	seen := make([]string, 0, 16)
	for key, value := range v.ForEach {
		where := j.At
		if known == documentKeys {
			where = j.lineOf(key)
		}
		name := known.resolve(key.Str)
		field := name
		if path != "" {
			field = path + "." + name
		}
		switch {
		case name == "":
			j.unknownKey(where, key.Str, known)
		case slices.Contains(seen, name): // most parsers would keep the last in silence
			j.Fail(where, field, "is given twice: keep one")
		default:
			seen = append(seen, name)
			if value.Type != gjson.Null {
				member(name, field, value)
			}
		}
	}
}

// array passes on each item with its path. A lone value counts as a list of one, which is how
// PowerShell writes such a list.
func (j *jsonReader) array(v gjson.Result, path string, item func(field string, v gjson.Result)) {
	if !v.IsArray() {
		if v.Type != gjson.String || input.Tidy(v.Str) != "" {
			item(path, v)
		}
		return
	}
	i := 0
	v.ForEach(func(_, value gjson.Result) bool {
		item(path+"["+strconv.Itoa(i)+"]", value)
		i++
		return j.fitsList(path, i)
	})
}

// fitsList refuses a list within an entry that has grown too long.
func (j *jsonReader) fitsList(path string, items int) bool {
	if items > expected.MaxListItems {
		j.Fail(j.At, path, "has more than %d items", expected.MaxListItems)
	}
	return items <= expected.MaxListItems
}

// cell takes a number or a boolean as it is written: an all-digit serial often loses its quotes.
func (j *jsonReader) cell(field string, v gjson.Result) expected.Cell {
	switch v.Type {
	case gjson.String:
		return expected.Cell{Field: field, Text: v.Str}
	case gjson.Null:
		return expected.Cell{Field: field}
	case gjson.JSON:
		j.Fail(j.At, field, "want a single value, not %s", describe(v))
		return expected.Cell{Field: field, Refused: true}
	default:
		return expected.Cell{Field: field, Text: v.Raw}
	}
}

// exactCell is for values of which every character counts. A number other than plain digits has
// been through some program's arithmetic, and a boolean may once have been "yes".
func (j *jsonReader) exactCell(field string, v gjson.Result) expected.Cell {
	if v.IsBool() || v.Type == gjson.Number && strings.ContainsAny(v.Raw, "-+.eE") {
		j.Fail(j.At, field, "want text in quotes, not %s", describe(v))
		return expected.Cell{Field: field, Refused: true}
	}
	return j.cell(field, v)
}

func (j *jsonReader) cells(path string, v gjson.Result) (cells []expected.Cell) {
	j.array(v, path, func(field string, v gjson.Result) { cells = append(cells, j.exactCell(field, v)) })
	return cells
}

// describe names a value's type without showing the value.
func describe(v gjson.Result) string {
	switch {
	case v.IsArray():
		return "an array"
	case v.IsObject():
		return "an object"
	case v.IsBool():
		return "true or false"
	case v.Type == gjson.Number:
		return "a number"
	case v.Type == gjson.String:
		return "text"
	}
	return "null"
}

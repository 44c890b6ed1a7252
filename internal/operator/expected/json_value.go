package expected

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/util/input"
)

// object passes on each known member that is not null, with its name and its path in the entry.
func (j *jsonReader) object(v gjson.Result, path string, known *keys, member func(name, field string, v gjson.Result)) {
	if !v.IsObject() {
		j.fail(j.at, path, "want an object, not %s", describe(v))
		return
	}
	seen := make([]string, 0, 16)
	v.ForEach(func(key, value gjson.Result) bool {
		where := j.at
		if known == documentKeys {
			where = j.lineOf(key)
		}
		name, ok := known.resolve(key.Str)
		if !ok {
			j.unknownKey(where, key.Str, known)
			return true
		}
		field := name
		if path != "" {
			field = path + "." + name
		}
		if slices.Contains(seen, name) { // most parsers would keep the last in silence
			j.fail(where, field, "is given twice: keep one")
			return true
		}
		if seen = append(seen, name); value.Type != gjson.Null {
			member(name, field, value)
		}
		return true
	})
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
	if items > maxListItems {
		j.fail(j.at, path, "has more than %d items", maxListItems)
	}
	return items <= maxListItems
}

// cell takes a number or a boolean as it is written: an all-digit serial often loses its quotes.
func (j *jsonReader) cell(field string, v gjson.Result) cell {
	switch v.Type {
	case gjson.String:
		return cell{field: field, text: v.Str}
	case gjson.Null:
		return cell{field: field}
	case gjson.JSON:
		j.fail(j.at, field, "want a single value, not %s", describe(v))
		return cell{field: field, refused: true}
	default:
		return cell{field: field, text: v.Raw}
	}
}

// exactCell is for values of which every character counts. A number other than plain digits has
// been through some program's arithmetic, and a boolean may once have been "yes".
func (j *jsonReader) exactCell(field string, v gjson.Result) cell {
	if v.IsBool() || v.Type == gjson.Number && strings.ContainsAny(v.Raw, "-+.eE") {
		j.fail(j.at, field, "want text in quotes, not %s", describe(v))
		return cell{field: field, refused: true}
	}
	return j.cell(field, v)
}

func (j *jsonReader) cells(path string, v gjson.Result) (cells []cell) {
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

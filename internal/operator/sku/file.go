package sku

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// Format writes SKUs as the TOML that Parse reads.
func Format(skus []inventory.SKU) string {
	var b strings.Builder
	// Stored text has only printable characters, which Go and TOML quote alike.
	text := func(key, value string) {
		if value != "" {
			fmt.Fprintf(&b, "%s = %q\n", key, value)
		}
	}
	for _, s := range skus {
		b.WriteString("\n[[sku]]\n")
		text("name", s.Name)
		text("description", s.Description)
		text("model", s.Model)
		for _, p := range s.Parts {
			fmt.Fprintf(&b, "\n[[sku.parts]]\nkind = %q\ncount = %d\n", p.Kind, p.Count)
			text("model", p.Model)
			text("part_number", p.PartNumber)
			text("capacity", Capacity(p.Kind, p.CapacityBytes))
			if p.Lanes > 0 {
				fmt.Fprintf(&b, "lanes = %d\n", p.Lanes)
			}
			if len(p.Locations) > 0 {
				fmt.Fprintf(&b, "locations = [%s]\n", strings.Join(column.Of(p.Locations, strconv.Quote), ", "))
			}
		}
	}
	return strings.TrimPrefix(b.String(), "\n")
}

// Parse reads Muster's TOML, the JSON that its commands print, or NICo's JSON. The error has a line for each fault.
func Parse(file string, data []byte) (_ []inventory.SKU, warnings []string, _ error) {
	document, err := decode(file, data)
	if err != nil {
		return nil, nil, err
	}
	r := reader{checker{expected.Report{FileName: file}}}
	var skus []inventory.SKU
	for i, t := range r.skuTables(document) {
		if _, fromNICo := t.values["components"]; fromNICo {
			skus = append(skus, r.nicoSKU(i, t))
		} else {
			skus = append(skus, r.sku(i, t))
		}
	}
	// A value that could not be read would only be reported again as missing.
	if len(r.Problems) == 0 {
		skus = r.all(skus)
	}
	warnings, err = r.Result()
	return skus, warnings, err
}

func decode(file string, data []byte) (document any, _ error) {
	text, notText := input.Text(data)
	if notText != nil {
		return nil, fmt.Errorf("%s: line %d: %w", file, notText.Line, notText)
	}
	// TOML also starts with a bracket, but never with a brace.
	if start := bytes.TrimLeft(text, "[ \t\n"); bytes.HasPrefix(start, []byte("{")) {
		if err := json.Unmarshal(text, &document); err != nil {
			return nil, fmt.Errorf("%s: %s", file, describeJSONError(text, err))
		}
		return document, nil
	}
	text, err := config.TOMLText(file, text)
	if err != nil {
		return nil, err
	}
	return document, toml.Unmarshal(text, &document)
}

func describeJSONError(text []byte, err error) string {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf("line %d: not valid JSON: %v", input.NewLines(text).At(int(syntax.Offset)-1), err)
	}
	return "not valid JSON: " + err.Error()
}

// reader gives types to a decoded document, and reports every key and value that does not fit.
type reader struct{ checker }

// table is a TOML table or a JSON object, and its place for messages.
type table struct {
	where  string
	values map[string]any
}

// skuTables finds the SKUs in a document: a list, one SKU alone, or a list under a key.
func (r *reader) skuTables(document any) []table {
	top, isTable := document.(map[string]any)
	if !isTable {
		return r.tables(table{values: map[string]any{"sku": document}}, "sku")
	}
	for _, key := range []string{"sku", "skus", "items"} {
		if _, ok := top[key]; ok {
			t := table{values: top}
			r.allow(t, key, "next")
			return r.tables(t, key)
		}
	}
	if len(top) == 0 {
		return nil
	}
	return []table{{values: top}}
}

func (r *reader) sku(index int, t table) inventory.SKU {
	name, _ := t.values["name"].(string) // Any other type is reported below.
	t.where = placeOf(index, name)
	r.allow(t, "name", "description", "model", "parts", "entries")
	s := inventory.SKU{Name: r.str(t, "name"), Description: r.str(t, "description"), Model: r.str(t, "model")}
	for i, part := range r.tables(t, "parts") {
		part.where = placeOfPart(t.where, i)
		s.Parts = append(s.Parts, r.part(part))
	}
	return s
}

func (r *reader) part(t table) inventory.SKUPart {
	r.allow(t, "kind", "count", "model", "part_number", "capacity", "capacity_bytes", "lanes", "locations")
	p := inventory.SKUPart{
		Kind: r.kind(t.where, inventory.PartKind(r.str(t, "kind"))), Count: r.count(t),
		Model: r.str(t, "model"), PartNumber: r.str(t, "part_number"),
		CapacityBytes: r.number(t, "capacity_bytes"), Lanes: int(r.number(t, "lanes")),
	}
	if typed, given := t.values["capacity"]; given {
		bytes, err := parseCapacity(p.Kind, input.Tidy(fmt.Sprint(typed)))
		switch {
		case p.CapacityBytes != 0:
			r.Fail(t.where, "capacity", "is given beside capacity_bytes: keep one of the two")
		case err != nil:
			r.Fail(t.where, "capacity", "is %s: %v", expected.Quote(fmt.Sprint(typed)), err)
		}
		p.CapacityBytes = bytes
	}
	for _, item := range listOf(t.values["locations"]) {
		p.Locations = append(p.Locations, r.str(table{t.where, map[string]any{"locations": item}}, "locations"))
	}
	return p
}

// allow reports every other key, since a misspelt key would leave something unchecked.
func (r *reader) allow(t table, known ...string) {
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		if slices.Contains(known, key) {
			continue
		}
		if meant, ok := input.Closest(key, known); ok {
			r.Fail(t.where, expected.Quote(key), "unknown key; did you mean %s?", meant)
		} else {
			r.Fail(t.where, expected.Quote(key), "unknown key; the keys here are %s", strings.Join(known, ", "))
		}
	}
}

// listOf takes a value that stands alone for a list of one.
func listOf(value any) []any {
	if list, isList := value.([]any); isList || value == nil {
		return list
	}
	return []any{value}
}

func (r *reader) tables(t table, key string) (tables []table) {
	for _, item := range listOf(t.values[key]) {
		values, ok := item.(map[string]any)
		if !ok {
			r.Fail(t.where, key, "want a list of tables, as `muster sku export` writes")
			return nil
		}
		tables = append(tables, table{t.where, values})
	}
	return tables
}

func (r *reader) str(t table, key string) string {
	value, ok := t.values[key].(string)
	if !ok && t.values[key] != nil {
		r.Fail(t.where, key, "want text in quotes")
	}
	return value
}

// count insists on the key, since a count of 0 forbids a part.
func (r *reader) count(t table) int {
	if t.values["count"] == nil {
		r.Fail(t.where, "count", "is missing")
	}
	return int(r.number(t, "count"))
}

func (r *reader) number(t table, key string) int64 {
	const exactInFloat = 1 << 53
	switch value := t.values[key].(type) {
	case nil:
		return 0
	case int64:
		return value
	case float64:
		if value == math.Trunc(value) && math.Abs(value) <= exactInFloat {
			return int64(value)
		}
	case string:
		if n, err := strconv.ParseInt(input.Tidy(value), 10, 64); err == nil {
			return n
		}
	}
	r.Fail(t.where, key, "want a whole number")
	return 0
}

package config

import (
	"encoding"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// decode stores a value from go-toml in dst. A faulty value is reported, and dst keeps its default.
//
// The manual promises all of a file's errors at once, which go-toml's own decoding into a struct cannot
// give: with v2.4.3, a file with three wrong types gets one error. It also refuses the "8" of a variable
// for a number.
func (l *loader) decode(k key, value any, dst reflect.Value) {
	entries, gotTable := value.(table)
	items, gotList := value.([]any)
	switch t := dst.Type(); {
	case (isTable(t) || t.Kind() == reflect.Map) && !gotTable:
		l.fail(k, "want a table, not %s", describe(value))
	case t.Kind() == reflect.Slice && !gotList:
		l.fail(k, "want a list in [brackets], not %s", describe(value))
	case isTable(t):
		l.decodeStruct(k, entries, dst)
	case t.Kind() == reflect.Map:
		l.decodeMap(k, entries, dst)
	case t.Kind() == reflect.Slice:
		dst.Set(reflect.MakeSlice(t, len(items), len(items)))
		for i, item := range items {
			l.decode(k.index(i), item, dst.Index(i))
		}
	case t.Kind() == reflect.Pointer:
		target := reflect.New(t.Elem())
		l.decode(k, value, target.Elem())
		if !l.failed[k] {
			dst.Set(target)
		}
	default:
		if err := decodeScalar(value, dst); err != nil {
			l.fail(k, "%v", err)
		}
	}
}

func (l *loader) decodeStruct(k key, entries table, dst reflect.Value) {
	known := maps.Collect(fields(dst.Type()))
	for name, value := range sorted(entries) {
		if n, ok := value.(int64); ok && dst.Type() == reflect.TypeFor[PoolRange]() {
			value = strconv.FormatInt(n, 10) // bounds are text only so that they can be addresses
		}
		if f, ok := known[name]; ok {
			l.decode(k.child(name), value, dst.FieldByIndex(f.Index))
			continue
		}
		meant, ok := input.Closest(name, slices.Sorted(maps.Keys(known)))
		if !ok {
			l.fail(k.child(name), "unknown key; %s", elsewhere(name, dst.Type()))
			continue
		}
		l.fail(k.child(name), "unknown key; did you mean %s?", meant)
		if _, given := entries[meant]; !given {
			l.failed[k.child(meant)] = true // so that it is not reported as missing too
		}
	}
}

// elsewhere looks for a key that was put under the wrong table, and else lists the right ones.
func elsewhere(name string, here reflect.Type) string {
	var homes, keys []string
	for top, f := range fields(reflect.TypeFor[Config]()) {
		t := f.Type
		if top == name {
			homes = append(homes, top+", above the first table")
		}
		if t.Kind() == reflect.Map {
			top, t = top+".NAME", t.Elem()
		}
		if isTable(t) {
			if _, ok := maps.Collect(fields(t))[name]; ok {
				homes = append(homes, top+"."+name)
			}
		}
	}
	if len(homes) > 0 {
		return "did you mean " + strings.Join(homes, " or ") + "?"
	}
	for name := range fields(here) {
		keys = append(keys, name)
	}
	return "did you mean one of " + strings.Join(keys, ", ") + "?"
}

func (l *loader) decodeMap(k key, entries table, dst reflect.Value) {
	dst.Set(reflect.MakeMap(dst.Type()))
	for name, value := range sorted(entries) {
		if strings.TrimSpace(name) == "" || hasControl(name) {
			l.fail(k.child(name), "a name cannot be blank or hold a control character")
			continue
		}
		elem := reflect.New(dst.Type().Elem())
		if n, ok := elem.Interface().(*Network); ok {
			*n = defaultNetwork()
		}
		l.decode(k.child(name), value, elem.Elem())
		dst.SetMapIndex(reflect.ValueOf(name), elem.Elem())
	}
}

// decodeScalar takes numbers and booleans as text too, which is how variables give them.
// It quotes no value that is bound for a string, as that may be a password.
func decodeScalar(value any, dst reflect.Value) error {
	switch text, isText := value.(string); {
	case dst.Kind() == reflect.Interface:
		dst.Set(reflect.ValueOf(value))
		return nil
	case dst.Kind() == reflect.Bool:
		return decodeBool(value, dst)
	case dst.CanInt() || dst.CanUint():
		return decodeInteger(value, dst)
	case isText:
		return decodeText(text, dst)
	case dst.Type() == reflect.TypeFor[Duration]() && value == int64(0):
		dst.SetZero()
		return nil
	case dst.Type() == reflect.TypeFor[Duration]():
		return fmt.Errorf(`want a number and a unit in quotes, as in "30s", not %s`, describe(value))
	}
	return fmt.Errorf("want text in quotes, not %s", describe(value))
}

func decodeText(text string, dst reflect.Value) error {
	if p, ok := dst.Addr().Interface().(*inventory.Password); ok {
		*p = inventory.Password(text)
		return nil
	}
	text = input.Tidy(text)
	if hasControl(text) {
		return errors.New("holds a control character; text with a backslash goes in single quotes")
	}
	switch p := dst.Addr().Interface().(type) {
	case *netip.Addr:
		if p.UnmarshalText([]byte(text)) != nil || p.IsValid() && !p.Is4() {
			*p = netip.Addr{}
			return fmt.Errorf("%q is not an IPv4 address", text)
		}
	case *netip.Prefix:
		if p.UnmarshalText([]byte(text)) != nil || !p.Addr().Is4() {
			*p = netip.Prefix{}
			return fmt.Errorf(`%q is not an IPv4 prefix, such as "10.20.0.0/20"`, text)
		}
	case encoding.TextUnmarshaler:
		return p.UnmarshalText([]byte(text))
	default:
		dst.SetString(text)
	}
	return nil
}

func decodeBool(value any, dst reflect.Value) error {
	b, ok := value.(bool)
	if text, isText := value.(string); isText {
		var err error
		b, err = strconv.ParseBool(strings.TrimSpace(text))
		ok = err == nil
	}
	if !ok {
		return fmt.Errorf("want true or false, not %s", describe(value))
	}
	dst.SetBool(b)
	return nil
}

func decodeInteger(value any, dst reflect.Value) error {
	n, ok := value.(int64)
	if text, isText := value.(string); isText {
		var err error
		n, err = strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		ok = err == nil
	}
	switch {
	case !ok:
		return fmt.Errorf("want a whole number, not %s", describe(value))
	case dst.CanInt() && !dst.OverflowInt(n):
		dst.SetInt(n)
	case dst.CanUint() && n >= 0 && !dst.OverflowUint(uint64(n)):
		dst.SetUint(uint64(n))
	default:
		return fmt.Errorf("%d does not fit in %d bits", n, dst.Type().Bits())
	}
	return nil
}

// describe names a value's type without showing the value.
func describe(value any) string {
	switch value.(type) {
	case string:
		return "text"
	case int64:
		return "a number"
	case float64:
		return "a number with a fraction"
	case bool:
		return "true or false"
	case []any:
		return "a list"
	case table:
		return "a table"
	}
	return "a date or time"
}

func hasControl(s string) bool { return strings.ContainsFunc(s, unicode.IsControl) }

// Duration is written as a number and a unit, such as "30s".
type Duration struct{ time.Duration }

func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what [time.ParseDuration] does, a space before a unit, and whole days such as "7d".
func (d *Duration) UnmarshalText(text []byte) error {
	const day = 24 * time.Hour
	s := strings.TrimSpace(string(text))
	for _, unit := range []string{"d", "h", "m", "s"} {
		s = strings.NewReplacer(" "+unit, unit, unit+" ", unit).Replace(s)
	}
	if number, ok := strings.CutSuffix(s, "d"); ok {
		if n, err := strconv.ParseInt(number, 10, 64); err == nil && n >= 0 && n <= int64(math.MaxInt64/day) {
			d.Duration = time.Duration(n) * day
			return nil
		}
	}
	parsed, err := time.ParseDuration(s)
	if err != nil {
		return fmt.Errorf(`%q is not a duration: want a number and a unit (ms, s, m, h or d), as in "30s"`, text)
	}
	d.Duration = parsed
	return nil
}

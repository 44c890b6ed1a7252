package config

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// key is the path of a setting as messages show it: pools.fnn-asn.ranges[0].start.
type key string

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func keyOf(names ...string) key {
	var k key
	for _, name := range names {
		k = k.child(name)
	}
	return k
}

func (k key) child(name string) key {
	if !bareKey.MatchString(name) {
		name = strconv.Quote(name)
	}
	if k == "" {
		return key(name)
	}
	return k + "." + key(name)
}

func (k key) index(i int) key { return key(fmt.Sprintf("%s[%d]", k, i)) }

// parent may stop inside a quoted name. No setting has such a key, so a walk upwards passes over it.
func (k key) parent() key { return k[:max(strings.LastIndexAny(string(k), ".["), 0)] }

// fields yields a table's keys and their struct fields, in the order of declaration.
func fields(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		for f := range t.Fields() {
			if name := f.Tag.Get("toml"); name != "" && !yield(name, f) {
				return
			}
		}
	}
}

// isTable tells a struct with keys from one that is written as text, such as an address.
func isTable(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() > 0 && t.Field(0).Tag.Get("toml") != ""
}

// sorted walks a map by key, so that messages come in the same order every time.
func sorted[K cmp.Ordered, V any](m map[K]V) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for _, k := range slices.Sorted(maps.Keys(m)) {
			if !yield(k, m[k]) {
				return
			}
		}
	}
}

// SettingsOf returns, by key, the settings whose wakes tag names the phase. A table's tag covers all its keys.
func (c *Config) SettingsOf(phase inventory.Phase) map[string]any {
	settings := map[string]any{}
	var collect func(k key, v reflect.Value, wakes bool)
	collect = func(k key, v reflect.Value, wakes bool) {
		if isTable(v.Type()) {
			for name, f := range fields(v.Type()) {
				tagged := slices.Contains(strings.Fields(f.Tag.Get("wakes")), string(phase))
				collect(k.child(name), v.FieldByIndex(f.Index), wakes || tagged)
			}
		} else if wakes {
			settings[string(k)] = v.Interface()
		}
	}
	collect("", reflect.ValueOf(*c), false)
	return settings
}

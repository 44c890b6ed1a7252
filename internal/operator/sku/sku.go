// Package sku makes SKUs from machines, checks them, and reads and writes their files. It does no I/O.
//
// Begin with [Normalize], which every SKU passes before it is stored. sample.go makes a SKU from a good machine,
// file.go has Muster's own file, and nico.go takes what it can from NICo's.
package sku

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// Each of these limits is far above any real machine's needs.
const (
	// MaxFileBytes bounds a file of SKUs.
	MaxFileBytes = 4 << 20

	maxSKUs        = 1000
	maxParts       = 500
	maxCount       = 10_000
	maxLanes       = 32
	maxText        = 256
	maxDescription = 1000
	minCapacity    = 1 << 20
)

// Normalize returns the SKUs in the form that is stored. The error is [expected.Problems], which names the file.
func Normalize(file string, skus []inventory.SKU) ([]inventory.SKU, error) {
	c := checker{expected.Report{FileName: file}}
	skus = c.all(skus)
	_, err := c.Result()
	return skus, err
}

type checker struct{ expected.Report }

// placeOf names a SKU in a message, by its name if it has one.
func placeOf(index int, name string) string {
	if name == "" {
		return fmt.Sprintf("SKU %d", index+1)
	}
	return "SKU " + expected.Quote(name)
}

func placeOfPart(sku string, index int) string { return fmt.Sprintf("%s, part %d", sku, index+1) }

func (c *checker) all(skus []inventory.SKU) []inventory.SKU {
	if len(skus) == 0 || len(skus) > maxSKUs {
		c.Fail("", "", "there are %d SKUs: want from 1 to %d", len(skus), maxSKUs)
		return nil
	}
	skus = slices.Clone(skus)
	seen := map[string]bool{}
	for i := range skus {
		s := &skus[i]
		where := placeOf(i, s.Name)
		s.Name = c.text(where, "name", s.Name, maxText)
		// A description is only read by people, so its line breaks and the like are no reason to refuse a file.
		s.Description = text.Clean(input.Tidy(s.Description), math.MaxInt)
		s.Description = c.text(where, "description", s.Description, maxDescription)
		s.Model = c.text(where, "model", s.Model, maxText)
		switch {
		case s.Name == "":
			c.Fail(where, "name", "is missing")
		case seen[s.Name]:
			c.Fail(where, "name", "is given to two SKUs")
		}
		seen[s.Name] = true
		s.Parts = c.parts(where, s.Parts)
	}
	return skus
}

func (c *checker) parts(sku string, parts []inventory.SKUPart) []inventory.SKUPart {
	if len(parts) == 0 || len(parts) > maxParts {
		c.Fail(sku, "parts", "there are %d: want from 1 to %d", len(parts), maxParts)
		return nil
	}
	parts = slices.Clone(parts)
	for i := range parts {
		p, where := &parts[i], placeOfPart(sku, i)
		p.Kind = c.kind(where, p.Kind)
		p.Model = c.text(where, "model", p.Model, maxText)
		p.PartNumber = c.text(where, "part_number", p.PartNumber, maxText)
		var locations []string
		for _, location := range p.Locations {
			locations = append(locations, c.text(where, "locations", location, maxText))
		}
		p.Locations = locations
		if p.Count < 0 || p.Count > maxCount {
			c.Fail(where, "count", "is %d: want from 0 to %d", p.Count, maxCount)
		}
		if p.Lanes < 0 || p.Lanes > maxLanes {
			c.Fail(where, "lanes", "is %d: want a PCIe width, such as 16", p.Lanes)
		}
		if p.CapacityBytes != 0 && p.CapacityBytes < minCapacity {
			c.Fail(where, "capacity", "is %d bytes, which no part has: check its unit", p.CapacityBytes)
		}
		if j := slices.IndexFunc(parts[:i], func(other inventory.SKUPart) bool { return alike(*p, other) }); j >= 0 {
			c.Fail(where, "", "asks for the same as part %d: give them as one, with the whole count", j+1)
		}
	}
	return parts
}

// alike reports whether two lines of a SKU describe the same part.
func alike(a, b inventory.SKUPart) bool {
	return a.Kind == b.Kind && a.CapacityBytes == b.CapacityBytes && a.Lanes == b.Lanes &&
		strings.EqualFold(a.Model, b.Model) && strings.EqualFold(a.PartNumber, b.PartNumber)
}

func (c *checker) kind(where string, typed inventory.PartKind) inventory.PartKind {
	for _, kind := range inventory.PartKinds() {
		if input.Fold(string(kind)) == input.Fold(string(typed)) {
			return kind
		}
	}
	c.Fail(where, "kind", "is %s: want one of %s",
		expected.Quote(string(typed)), strings.Join(column.Strings(inventory.PartKinds()), ", "))
	return typed
}

func (c *checker) text(where, field, value string, limit int) string {
	value = input.Tidy(value)
	switch {
	case !utf8.ValidString(value) || strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) }):
		c.Fail(where, field, "holds a control character")
	case utf8.RuneCountInString(value) > limit:
		c.Fail(where, field, "is longer than %d characters", limit)
	}
	return value
}

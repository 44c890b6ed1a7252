package config

import (
	"slices"
	"strings"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// Model returns the settings for the vendor and model in a report. The model's letter case is
// ignored, and a vendor matches under any of its names: "Dell" is "Dell Inc.".
func (c *Config) Model(vendor, model string) (HostModel, bool) {
	var best string
	var found bool
	model = strings.TrimSpace(model)
	for name, m := range c.HostModels {
		// Loading refuses two matches; the first name decides for a Config built in code.
		if strings.EqualFold(m.Model, model) && (!found || name < best) && vendorKey(m.Vendor) == vendorKey(vendor) {
			best, found = name, true
		}
	}
	if !found {
		return HostModel{}, false
	}
	return c.HostModels[best], true
}

var (
	companyWords = []string{
		"co", "company", "computer", "corp", "corporation", "electronics", "emc", "global", "gmbh", "group",
		"inc", "international", "limited", "llc", "ltd", "systems", "technologies", "technology",
	}
	vendorAliases = map[string]string{
		"americanmegatrends":       "ami",
		"hewlettpackardenterprise": "hpe",
		"lenovoami":                "lenovo",
		"wiwynn":                   "nvidia", // builds GB200 trays
	}
)

// vendorKey is the same for all names of one vendor.
func vendorKey(vendor string) string {
	words := strings.FieldsFunc(vendor, func(r rune) bool { return r == ' ' || r == ',' || r == '.' })
	for len(words) > 1 && slices.Contains(companyWords, input.Fold(words[len(words)-1])) {
		words = words[:len(words)-1]
	}
	key := input.Fold(strings.Join(words, ""))
	if alias, ok := vendorAliases[key]; ok {
		return alias
	}
	return key
}

// Target returns the image to install: the default one, or else the only one.
func (c Component) Target() (Image, bool) {
	for _, image := range c.Known {
		if image.Default || len(c.Known) == 1 {
			return image, true
		}
	}
	return Image{}, false
}

// Covers reports whether the scope of changes includes the entry. Hardware with no entry (nil)
// has no rack or label, so it is in scope only when nothing narrows the scope.
func (ch Changes) Covers(e *inventory.Expected) bool {
	if e == nil {
		return len(ch.Racks) == 0 && len(ch.Labels) == 0
	}
	for name, want := range ch.Labels {
		if got, ok := e.Labels[name]; !ok || got != want {
			return false
		}
	}
	return len(ch.Racks) == 0 || slices.Contains(ch.Racks, e.Rack)
}

// SameVendor reports whether two names are one vendor's, as "Dell" and "Dell Inc." are.
func SameVendor(a, b string) bool { return vendorKey(a) == vendorKey(b) }

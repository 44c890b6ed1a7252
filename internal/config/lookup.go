package config

import (
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Model returns the settings for the vendor and model in a report.
func (c *Config) Model(vendor, model string) (HostModel, bool) {
	// Loading refuses two matches; the first name decides for a Config built in code.
	for _, m := range sorted(c.HostModels) {
		if m.Matches(vendor, model) {
			return m, true
		}
	}
	return HostModel{}, false
}

// Matches reports whether the table is for a report's vendor and model. The model's letter case is ignored.
func (m HostModel) Matches(vendor, model string) bool {
	return strings.EqualFold(m.Model, strings.TrimSpace(model)) && SameVendor(m.Vendor, vendor)
}

// SameVendor reports whether two names are one vendor's, as "Dell" and "Dell Inc." are.
func SameVendor(a, b string) bool { return redfish.VendorNamed(a).ID == redfish.VendorNamed(b).ID }

// Target returns the image to install: the default image, or else the only image.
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

// ChangesHardware reports whether any setting lets Muster write to a BMC.
func (c *Config) ChangesHardware() bool {
	return c.Credentials.Rotate != RotateOff || c.Changes.RepairClock || c.Changes.SetDPUMode ||
		c.Firmware.Autoupdate || c.Init.ApplyBIOS || c.Init.NetworkBoot || c.Init.Power
}

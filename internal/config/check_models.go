package config

import (
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/redfish"
)

var componentNames = []string{
	"bmc", "uefi", "cec", "nic", "cpldmb", "cpldpdb", "hgxbmc", "combinedbmcuefi", "gpu", "cx7",
}

func (l *loader) checkModels(c *Config) {
	seen := map[[2]string]key{}
	var anyThreshold, anyBIOS bool
	for name, m := range sorted(c.HostModels) {
		k := keyOf("host_models", name)
		l.checkModel(k, m)
		id := [2]string{redfish.VendorNamed(m.Vendor).ID, strings.ToLower(m.Model)}
		if first, ok := seen[id]; ok && m.Vendor != "" && m.Model != "" {
			l.fail(k.child("model"), "%s is for the same vendor and model: merge the two", first)
		}
		seen[id] = k
		for part, component := range sorted(m.Components) {
			at := k.child("components").child(part)
			l.checkComponentName(at, part)
			l.checkComponent(at, component, c.Firmware.Autoupdate)
			anyThreshold = anyThreshold || component.UpgradeWhenBelow != ""
		}
		anyBIOS = anyBIOS || len(m.BIOS) > 0
		m.Ordering = l.ordering(k.child("ordering"), m)
		c.HostModels[name] = m
	}
	if c.Firmware.Autoupdate && !anyThreshold {
		l.warn("firmware_global.autoupdate", "updates nothing, because no component has preingest_upgrade_when_below")
	}
	if c.Init.ApplyBIOS && !anyBIOS {
		l.warn("init.apply_bios", "sets nothing, because no model has a bios table")
	}
}

func (l *loader) checkModel(k key, m HostModel) {
	var spellings []string
	for _, vendor := range redfish.Vendors() {
		spellings = append(spellings, vendor.Spellings...)
	}
	if redfish.VendorNamed(m.Vendor).ID == "" {
		l.fail(k.child("vendor"), "is required: the vendor that muster probe shows")
	} else if meant, ok := input.Closest(m.Vendor, spellings); ok && !SameVendor(meant, m.Vendor) {
		l.warn(k.child("vendor"), "%q may match no machine; did you mean %s?", m.Vendor, meant)
	}
	if m.Model == "" {
		l.fail(k.child("model"), "is required: the model that muster probe shows")
	}
	if m.DPUCount != nil {
		l.between(k.child("dpu_count"), *m.DPUCount, 0, 64)
	}
	for name, value := range sorted(m.BIOS) {
		switch value.(type) {
		case string, int64, bool:
		case table:
			l.fail(k.child("bios").child(name), "want a value, not a table; a name that holds a dot goes in quotes")
		default:
			l.fail(k.child("bios").child(name), "want text, a whole number, true or false, not %s", describe(value))
		}
	}
}

func (l *loader) checkComponentName(k key, name string) {
	if meant, ok := input.Closest(name, componentNames); !ok {
		l.fail(k, "unknown component: want one of %s", strings.Join(componentNames, ", "))
	} else if meant != name {
		l.fail(k, "unknown component; did you mean %s?", meant)
	}
}

// ordering returns exactly the model's components: in the order given, then bmc, uefi and the rest by name.
func (l *loader) ordering(k key, m HostModel) []string {
	l.distinct(k, m.Ordering)
	for i, name := range m.Ordering {
		l.checkComponentName(k.index(i), name)
	}
	var order []string
	for _, name := range slices.Concat(m.Ordering, componentNames[:2], slices.Sorted(maps.Keys(m.Components))) {
		if _, ok := m.Components[name]; !ok || slices.Contains(order, name) {
			continue
		}
		order = append(order, name)
		if len(m.Ordering) > 0 && !slices.Contains(m.Ordering, name) {
			l.warn(k, "leaves out %s, which is updated after the listed components; remove its table to leave it alone",
				name)
		}
	}
	return order
}

func (l *loader) checkComponent(k key, c Component, autoupdate bool) {
	if c.ReportedAs == nil || c.ReportedAs.String() == "" {
		l.fail(k.child("current_version_reported_as"),
			"is required: a regular expression for the component's id in the firmware inventory")
	}
	if c.UpgradeWhenBelow != "" && !strings.ContainsAny(c.UpgradeWhenBelow, "0123456789") {
		l.fail(k.child("preingest_upgrade_when_below"), "%q is not a version", c.UpgradeWhenBelow)
	}
	known := k.child("known_firmware")
	for i := range c.Known {
		image := &c.Known[i]
		l.checkImage(known.index(i), image, autoupdate)
		for _, earlier := range c.Known[:i] {
			if image.Version == earlier.Version {
				l.fail(known.index(i).child("version"), "%q is listed twice", image.Version)
			}
			if image.Default && earlier.Default {
				l.fail(known.index(i).child("default"), "version %q is the default already", earlier.Version)
			}
		}
	}
	switch target, ok := c.Target(); {
	case !autoupdate:
	case !ok && c.UpgradeWhenBelow != "":
		l.fail(known, "autoupdate needs an image with default = true to replace versions below %q", c.UpgradeWhenBelow)
	case ok && target.Filename == "" && target.URL == "":
		l.fail(known.index(slices.Index(c.Known, target)).child("filename"),
			"autoupdate needs a filename or a url for the default image")
	}
}

func (l *loader) checkImage(k key, image *Image, autoupdate bool) {
	if image.Version == "" {
		l.fail(k.child("version"), "is required: the version that the BMC reports once the image is installed")
	}
	l.between(k.child("power_drains_needed"), image.PowerDrains, 0, 10)
	if image.URL != "" {
		l.url(k.child("url"), image.URL, "http", "https", "ftp", "sftp", "scp", "tftp", "nfs", "cifs")
	}
	// What only an update would trip over must not stop a read-only first pass.
	onUpdate := l.warn
	if autoupdate {
		onUpdate = l.fail
	}
	image.Checksum = strings.ToLower(image.Checksum)
	switch sum, err := hex.DecodeString(image.Checksum); {
	case image.Checksum == "":
		if image.Filename != "" {
			l.fail(k.child("checksum"), "is required with a filename: give the file's SHA-256, as sha256sum prints it")
		}
	case err != nil:
		l.fail(k.child("checksum"), "want pairs of hex digits only, as sha256sum prints them")
	case !slices.Contains([]int{16, 20, 32, 64}, len(sum)):
		onUpdate(k.child("checksum"), "has %d digits: want 64 (SHA-256), 32 (MD5), 40 (SHA-1) or 128 (SHA-512)",
			len(image.Checksum))
	}
}

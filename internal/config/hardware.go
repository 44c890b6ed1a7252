package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Changes holds the switches and the scope for changes to hardware. All are off by default.
type Changes struct {
	// Racks and Labels narrow every change, password rotation included, to the entries that
	// are in one of the racks and carry all of the labels. Empty means no narrowing.
	Racks  []string          `toml:"racks" wakes:"exploration inspection"`
	Labels map[string]string `toml:"labels" wakes:"exploration inspection"`

	RepairClock bool `toml:"repair_clock"`
	// MaxClockSkew is how far a BMC's clock may be off.
	MaxClockSkew Duration `toml:"max_clock_skew"`
	// SetDPUMode corrects a card's mode and power-cycles its host.
	SetDPUMode bool `toml:"set_dpu_mode"`

	// PowerOnInterval is the least time between two power-ons in one rack; 0 is no limit.
	PowerOnInterval Duration `toml:"power_on_interval"`
	// SettleTime is how long a drained host stays off, and how long an action gets to show.
	// It protects hardware, so it is apart from the intervals that an operator shortens for speed.
	SettleTime Duration `toml:"settle_time"`
	// ShutdownTimeout is how long an operating system gets to shut down or restart, before it is forced.
	ShutdownTimeout Duration `json:"-" toml:"shutdown_timeout"`
}

// MaxFlashConversations bounds the uploads and polls that a replica has in flight, however many flashes run.
const MaxFlashConversations = 1024

type Firmware struct {
	Autoupdate bool `toml:"autoupdate"`
	// RunInterval is the longest gap between polls of a running task.
	RunInterval Duration `toml:"run_interval"`
	// ConcurrencyLimit is how many endpoints are flashed or reset at once, site-wide; 0 is no limit.
	ConcurrencyLimit int `toml:"concurrency_limit"`
	// MaxUploads is how many images are on their way to BMCs at once, site-wide.
	MaxUploads int `json:"-" toml:"max_uploads"`
	// Directory is where a relative filename is looked for.
	Directory string `toml:"firmware_directory"`
	// MaxAttempts bounds the uploads of one image to one endpoint.
	MaxAttempts int `toml:"max_attempts"`
	// FailureLimit is how many endpoints may fail an image in a row before its roll-out stops.
	FailureLimit   int      `toml:"failure_limit"`
	NoResetRetries bool     `toml:"no_reset_retries"`
	UploadTimeout  Duration `toml:"upload_timeout"`
	TaskTimeout    Duration `toml:"task_timeout"`
	// ResetTimeout is how long a reset may take to show the new version or mode.
	ResetTimeout Duration `toml:"reset_timeout"`
}

// Conversations is how many uploads and polls a replica has in flight at most.
// A flash that waits holds none, so without a limit a few hundred serve any number of flashes.
func (f Firmware) Conversations() int {
	return min(cmp.Or(f.ConcurrencyLimit, max(f.MaxUploads, 256)), MaxFlashConversations)
}

// Init chooses the steps between created and ready. With none, a machine is ready at once.
type Init struct {
	// ApplyBIOS sets the attributes of the model's bios table.
	ApplyBIOS   bool `toml:"apply_bios"`
	NetworkBoot bool `toml:"network_boot"`
	// Power lets Muster power a host on, and restart it so that settings take effect.
	Power       bool `toml:"power" wakes:"preingestion identification inspection"`
	WaitForDHCP bool `toml:"wait_for_dhcp"`
	// POSTTime is how long a host that was powered on is given to start, if its BMC shows nothing of POST.
	POSTTime Duration `json:"-" toml:"post_time"`
	// StepTimeout is when a step counts as late, and PollInterval the gap between looks at a waiting one.
	StepTimeout  Duration `toml:"step_timeout"`
	PollInterval Duration `toml:"poll_interval"`
}

// HostModel is what the site wants of one vendor's model, whatever its kind.
type HostModel struct {
	Vendor string `toml:"vendor"`
	Model  string `toml:"model"`
	// DPUCount is the least number of DPUs that such a host has.
	DPUCount *int `toml:"dpu_count"`
	// Ordering is the order in which components are updated. It names every component.
	Ordering   []string             `toml:"ordering"`
	Components map[string]Component `toml:"components"`
	// BIOS maps attribute names to a string, an int64 or a bool.
	BIOS map[string]any `toml:"bios"`
}

// Component is the baseline for one piece of firmware.
type Component struct {
	// ReportedAs matches the ids or names of the firmware inventory's entries; the oldest of them decides.
	ReportedAs *regexp.Regexp `toml:"current_version_reported_as"`
	// UpgradeWhenBelow is the oldest acceptable version. Without it the component is never too old.
	UpgradeWhenBelow string  `toml:"preingest_upgrade_when_below"`
	Known            []Image `toml:"known_firmware"`
}

// Image is one firmware version. Filename is pushed to the BMC; failing that, the BMC pulls URL.
type Image struct {
	Version  string `toml:"version"`
	Default  bool   `toml:"default"`
	Filename string `toml:"filename"`
	URL      string `toml:"url"`
	// Checksum is hex: SHA-256, or by its length MD5, SHA-1 or SHA-512.
	Checksum string `toml:"checksum"`
	// PowerDrains is how many AC cycles of the host the image needs.
	PowerDrains int `toml:"power_drains_needed"`
}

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

// WhyHostStaysOff says, as a clause, why Muster does not power on a host that it has found off.
func (c *Config) WhyHostStaysOff(e *inventory.Expected) string {
	switch {
	case !c.Init.Power:
		return "Muster does not power it on, because init.power is off"
	case !c.Changes.Covers(e):
		return "Muster does not power it on, because it is outside [changes]"
	}
	return "Muster powers a host on only once, until you clear its error"
}

// ChangesHardware reports whether any setting lets Muster write to a BMC.
func (c *Config) ChangesHardware() bool {
	return c.Credentials.Rotate != RotateOff || c.Changes.RepairClock || c.Changes.SetDPUMode ||
		c.Firmware.Autoupdate || c.Init.ApplyBIOS || c.Init.NetworkBoot || c.Init.Power
}

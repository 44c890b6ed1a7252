package sim

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/pkg/inventory"
)

// Baseline is what a site would ask of one simulated model.
type Baseline struct {
	// Name is the key under host_models, and the model that an [Image] is for.
	Name string
	Kind inventory.Kind
	// Vendor and Model are as the BMC reports them.
	Vendor, Model string
	// Components are in the order of updating.
	Components []Component
	// BIOS holds attribute values that differ from the factory's: strings, int64s and bools.
	BIOS map[string]any
}

// Component is one piece of a model's firmware.
type Component struct {
	Name string
	// ReportedAs is a regular expression for its id in the firmware inventory.
	ReportedAs string
	// Old is what worn hardware runs, and Threshold lies between it and Current.
	Old, Threshold, Current string
	// Filename, which has no directory, and Checksum, a SHA-256, are the current image's.
	Filename, Checksum string
}

// Baselines returns one for each built-in model.
func Baselines() []Baseline {
	var all []Baseline
	for _, m := range []*model.Model{model.DellR750(), model.GB200Tray(), model.BlueField3(), model.NVLinkSwitch(), model.PowerShelf()} {
		b := Baseline{Name: m.Name, Kind: m.Kind, Vendor: m.Vendor, Model: m.Product, BIOS: m.WantedBIOS}
		add := func(name string, f model.Firmware) {
			if f.Current != "" {
				b.Components = append(b.Components, Component{
					Name: name, ReportedAs: f.ReportedAs, Old: f.Old, Threshold: f.Threshold, Current: f.Current,
					Filename: fmt.Sprintf("%s-%s-%s.bin", m.Name, name, f.Current),
					Checksum: fmt.Sprintf("%x", sha256.Sum256(Image(m.Name, name, f.Current))),
				})
			}
		}
		add(ComponentBMC, m.BMC)
		add(ComponentUEFI, m.UEFI)
		all = append(all, b)
	}
	return all
}

// WantedBIOS returns the attributes that its model's baseline sets. A replayed BMC has none.
func (b *BMC) WantedBIOS() map[string]any { return b.model.WantedBIOS }

// WriteFirmware writes each component's current image into dir, which it creates, and
// returns the [host_models] tables that name them.
func WriteFirmware(dir string) (tomlText string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	var out strings.Builder
	for _, b := range Baselines() {
		var ordering []string
		for _, c := range b.Components {
			ordering = append(ordering, fmt.Sprintf("%q", c.Name))
		}
		fmt.Fprintf(&out, "[host_models.%s]\nvendor = %q\nmodel = %q\nordering = [%s]\n\n", b.Name, b.Vendor, b.Model, strings.Join(ordering, ", "))
		for _, c := range b.Components {
			file := filepath.Join(dir, c.Filename)
			if err := os.WriteFile(file, Image(b.Name, c.Name, c.Current), 0o644); err != nil {
				return "", err
			}
			fmt.Fprintf(&out, "[host_models.%s.components.%s]\n", b.Name, c.Name)
			fmt.Fprintf(&out, "current_version_reported_as = %q\npreingest_upgrade_when_below = %q\n", c.ReportedAs, c.Threshold)
			fmt.Fprintf(&out, "known_firmware = [{ version = %q, default = true, filename = %q, checksum = %q }]\n\n", c.Current, file, c.Checksum)
		}
		if len(b.BIOS) > 0 {
			fmt.Fprintf(&out, "[host_models.%s.bios]\n", b.Name)
			for _, name := range slices.Sorted(maps.Keys(b.BIOS)) {
				fmt.Fprintf(&out, "%q = %#v\n", name, b.BIOS[name])
			}
			out.WriteByte('\n')
		}
	}
	return out.String(), nil
}

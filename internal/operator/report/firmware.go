package report

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/muster/muster/internal/bmc/baseline"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// firmwareGroup is the firmware of the machines of one model.
type firmwareGroup struct {
	Name       string
	Machines   int
	Components []firmwareComponent
}

type firmwareComponent struct {
	Name string
	// Versions has the most common first.
	Versions []firmwareVersion
}

type firmwareVersion struct {
	Version  string
	Machines []*machine
}

// Mixed reports whether the component has more than one version.
func (c firmwareComponent) Mixed() bool { return len(c.Versions) > 1 }

// firmwareOf yields each component of a machine with its version: the BMC's own, its inventory, and what parts state.
// It leaves out images that do not run. Telling those is slow, so inUse keeps the answers for like machines.
func firmwareOf(m *machine, inUse map[inventory.Firmware]bool) iter.Seq2[string, string] {
	return func(yield func(component, version string) bool) {
		more := yield("BMC", m.BMCFirmware)
		for _, f := range m.Firmware {
			if _, known := inUse[f]; !known {
				inUse[f] = baseline.InUse(f)
			}
			if inUse[f] {
				more = more && yield(baseline.CommonName(f), baseline.Impersonal(f.Version))
			}
		}
		for _, p := range m.Components {
			if p.Firmware != "" {
				product := baseline.Impersonal(cmp.Or(p.Model, p.PartNumber))
				more = more && yield(join(" ", capital(partName(p.Kind)), product), p.Firmware)
			}
		}
	}
}

// Firmware is the matrix of models, components and versions.
func (o *outline) Firmware() []firmwareGroup {
	groups := map[string][]*machine{}
	for _, m := range o.Machines {
		name := m.group()
		groups[name] = append(groups[name], m)
	}
	names := slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(kindRank(groups[a][0].Kind)-kindRank(groups[b][0].Kind), cmp.Compare(a, b))
	})
	var matrix []firmwareGroup
	for _, name := range names {
		if components := firmwareComponents(groups[name]); len(components) > 0 {
			matrix = append(matrix, firmwareGroup{name, len(groups[name]), components})
		}
	}
	return matrix
}

func firmwareComponents(machines []*machine) []firmwareComponent {
	having, inUse := map[string]map[string][]*machine{}, map[inventory.Firmware]bool{}
	for _, m := range machines {
		for component, version := range firmwareOf(m, inUse) {
			list := having[component][version]
			if version == "" || len(list) > 0 && list[len(list)-1] == m {
				continue
			}
			if having[component] == nil {
				having[component] = map[string][]*machine{}
			}
			having[component][version] = append(list, m)
		}
	}
	var components []firmwareComponent
	for _, name := range slices.Sorted(maps.Keys(having)) {
		c := firmwareComponent{Name: name}
		for version, list := range having[name] {
			c.Versions = append(c.Versions, firmwareVersion{version, list})
		}
		slices.SortFunc(c.Versions, func(a, b firmwareVersion) int {
			return cmp.Or(len(b.Machines)-len(a.Machines), cmp.Compare(a.Version, b.Version))
		})
		components = append(components, c)
	}
	text.SortByLabel(components, func(c firmwareComponent) string { return c.Name })
	return components
}

// FirmwareGap names the machines whose firmware the matrix may not show in full, if there are any.
func (o *outline) FirmwareGap() string {
	const mostNames = 5
	partial := slices.DeleteFunc(slices.Clone(o.Machines), func(m *machine) bool {
		return !m.FirmwareIncomplete && (m.BMCFirmware != "" || len(m.Firmware) > 0)
	})
	if len(partial) == 0 {
		return ""
	}
	return "Firmware was not read, or not in full, on " + some(partial, mostNames, (*machine).Title) + "."
}

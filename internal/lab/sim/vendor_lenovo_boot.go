package sim

import (
	"fmt"
	"slices"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/internal/util/column"
)

// patchLenovoBoot has no standing override, and keeps the override out of the pending settings [the capture].
func patchLenovoBoot(b *BMC, r *request, patch bootPatch) answer {
	boot := patch.Boot
	overrides := boot.BootSourceOverrideEnabled != "" || boot.BootSourceOverrideTarget != ""
	switch {
	case boot.BootSourceOverrideEnabled == "Continuous":
		return notInList(boot.BootSourceOverrideEnabled, "BootSourceOverrideEnabled")
	case overrides && r.route().Write == model.PatchSystemSettings:
		return badRequest("PropertyUnknown", "Write the override to the system.", "BootSourceOverrideTarget")
	}
	return b.patchBoot(r, patch)
}

type lenovoOrderPatch struct{ BootOrderNext []string }

// refusal returns the zero answer for an order that names supported entries, each once.
func (p lenovoOrderPatch) refusal(supported []string) answer {
	if len(p.BootOrderNext) == 0 {
		return nothingToDo()
	}
	for i, name := range p.BootOrderNext {
		if !slices.Contains(supported, name) || slices.Contains(p.BootOrderNext[:i], name) {
			return notInList(name, "BootOrderNext")
		}
	}
	return answer{}
}

func lenovoNames(order []string) []string {
	names := model.LenovoBootNames()
	return column.Of(order, func(ref string) string { return names[ref] })
}

// lenovoBootOrder shows the standard's BootOrder by name.
func lenovoBootOrder(v *view) object {
	current := v.settings.orderOr(v.site.BootOrder)
	return object{
		"BootOrderCurrent": lenovoNames(current), "BootOrderNext": lenovoNames(v.pending.orderOr(current)),
		"BootOrderSupported": lenovoNames(v.site.BootOrder),
	}
}

func patchLenovoBootOrder(b *BMC, r *request, patch lenovoOrderPatch) answer {
	supported := lenovoNames(r.site.BootOrder)
	if refusal := patch.refusal(supported); refusal.refuses() {
		return refusal
	}
	b.pending.order = column.Of(patch.BootOrderNext, func(name string) string {
		return r.site.BootOrder[slices.Index(supported, name)]
	})
	return done()
}

// lenovoEntry is one way to boot from one port.
type lenovoEntry struct {
	name string
	port tree.Slot
	ipv4 bool
}

// lenovoEntries returns what the BIOS attributes in effect allow [libredfish].
// A port's IPv6 entry comes before its IPv4 one [the capture].
func lenovoEntries(v *view) []lenovoEntry {
	attributes := v.attributes(v.site)
	var entries []lenovoEntry
	for _, port := range model.LenovoPorts(max(0, len(v.cards)-max(0, v.faults.HideDPUs))) {
		mac := v.AppendSlot(nil, port.MAC.In(tree.Upper))
		for _, way := range [][2]string{{"PXE", "IPv6"}, {"PXE", "IPv4"}, {"HTTP", "IPv6"}, {"HTTP", "IPv4"}} {
			protocol, family := way[0], way[1]
			if attributes["NetworkStackSettings_"+family+protocol+"Support"] == "Enabled" {
				name := fmt.Sprintf("UEFI:   %s %s %s  %s - %s", port.Place, protocol, family, port.Adapter, mac)
				entries = append(entries, lenovoEntry{name, port.MAC, family == "IPv4"})
			}
		}
	}
	return entries
}

// lenovoSupported returns the names of the entries, of which an XCC knows none while it knows no boot option.
func lenovoSupported(v *view) []string {
	if v.site.Resource(v.site.System+"/BootOptions/"+v.site.BootOrder[0]) == nil {
		return []string{}
	}
	return column.Of(lenovoEntries(v), func(e lenovoEntry) string { return e.name })
}

// lenovoKept returns those entries of an order that still exist. An order that was never set has all.
func lenovoKept(order, supported []string) []string {
	if order == nil {
		return supported
	}
	return slices.DeleteFunc(slices.Clone(order), func(name string) bool { return !slices.Contains(supported, name) })
}

func lenovoNetworkOrder(v *view) object {
	own, supported := ownState[lenovoState](&v.state), lenovoSupported(v)
	return object{
		"BootOrderCurrent": lenovoKept(own.network, supported), "BootOrderNext": lenovoKept(own.nextNetwork, supported),
		"BootOrderSupported": supported,
	}
}

func patchLenovoNetworkOrder(b *BMC, r *request, patch lenovoOrderPatch) answer {
	if refusal := patch.refusal(lenovoSupported(b.view(r.site))); refusal.refuses() {
		return refusal
	}
	editOwnState[lenovoState](b).nextNetwork = patch.BootOrderNext
	return done()
}

func (l lenovo) beginBoot(b *BMC) (end func()) {
	own := editOwnState[lenovoState](b)
	own.boots++
	network, applySettings := own.nextNetwork, l.standard.beginBoot(b)
	return func() {
		applySettings()
		editOwnState[lenovoState](b).network = network
	}
}

// bootsFromNetwork needs both orders right: Network first, and the port first within it [libredfish].
func (lenovo) bootsFromNetwork(b *BMC) bool {
	site := b.site()
	triesNetwork := lenovoNames(b.settings.orderOr(site.BootOrder))[0] == "Network"
	if b.override.stands() {
		triesNetwork = b.override.target == "Pxe"
	}
	entries := lenovoEntries(b.view(site))
	names := column.Of(entries, func(e lenovoEntry) string { return e.name })
	order := lenovoKept(ownState[lenovoState](&b.state).network, names)
	if !triesNetwork || len(order) == 0 {
		return false
	}
	first := entries[slices.Index(names, order[0])]
	return first.ipv4 && b.isWantedPort(first.port)
}

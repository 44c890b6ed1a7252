package sim

import (
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/sim/model"
)

// A Supermicro orders classes of devices in FixedBootOrder, and the ports within their class in UEFINetwork.
const (
	smcDisk     = "UEFI Hard Disk"
	smcNetwork  = "UEFI Network"
	smcShell    = "UEFI AP"
	smcDisabled = "Disabled"
)

var smcFactoryClasses = []string{
	smcDisk, "UEFI CD/DVD", "UEFI USB Hard Disk", "UEFI USB CD/DVD", "UEFI USB Key", "UEFI USB Floppy", "UEFI USB Lan",
	smcNetwork, smcShell,
}

// patchBoot refuses BootOrder as the models do for which libredfish's supermicro.rs turns to FixedBootOrder.
func (supermicro) patchBoot(b *BMC, r *request, patch bootPatch) answer {
	if patch.Boot.BootOrder != nil {
		return smcRefusal(http.StatusBadRequest, baseRegistry+"PropertyUnknown",
			"The property BootOrder is not in the list of valid properties for the resource.", "BootOrder")
	}
	return b.patchBoot(r, patch)
}

func (s smcState) classesInEffect() []string {
	if s.classes == nil {
		return smcFactoryClasses
	}
	return s.classes
}

// smcNetworkNames returns the names of the network options in an order, and the option for each name.
// There are none while the BMC does not know the host's devices.
func smcNetworkNames(v *view, order []string) (names []string, options map[string]string) {
	names, options = []string{}, map[string]string{}
	for _, option := range order {
		body := v.decoded(v.site.Resource(v.site.System + "/BootOptions/" + option))
		name, listed := body["DisplayName"].(string)
		if listed && smcClassOf(v.site, option) == smcNetwork {
			names, options[name] = append(names, name), option
		}
	}
	return names, options
}

func smcClassOf(site *model.Site, option string) string {
	switch _, isPort := site.BootPorts[option]; {
	case isPort:
		return smcNetwork
	case option == site.BootOrder[0]:
		return smcDisk
	}
	return smcShell
}

// smcFixedOrder returns the order in effect. The network's class carries the name of its first port.
func smcFixedOrder(v *view) object {
	names, _ := smcNetworkNames(v, v.settings.orderOr(v.site.BootOrder))
	classes := slices.Clone(ownState[smcState](&v.state).classesInEffect())
	if i := slices.Index(classes, smcNetwork); i >= 0 && len(names) > 0 {
		classes[i] += ":" + names[0]
	}
	return object{"FixedBootOrder": classes, "UEFINetwork": names}
}

func (supermicro) patchFixedOrder(b *BMC, r *request, patch struct{ FixedBootOrder, UEFINetwork []string }) answer {
	own := ownState[smcState](&b.state)
	order := b.pending.orderOr(b.settings.orderOr(r.site.BootOrder))
	classes := own.nextClasses
	switch {
	case patch.FixedBootOrder == nil && patch.UEFINetwork == nil:
		return nothingToDo()
	case patch.FixedBootOrder != nil && len(patch.FixedBootOrder) != len(smcFactoryClasses):
		// libredfish fills the list up with "Disabled" rather than shorten it.
		return notInList(strings.Join(patch.FixedBootOrder, ", "), "FixedBootOrder")
	case patch.FixedBootOrder != nil:
		classes = nil
	case classes == nil:
		classes = own.classesInEffect()
	}
	for _, entry := range patch.FixedBootOrder {
		class, _, _ := strings.Cut(entry, ":")
		if class != smcDisabled && (!slices.Contains(smcFactoryClasses, class) || slices.Contains(classes, class)) {
			return notInList(entry, "FixedBootOrder")
		}
		classes = append(classes, class)
	}

	_, options := smcNetworkNames(b.read(r).view, order)
	var ports []string
	for _, name := range patch.UEFINetwork {
		option, known := options[name]
		if name != smcDisabled && (!known || slices.Contains(ports, option)) {
			return notInList(name, "UEFINetwork")
		}
		ports = append(ports, option)
	}

	b.pending.order = slices.Clone(order)
	slices.SortStableFunc(b.pending.order, func(x, y string) int { return smcRank(ports, x) - smcRank(ports, y) })
	slices.SortStableFunc(b.pending.order, func(x, y string) int {
		return smcRank(classes, smcClassOf(r.site, x)) - smcRank(classes, smcClassOf(r.site, y))
	})
	editOwnState[smcState](b).nextClasses = classes
	return done()
}

// smcRank puts what a list leaves out after all that it names.
func smcRank(list []string, item string) int {
	if i := slices.Index(list, item); i >= 0 {
		return i
	}
	return len(list)
}

func (x supermicro) beginBoot(b *BMC) (end func()) {
	apply, classes := x.standard.beginBoot(b), ownState[smcState](&b.state).nextClasses
	return func() {
		apply()
		if classes != nil {
			editOwnState[smcState](b).classes = classes
		}
	}
}

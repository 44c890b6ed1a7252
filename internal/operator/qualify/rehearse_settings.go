package qualify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

func (q *run) rehearseBIOS(ctx context.Context) Change {
	c := q.planBIOS(ctx)
	if len(q.model.BIOS)+len(q.BIOS) > 0 {
		q.require(c)
	}
	return c
}

func (q *run) planBIOS(ctx context.Context) Change {
	if !q.isSystem() {
		return notApplicable(BIOS, "only hosts and DPUs get BIOS settings")
	}
	current, pending, err := q.client.BIOS(ctx, q.Report)
	if err != nil {
		return impossible(BIOS, err)
	}
	if len(current) == 0 {
		return Change{Kind: BIOS, Support: Unavailable, Reason: "the BIOS shows no attributes; it may not have booted yet"}
	}
	differing, err := q.differingBIOS(current)
	if err != nil {
		return Change{Kind: BIOS, Support: Unavailable, Reason: err.Error()}
	}
	attributes, harmless := differing, true
	if len(differing) == 0 {
		attributes, harmless = exampleBIOS(current)
	}
	c := q.rehearse(ctx, BIOS, rules.Write{Action: rules.SetBIOS, BIOS: attributes})
	switch {
	case c.Support != Available, len(differing) > 0:
	case len(q.model.BIOS)+len(q.BIOS) > 0:
		c.note("The wanted values are in effect already, so the attribute above is an example.")
	default:
		c.note("The attribute is an example: give --bios or --config.")
	}
	if len(pending) > 0 {
		c.note("Staged already: %s.", names(pending))
	}
	if !harmless {
		c.untried = "no attribute is known to be harmless: give --bios with a value that differs"
	}
	for name := range attributes {
		if strings.Contains(strings.ToLower(name), "passw") {
			c.untried = name + " may be a password, which could be neither read back nor undone"
		}
	}
	return c
}

func names(attributes map[string]any) string { return text.List(slices.Sorted(maps.Keys(attributes))) }

// differingBIOS returns those of the wanted attributes that are not in effect, which is what init stages.
func (q *run) differingBIOS(current map[string]any) (map[string]any, error) {
	wanted := map[string]any{}
	maps.Copy(wanted, q.model.BIOS)
	for name, value := range q.BIOS {
		wanted[name] = typedLike(current[name], value)
	}
	unknown := maps.Clone(wanted)
	maps.DeleteFunc(unknown, func(name string, _ any) bool { return current[name] != nil })
	if len(unknown) > 0 {
		return nil, fmt.Errorf("the BIOS has no attribute %s", names(unknown))
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if have, want := typeName(current[name]), typeName(wanted[name]); have != want {
			return nil, fmt.Errorf("the BIOS attribute %s takes %s, not %s", name, have, want)
		}
	}
	maps.DeleteFunc(wanted, func(name string, value any) bool { return current[name] == value })
	return wanted, nil
}

// typedLike converts text to the type of an attribute's present value, if it can.
func typedLike(present any, value string) any {
	switch present.(type) {
	case bool:
		if b, err := strconv.ParseBool(value); err == nil {
			return b
		}
	case int64:
		if i, err := strconv.ParseInt(value, 10, 64); err == nil {
			return i
		}
	}
	return value
}

func typeName(value any) string {
	switch value.(type) {
	case bool:
		return "true or false"
	case int64:
		return "a whole number"
	}
	return "text"
}

var opposites = map[any]any{
	"On": "Off", "Off": "On", "Enabled": "Disabled", "Disabled": "Enabled", true: false, false: true,
}

// exampleBIOS returns one attribute with another value. Only Num Lock is harmless, should the host boot with it.
func exampleBIOS(current map[string]any) (attributes map[string]any, harmless bool) {
	all := slices.Sorted(maps.Keys(current))
	switches := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return opposites[current[name]] == nil })
	if len(switches) == 0 {
		return map[string]any{all[0]: "VALUE"}, false
	}
	i := slices.IndexFunc(switches, func(name string) bool { return strings.Contains(strings.ToLower(name), "numlock") })
	name := switches[max(i, 0)]
	return map[string]any{name: opposites[current[name]]}, i >= 0
}

func (q *run) rehearseBoot(ctx context.Context) Change {
	if q.BootMAC.IsZero() {
		return q.rehearseAnyPort(ctx)
	}
	c := q.rehearsePort(ctx, q.BootMAC)
	q.require(c)
	if c.Support != Available || len(c.Requests) > 0 {
		return c
	}
	if other := q.rehearseAnyPort(ctx); len(other.Requests) > 0 {
		other.Notes = nil
		other.note("%s is first already, so this is for another port, %s.", q.BootMAC, other.write.BootMAC)
		return other
	}
	return c
}

func (q *run) rehearsePort(ctx context.Context, mac inventory.MAC) Change {
	if !q.isSystem() {
		return notApplicable(BootOrder, "only hosts and DPUs get a boot order")
	}
	c := q.rehearse(ctx, BootOrder, rules.Write{Action: rules.SetNetworkBoot, BootMAC: mac})
	if c.Support == Available && len(c.Requests) == 0 {
		c.Reason = fmt.Sprintf("nothing would be sent, because %s is first already", mac)
	}
	return c
}

// maxPorts bounds the search for an example, since each port costs a reading of every boot option.
const maxPorts = 8

// rehearseAnyPort looks for a port whose boot order would change.
func (q *run) rehearseAnyPort(ctx context.Context) Change {
	ports := examplePorts(q.Report)
	if !q.isSystem() {
		return q.rehearsePort(ctx, inventory.MAC{})
	}
	best := Change{Kind: BootOrder, Support: Unavailable, Reason: "the BMC lists no network port: give --boot-mac"}
	for i, mac := range ports[:min(len(ports), maxPorts)] {
		c := q.rehearsePort(ctx, mac)
		if len(c.Requests) > 0 {
			c.note("The port, %s, is an example: give --boot-mac.", mac)
			return c
		}
		if c.Support == SupportUnknown || c.Support == Deferred {
			return c
		}
		if i == 0 || c.Support == Available {
			best = c
		}
	}
	if best.Support == Unavailable && len(ports) > 1 {
		best.note("It is the same for the %d ports that were tried. A DPU's port may not be listed: give --boot-mac.",
			min(len(ports), maxPorts))
	}
	return best
}

// examplePorts lists the system's ports, with those first that are likeliest to have a boot option.
func examplePorts(r *inventory.Report) (ports []inventory.MAC) {
	if r.DPU != nil {
		ports = append(ports, r.DPU.OOBMAC, r.DPU.PFMAC)
	}
	unlikeliness := func(n inventory.NIC) int {
		return slices.Index([]bool{n.BootPlace > 0, n.LinkUp, !n.LinkDown, true}, true)
	}
	byLikelihood := func(a, b inventory.NIC) int { return cmp.Compare(unlikeliness(a), unlikeliness(b)) }
	for _, n := range slices.SortedStableFunc(slices.Values(r.NICs), byLikelihood) {
		if !n.ToBMC && !slices.Contains(ports, n.MAC) {
			ports = append(ports, n.MAC)
		}
	}
	return slices.DeleteFunc(ports, inventory.MAC.IsZero)
}

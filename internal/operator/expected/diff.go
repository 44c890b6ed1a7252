package expected

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Diff lists the fields that differ, by their names in an entry's JSON.
func Diff(old, now *inventory.Expected) (changes []client.FieldChange) {
	plain := func(field, from, to string) {
		if from != to {
			changes = append(changes, client.FieldChange{Field: field, From: from, To: to})
		}
	}
	secret := func(field string, differs bool) {
		if differs {
			changes = append(changes, client.FieldChange{Field: field, Secret: true})
		}
	}
	plain("kind", string(old.Kind), string(now.Kind))
	if old.BMCMAC != now.BMCMAC {
		plain("bmc_mac", old.BMCMAC.String(), now.BMCMAC.String())
	}
	plain("serial", old.Serial, now.Serial)
	secret("username", old.Login.Username != now.Login.Username)
	secret("password", old.Login.Password != now.Login.Password)
	plain("bmc_ip", addressText(old.BMCIP), addressText(now.BMCIP))
	plain("retain_credentials", strconv.FormatBool(old.RetainCredentials), strconv.FormatBool(now.RetainCredentials))
	plain("name", old.Name, now.Name)
	plain("description", old.Description, now.Description)
	if !maps.Equal(old.Labels, now.Labels) {
		from, to := LabelsText(old.Labels), LabelsText(now.Labels)
		changes = append(changes, client.FieldChange{Field: "labels", From: from, To: to})
	}
	plain("rack", old.Rack, now.Rack)
	plain("slot", old.Slot, now.Slot)
	plain("sku", old.SKU, now.SKU)
	plain("switch_port", old.SwitchPort, now.SwitchPort)
	plain("dpu_policy", string(old.DPUPolicy), string(now.DPUPolicy))
	plain("dpu_count", countText(old.DPUCount), countText(now.DPUCount))
	plain("fallback_dpu_serials", strings.Join(old.FallbackDPUSerials, ", "),
		strings.Join(now.FallbackDPUSerials, ", "))
	if !slices.Equal(old.NICs, now.NICs) {
		from, to := column.Of(old.NICs, PortText), column.Of(now.NICs, PortText)
		plain("nics", strings.Join(from, ", "), strings.Join(to, ", "))
		secret("dpu_logins", !maps.Equal(dpuLogins(old), dpuLogins(now)))
	}
	plain("paused", strconv.FormatBool(old.Paused), strconv.FormatBool(now.Paused))
	return changes
}

func addressText(a netip.Addr) string {
	if !a.IsValid() {
		return ""
	}
	return a.String()
}

func countText(n *int) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(*n)
}

// LabelsText writes labels in order, as "hall=2, row=7".
func LabelsText(labels map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+labels[key])
	}
	return strings.Join(pairs, ", ")
}

// PortText describes a port, without its login.
func PortText(nic inventory.ExpectedNIC) string {
	text := nic.MAC.String()
	if nic.FixedIP.IsValid() {
		text += " at " + nic.FixedIP.String()
	}
	if nic.BMC {
		text += " (a DPU's BMC)"
	}
	if nic.DPUOS {
		text += " (a DPU's own port)"
	}
	if nic.Primary {
		text += " (primary)"
	}
	return text
}

func dpuLogins(e *inventory.Expected) map[inventory.MAC]inventory.Login {
	logins := map[inventory.MAC]inventory.Login{}
	for _, nic := range e.NICs {
		if nic.Login != (inventory.Login{}) {
			logins[nic.MAC] = nic.Login
		}
	}
	return logins
}

package expected

import (
	"cmp"
	"slices"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// NewEntry makes a file of one new entry. The error is [Problems].
func NewEntry(ed client.Edit) (*File, error) {
	return applyEdit(ed, inventory.Expected{Kind: inventory.KindHost}, "the new entry", true)
}

// EditEntry makes a file of the one entry, edited, under the checks that a file's entries get.
// A nil value stays as it is, and an empty value is cleared. The error is [Problems].
func EditEntry(ed client.Edit, e inventory.Expected) (*File, error) {
	if !e.BMCMAC.IsZero() {
		return applyEdit(ed, e, "the entry of "+e.BMCMAC.String(), false)
	}
	// With its MAC, a pending entry needs all that a new one does.
	if ed.MAC != nil {
		ed.Serial = orKnown(ed.Serial, e.Serial)
		ed.Username = orKnown(ed.Username, e.Login.Username)
		ed.Password = orKnown(ed.Password, string(e.Login.Password))
	}
	return applyEdit(ed, e, "the entry", ed.MAC != nil)
}

func orKnown(typed *string, known string) *string {
	if typed == nil && known != "" {
		return &known
	}
	return typed
}

func applyEdit(ed client.Edit, e inventory.Expected, where string, isNew bool) (*File, error) {
	b := NewChecker("", Defaults{})
	b.At = where
	for _, nic := range e.NICs {
		b.macs[nic.MAC], b.addresses[nic.FixedIP] = use{b.At, "MAC of a port"}, use{b.At, "address of a port"}
	}
	edit := func(field string, value *string, required bool, set func(Cell)) {
		switch {
		case value != nil && required:
			set(b.required(Cell{Field: field, Text: *value}, field))
		case value != nil:
			set(Cell{Field: field, Text: *value})
		case required && isNew:
			b.required(Cell{}, field)
		}
	}
	edit("kind", ed.Kind, false, func(c Cell) {
		kind, err := ParseKind(input.Tidy(c.Text))
		if err != nil {
			b.Fail(b.At, c.Field, "%v", err)
		}
		e.Kind = cmp.Or(kind, e.Kind)
	})
	edit("bmc_mac", ed.MAC, true, func(c Cell) { e.BMCMAC = b.mac(c) })
	edit("serial", ed.Serial, true, func(c Cell) {
		e.Serial = b.serial(c)
		b.noteSerial(e.Serial, c.Field)
	})
	edit("username", ed.Username, true, func(c Cell) { e.Login.Username = b.username(c) })
	edit("password", ed.Password, false, func(c Cell) { e.Login.Password = b.password(c) })
	if isNew && ed.Password == nil {
		b.required(Cell{}, "password")
	}
	edit("bmc_ip", ed.IP, false, func(c Cell) { e.BMCIP = b.address(c) })
	edit("name", ed.Name, false, func(c Cell) { e.Name = b.text(c) })
	edit("rack", ed.Rack, false, func(c Cell) { e.Rack = b.text(c) })
	edit("slot", ed.Slot, false, func(c Cell) { e.Slot = b.slot(c) })
	edit("sku", ed.SKU, false, func(c Cell) { e.SKU = b.text(c) })
	edit("switch_port", ed.SwitchPort, false, func(c Cell) { e.SwitchPort = b.text(c) })
	edit("dpu_policy", ed.DPUPolicy, false, func(c Cell) { e.DPUPolicy = b.policy(c) })
	edit("dpu_count", ed.DPUCount, false, func(c Cell) { e.DPUCount = b.dpuCount(c) })
	if ed.DPUSerials != nil {
		asCell := func(serial string) Cell { return Cell{Field: "fallback_dpu_serials", Text: serial} }
		e.FallbackDPUSerials = b.fallbackSerials(column.Of(*ed.DPUSerials, asCell))
	}
	if ed.RetainCredentials != nil {
		e.RetainCredentials = *ed.RetainCredentials
	}
	hasDPUs := e.DPUPolicy != "" || e.DPUCount != nil || len(e.FallbackDPUSerials) > 0 ||
		slices.ContainsFunc(e.NICs, func(nic inventory.ExpectedNIC) bool { return nic.BMC })
	if hasDPUs && e.Kind != inventory.KindHost {
		b.Fail(b.At, "", "it is a %s, and only a host has DPUs: clear their policy, count and serials", e.Kind)
	}
	b.File.Entries = []Entry{{Expected: e, Where: b.At}}
	return b.Finish()
}

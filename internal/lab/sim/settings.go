package sim

import (
	"cmp"
	"maps"
	"net/http"
	"reflect"
	"slices"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

// settings are changes to what the system's firmware stores.
type settings struct {
	bios  map[string]any
	order []string
}

func (s settings) orderOr(fallback []string) []string {
	if s.order == nil {
		return fallback
	}
	return s.order
}

type bootOverride struct{ target, enabled string }

func (o bootOverride) shown() bootOverride {
	return bootOverride{cmp.Or(o.target, "None"), cmp.Or(o.enabled, "Disabled")}
}

// BIOS returns the attributes in effect. Whole numbers are int64.
func (b *BMC) BIOS() map[string]any {
	defer b.lock()()
	return b.attributes(b.site())
}

func (s *state) attributes(site *model.Site) map[string]any {
	attributes := merged(site.BIOS, s.settings.bios)
	if _, ok := attributes["NicMode"]; ok {
		attributes["NicMode"] = s.modeName()
	}
	return attributes
}

// BootsFromNetwork reports whether the settings in effect make the host try BootMAC
// first, over IPv4. For a DPU the port is OOBMAC.
func (b *BMC) BootsFromNetwork() bool {
	defer b.lock()()
	return b.bootsFromNetwork()
}

func (b *BMC) bootsFromNetwork() bool {
	want := b.BootMAC
	if b.Kind == inventory.KindDPU {
		want = b.OOBMAC
	}
	if o := b.override.shown(); o.enabled != "Disabled" && o.target != "None" {
		return !want.IsZero() && (o.target == "Pxe" || o.target == "UefiHttp")
	}
	site := b.site()
	order := b.settings.orderOr(site.BootOrder)
	if len(order) == 0 {
		return false
	}
	port, ok := site.BootPorts[order[0]]
	if port.Field == tree.CardMAC {
		return int(port.Index) < len(b.cards) && b.cards[port.Index].PFMAC == want
	}
	return ok && b.id.mac(port) == want
}

// applySettings leaves pending whatever was changed since the boot began.
func (b *BMC) applySettings(s settings) {
	if s.bios != nil {
		b.settings.bios = merged(b.settings.bios, s.bios)
		b.pending.bios = maps.Clone(b.pending.bios)
		maps.DeleteFunc(b.pending.bios, func(name string, value any) bool { return s.bios[name] == value })
	}
	b.settings.order = s.orderOr(b.settings.order)
	if slices.Equal(b.pending.order, s.order) {
		b.pending.order = nil
	}
}

type applyTime struct{ ApplyTime string }

func (b *BMC) patchBoot(r *request, viaSettings bool) answer {
	var patch struct {
		Boot struct {
			BootOrder []string

			BootSourceOverrideTarget, BootSourceOverrideEnabled, BootSourceOverrideMode string
		}
		When *applyTime `json:"@Redfish.SettingsApplyTime"`
	}
	if refusal, ok := r.decode(&patch); !ok {
		return refusal
	}
	boot := patch.Boot
	override := bootOverride{cmp.Or(boot.BootSourceOverrideTarget, b.override.target), cmp.Or(boot.BootSourceOverrideEnabled, b.override.enabled)}
	switch shown := override.shown(); {
	case boot.BootOrder == nil && boot.BootSourceOverrideTarget == "" && boot.BootSourceOverrideEnabled == "":
		return nothingToDo()
	case !slices.Contains(model.OverrideTargets(), shown.target):
		return notInList(shown.target, "BootSourceOverrideTarget")
	case !slices.Contains([]string{"Disabled", "Once", "Continuous"}, shown.enabled):
		return notInList(shown.enabled, "BootSourceOverrideEnabled")
	case boot.BootOrder != nil && r.site.BootSettings && !viaSettings:
		return badRequest("PropertyNotWritable", "Write BootOrder to the system's settings resource.", "BootOrder")
	}
	for i, ref := range boot.BootOrder {
		if !slices.Contains(r.site.BootOrder, ref) || slices.Contains(boot.BootOrder[:i], ref) {
			return notInList(ref, "BootOrder")
		}
	}
	b.override = override
	if boot.BootOrder != nil {
		// The firmware puts back, at the end, the options that were left out.
		rest := slices.DeleteFunc(slices.Clone(r.site.BootOrder), func(ref string) bool { return slices.Contains(boot.BootOrder, ref) })
		b.pending.order = slices.Concat(boot.BootOrder, rest)
	}
	return done()
}

func (b *BMC) patchBIOS(r *request) answer {
	var patch struct {
		Attributes map[string]any
		When       *applyTime `json:"@Redfish.SettingsApplyTime"`
	}
	if refusal, ok := r.decode(&patch); !ok {
		return refusal
	}
	switch {
	case len(patch.Attributes) == 0:
		return nothingToDo()
	case patch.When != nil && patch.When.ApplyTime != "OnReset":
		return notInList(patch.When.ApplyTime, "ApplyTime")
	case b.biosJob != "":
		return jobExists()
	}
	for name, value := range patch.Attributes {
		value = model.Attribute(value)
		factory, known := r.site.BIOS[name]
		kind := reflect.TypeOf(value)
		switch {
		case !known || b.faults.BIOSMissing:
			return badRequest("PropertyUnknown", "There is no attribute "+name+".", name)
		case name == "NicMode":
			return badRequest("PropertyNotWritable", "Use the Mode.Set action.", name)
		case kind == nil || !kind.Comparable() || factory != nil && kind != reflect.TypeOf(factory):
			return badRequest("PropertyValueTypeError", "The value of "+name+" has the wrong type.", "", name)
		}
		patch.Attributes[name] = value
	}
	b.pending.bios = merged(b.pending.bios, patch.Attributes)
	if b.model.IDRAC && patch.When != nil {
		return answer{status: http.StatusAccepted}.with("Location", model.Tasks+"/"+b.scheduleJob(r))
	}
	return done()
}

// createJob commits an iDRAC's pending attributes, which no boot applies otherwise.
func (b *BMC) createJob(r *request) answer {
	var job struct{ TargetSettingsURI, StartTime, EndTime string }
	if refusal, ok := r.decode(&job); !ok {
		return refusal
	}
	switch {
	case r.site.Routes[tree.Key(job.TargetSettingsURI)].Write != model.PatchBIOS:
		return notInList(job.TargetSettingsURI, "TargetSettingsURI")
	case b.biosJob != "":
		return jobExists()
	case len(b.pending.bios) == 0:
		return nothingToDo()
	}
	return answer{status: http.StatusOK}.with("Location", r.path+"/"+b.scheduleJob(r))
}

func (b *BMC) scheduleJob(r *request) string {
	b.biosJob = b.addTask("Configure: BIOS.Setup.1-1", taskPending, r.path)
	return b.biosJob
}

func jobExists() answer {
	return badRequest("ResourceInUse", "A job for the pending settings exists already; restart the host to run it.")
}

package sim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/tree"
)

const (
	// dellConfigJobName is that of the one job which applies both the attributes and the boot order.
	dellConfigJobName = "Configure: BIOS.Setup.1-1"
	// dellOrderAttribute is the boot order as a BIOS attribute: Dell's names for the devices, with commas.
	dellOrderAttribute = "SetBootOrderEn"
	dellCycleAttribute = "PowerCycleRequest"
)

// dellDependencies has the attributes that are read-only unless another has a certain value.
var dellDependencies = map[string]struct{ on, value string }{
	"AcPwrRcvryUserDelay": {"AcPwrRcvryDelay", "User"},        // the BIOS registry of the R630's capture
	dellCycleAttribute:    {"UefiVariableAccess", "Standard"}, // libredfish
}

// dellSettingsRefusal returns the zero answer if the pending settings can be changed now.
func dellSettingsRefusal(b *BMC) answer {
	switch {
	case ownState[dellState](&b.state).job != "": // [249; libredfish]
		return dellRefusal(http.StatusBadRequest, "SYS011",
			"Pending configuration values are already committed, unable to perform another set operation.")
	case b.earlyPOST:
		return dellNotReady()
	}
	return answer{}
}

// patchDellBIOS makes a job only if it is given an apply time. Until then, changes add up [84, 249].
func patchDellBIOS(b *BMC, r *request, patch biosPatch) answer {
	if refusal := dellSettingsRefusal(b); refusal.refuses() {
		return refusal
	}
	next := merged(merged(b.attributes(r.site), b.pending.bios), patch.Attributes)
	for name := range patch.Attributes {
		if needs, ok := dellDependencies[name]; ok && next[name] != nil && next[needs.on] != needs.value {
			return dellRefusal(http.StatusBadRequest, "SYS410", name+" is read-only, and depends on other attributes.")
		}
	}
	switch a := b.patchBIOS(r, patch); {
	case a.refuses():
		return a
	case patch.When == nil:
		return dellSuccess()
	}
	return answer{status: http.StatusAccepted}.with("Location", model.Tasks+"/"+scheduleDellJob(b, r))
}

// patchDellBoot makes a job for a new order unasked [ChangeBiosBootOrderREDFISH.py], but none for the
// order in effect [libredfish]. The job takes the pending attributes with it.
func patchDellBoot(b *BMC, r *request, patch bootPatch) answer {
	if patch.Boot.BootOrder == nil {
		return b.patchBoot(r, patch)
	}
	if refusal := dellSettingsRefusal(b); refusal.refuses() {
		return refusal
	}
	a := b.patchBoot(r, patch)
	switch {
	case a.refuses():
		return a
	case slices.Equal(b.pending.order, b.settings.orderOr(r.site.BootOrder)):
		b.pending.order = nil
		return dellSuccess()
	}
	return dellSuccess().with("Location", model.Tasks+"/"+scheduleDellJob(b, r))
}

type dellBootSource struct {
	Enabled bool
	ID      string `json:"Id"`
	Index   int
	Name    string
}

// patchDellBootSources is the iDRAC 8's own way to an order, which stays pending until a job is made [250].
func patchDellBootSources(b *BMC, r *request, patch struct {
	Attributes struct{ UefiBootSeq []dellBootSource }
},
) answer {
	if refusal := dellSettingsRefusal(b); refusal.refuses() {
		return refusal
	}
	sources := patch.Attributes.UefiBootSeq
	if len(sources) == 0 {
		return nothingToDo()
	}
	slices.SortStableFunc(sources, func(a, b dellBootSource) int { return cmp.Compare(a.Index, b.Index) })
	var devices []string
	for _, source := range sources {
		if !slices.Contains(dellDevices(r.site, r.site.BootOrder), source.Name) {
			return notInList(source.Name, "Name")
		}
		devices = append(devices, source.Name)
	}
	b.pending.order = dellOrder(r.site, b.settings.orderOr(r.site.BootOrder), devices)
	return dellSuccess()
}

func dellBootSources(site *model.Site, order []string) object {
	sources := []any{}
	for i, device := range dellDevices(site, order) {
		id := "BIOS.Setup.1-1#UefiBootSeq#" + device
		sources = append(sources, object{"Enabled": true, "Id": id, "Index": i, "Name": device})
	}
	return object{"Attributes": object{"UefiBootSeq": sources}}
}

// dellDevices returns Dell's names for boot options. It returns nil for a capture in which the two do not pair up.
func dellDevices(site *model.Site, order []string) []string {
	factory := strings.Split(fmt.Sprint(site.BIOS[dellOrderAttribute]), ",")
	if len(factory) != len(site.BootOrder) {
		return nil
	}
	var devices []string
	for _, ref := range order {
		if i := slices.Index(site.BootOrder, ref); i >= 0 {
			devices = append(devices, factory[i])
		}
	}
	return devices
}

// dellOrder moves the devices to the front of an order. It ignores any that cannot boot, as libredfish expects.
func dellOrder(site *model.Site, order, devices []string) []string {
	rank := func(ref string) int {
		named := dellDevices(site, []string{ref})
		if len(named) == 0 || !slices.Contains(devices, named[0]) {
			return len(devices)
		}
		return slices.Index(devices, named[0])
	}
	return slices.SortedStableFunc(slices.Values(order), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}

// createDellJob commits the pending settings, which no boot applies otherwise [84].
func createDellJob(b *BMC, r *request, job struct{ TargetSettingsURI, StartTime, EndTime string }) answer {
	target := tree.Key(job.TargetSettingsURI)
	isBootSources := target == model.DellBootSources+"/Settings" && r.site.Resource(target) != nil
	switch refusal := dellSettingsRefusal(b); {
	case r.site.Routes[target].Write != model.PatchBIOS && !isBootSources:
		return notInList(job.TargetSettingsURI, "TargetSettingsURI")
	case refusal.refuses():
		return refusal
	case len(b.pending.bios) == 0 && b.pending.order == nil: // [9]
		return nothingToDo()
	}
	return dellSuccess().with("Location", r.path+"/"+scheduleDellJob(b, r))
}

func scheduleDellJob(b *BMC, r *request) string {
	id := b.addTask(dellConfigJobName, taskPending, r.path)
	editOwnState[dellState](b).job = id
	return id
}

func clearDellPending(b *BMC, _ *request) answer {
	switch refusal := dellSettingsRefusal(b); {
	case refusal.refuses():
		return refusal
	case len(b.pending.bios) == 0:
		return dellRefusal(http.StatusBadRequest, "RAC1035", "No values are pending.")
	}
	b.pending.bios = nil
	return dellSuccess()
}

func (dell) beginBoot(b *BMC) (end func()) {
	takeDellHostTime(b)
	job := ownState[dellState](&b.state).job
	if job == "" {
		return func() {}
	}
	b.setTaskState(job, taskRunning)
	return func() {
		if ownState[dellState](&b.state).job == job { // the BMC's board may have been replaced
			runDellJob(b, job)
		}
	}
}

func runDellJob(b *BMC, job string) {
	site, pending := b.site(), b.pending
	if devices, ok := pending.bios[dellOrderAttribute].(string); ok {
		order := pending.orderOr(b.settings.orderOr(site.BootOrder))
		pending.order = dellOrder(site, order, strings.Split(devices, ","))
	}
	b.applySettings(pending)
	b.pending = settings{}
	if devices := dellDevices(site, pending.order); devices != nil {
		b.settings.bios = merged(b.settings.bios, map[string]any{dellOrderAttribute: strings.Join(devices, ",")})
	}
	editOwnState[dellState](b).job = ""
	b.endTask(job, taskCompleted, "OK", "The settings were applied.")

	// This is an iDRAC 9's AC cycle [libredfish]. The attribute resets itself, and the host comes back on.
	if pending.bios[dellCycleAttribute] == "FullPowerCycle" {
		b.settings.bios = merged(b.settings.bios, map[string]any{dellCycleAttribute: "None"})
		b.stats.ACCycles++
		b.cutPower()
		b.restorePower()
		b.powerOn()
	}
}

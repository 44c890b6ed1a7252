package kit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// SerialOf returns the serial that the operator knows a BMC by.
func SerialOf(e client.Endpoint) string { return cmp.Or(e.ExpectedSerial, string(e.Serial)) }

// ReasonsOf lists the reason and the alerts, since --reason selects by either.
func ReasonsOf(s client.Progress) string {
	reasons := []string{string(s.Reason)}
	for _, a := range s.Alerts {
		reasons = append(reasons, string(a.Reason))
	}
	return strings.TrimPrefix(strings.Join(reasons, ","), ",")
}

func DescribeIdentity(p *Printer, e *client.Endpoint) {
	p.Field("MAC", e.MAC)
	p.Field("Address", e.IP)
	p.Field("Segment", e.Segment)
	p.Field("Switch port", e.CircuitID)
	p.Field("Vendor class", e.VendorClass)
	p.Field("Kind", e.Kind)
	p.Field("Name", e.Name)
	p.Field("Rack", e.Rack)
	p.Field("Slot", e.Slot)
	p.Field("Serial", e.Serial)
	p.Field("Expected serial", e.ExpectedSerial)
	p.Field("Machine", e.MachineID)
	p.Field("Last report", e.ExploredAt)
}

func DescribeReport(p *Printer, r *inventory.Report) {
	p.Field("Kind", r.Kind)
	p.Field("Vendor", r.Vendor)
	p.Field("Model", r.Model)
	p.Field("System", r.SystemID)
	p.Field("Serial", r.Serial)
	p.Field("SKU", r.SKU)
	p.Field("Chassis serial", r.ChassisSerial)
	p.Field("Power", r.Power)
	p.Field("BMC MAC", r.BMCMAC)
	p.Field("BMC firmware", r.BMCFirmware)
	for _, mac := range r.HostMACs {
		p.Field("Host MAC", mac)
	}
	for _, dpu := range r.DPUs {
		p.Field("DPU", dpu.Serial+" ("+dpu.PartNumber+")")
	}
	if r.DPU != nil {
		p.Field("Mode", r.DPU.Mode)
		p.Field("Host port", r.DPU.PFMAC)
		p.Field("OOB port", r.DPU.OOBMAC)
	}
	for _, warning := range r.Warnings {
		p.Field("Warning", warning)
	}
}

// PerTime formats a rate per second, minute or hour, whichever reads best.
func PerTime(perSecond float64) string {
	switch {
	case perSecond == 0:
		return ""
	case perSecond >= 10:
		return fmt.Sprintf("%.0f/s", perSecond)
	case perSecond >= 1:
		return fmt.Sprintf("%.1f/s", perSecond)
	case perSecond*60 >= 1:
		return fmt.Sprintf("%.1f/min", perSecond*60)
	}
	return fmt.Sprintf("%.1f/h", perSecond*3600)
}

// ByUrgency sorts the reasons in use: faults, then alerts, then routine waits.
// An earlier phase comes first, since its faults may cause the later ones.
func ByUrgency(s *client.Status) []client.ReasonCount {
	rank := func(r client.ReasonCount) int {
		phase := slices.Index(inventory.Phases(), r.Phase)
		switch {
		case r.Routine:
			return 200 + phase
		case phase < 0:
			return 100
		}
		return phase
	}
	reasons := slices.Concat(s.Reasons, s.Alerts)
	slices.SortStableFunc(reasons, func(a, b client.ReasonCount) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Count, a.Count))
	})
	return reasons
}

// Stragglers returns the reasons that may need the operator, each once.
func Stragglers(reasons []client.ReasonCount) (groups []client.ReasonCount) {
	for _, r := range reasons {
		if i := slices.IndexFunc(groups, func(g client.ReasonCount) bool { return g.Reason == r.Reason }); i >= 0 {
			groups[i].Count += r.Count
		} else if !r.Routine {
			groups = append(groups, r)
		}
	}
	return groups
}

// DescribeResult writes what a request did, for each BMC concerned.
func DescribeResult(p *Printer, result *client.Result) {
	if len(result.MACs) == 0 {
		p.Line("%s", result.Message)
	}
	for _, mac := range result.MACs {
		p.Line("%s: %s", mac, result.Message)
	}
}

// CountVerdicts gives such words as "16 accepted, 2 rejected".
func CountVerdicts(counts map[inventory.Verdict]int64) string {
	var parts []string
	for _, verdict := range inventory.Verdicts() {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
		}
	}
	return strings.Join(parts, ", ")
}

package bmccmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// probeResult is a report, and the machine's parts.
type probeResult struct {
	*inventory.Report

	Health     inventory.Health     `json:"health"`
	Components []inventory.Part     `json:"components"`
	Unread     []inventory.PartKind `json:"unread,omitempty"`
	NotShown   []inventory.PartKind `json:"not_shown,omitempty"`
}

// addParts inspects the machine. If the BMC gives out meanwhile, the report is still worth printing.
func addParts(ctx context.Context, conn *redfish.Client, report *inventory.Report) (*probeResult, error) {
	found, err := conn.Inspect(ctx, report)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		found = &inventory.Inspection{
			Health: inventory.HealthUnknown, Components: []inventory.Part{}, Unread: inventory.PartKinds(),
			Warnings: []string{"the parts could not be read: " + err.Error()},
		}
	}
	for _, warning := range found.Warnings {
		if !slices.Contains(report.Warnings, warning) {
			report.Warnings = append(report.Warnings, warning)
		}
	}
	return &probeResult{report, found.Health, found.Components, found.Unread, found.NotShown}, nil
}

func (r *probeResult) describe(p *kit.Printer) {
	kit.DescribeReport(p, r.Report)
	p.Field("Health", r.Health)
	p.Field("Parts unread", strings.Join(column.Strings(r.Unread), ", "))
	p.Field("Parts not shown", strings.Join(column.Strings(r.NotShown), ", "))
	if len(r.Components) == 0 {
		return
	}
	p.Line("")
	p.Header("KIND,LOCATION,HEALTH,MODEL,SERIAL,FIRMWARE,DETAILS")
	for _, part := range r.Components {
		p.Row(part.Kind, part.Location, part.Health, shortModel(part), part.Serial, part.Firmware, partDetails(part))
	}
}

// shortModel keeps the table narrow. Some adapters give a whole data sheet as their model.
func shortModel(part inventory.Part) string {
	const widest = 40
	model := []rune(part.Model)
	switch {
	case len(model) == 0:
		return part.PartNumber
	case len(model) > widest:
		return string(model[:widest-1]) + "…"
	}
	return part.Model
}

func partDetails(part inventory.Part) string {
	var details []string
	if part.Disabled {
		details = append(details, "disabled")
	}
	switch size := float64(part.CapacityBytes); {
	case size == 0:
	case part.Kind == inventory.PartMemory:
		details = append(details, fmt.Sprintf("%.4g GiB", size/(1<<30)))
	default:
		details = append(details, fmt.Sprintf("%.0f GB", size/1e9))
	}
	if link := part.PCIe; link.Lanes > 0 {
		text := fmt.Sprintf("PCIe x%d", link.Lanes)
		if link.MaxLanes > link.Lanes {
			text += fmt.Sprintf(" of x%d", link.MaxLanes)
		}
		if link.Generation > 0 {
			text += fmt.Sprintf(" Gen%d", link.Generation)
		}
		details = append(details, text)
	}
	if len(part.Ports) > 0 {
		states := column.Of(part.Ports, func(port inventory.Port) string {
			if port.Link == "" {
				return "unknown"
			}
			return string(port.Link)
		})
		details = append(details, "ports "+strings.Join(states, "/"))
	}
	return strings.Join(details, ", ")
}

package sku

import (
	"fmt"
	"slices"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Sample is a machine that a SKU is to be made from.
type Sample struct {
	Assessment client.Assessment
	Inspection inventory.Inspection
	// Certain is set if the inspection was of a running machine, and nothing failed.
	Certain bool
}

// Unfit says why the machine cannot stand for others, or returns "". A defect in it would become the standard.
func (s Sample) Unfit() string {
	a := s.Assessment
	switch {
	case a.Kind == inventory.KindDPU:
		return "it is a DPU, which has no entry to choose a SKU; name its host"
	case a.InspectedAt.IsZero():
		return "it has not been inspected yet"
	case len(s.Inspection.Unread) > 0:
		return "these parts could not be read whole: " + text.List(column.Strings(s.Inspection.Unread))
	case !s.Certain:
		return "it was not running when it was last read, so its BMC may not list all its parts"
	}
	for _, p := range s.Inspection.Components {
		if p.Disabled && p.Kind.MustWork() {
			return fmt.Sprintf("its %s at %s is disabled, which a SKU counts as missing", p.Kind, p.Location)
		}
	}
	for _, f := range a.Findings {
		unwell := f.Check == inventory.CheckHealth || f.Check == inventory.CheckLeak
		// A waived shortfall is the operator's word that the machine is as it was ordered.
		short := f.Check == inventory.CheckOutlier && f.Waiver == nil
		unread := f.Check == inventory.CheckReading && f.Severity != inventory.SeverityNote && f.Waiver == nil
		doubted := short && f.Severity == inventory.SeverityUnverified
		if f.Severity == inventory.SeverityReject && (unwell || short) || doubted || unread {
			return fmt.Sprintf("it has a finding of the %s check: %s", f.Check, f.Detail)
		}
	}
	switch {
	case a.Verdict == inventory.VerdictPending:
		return "its verdict is pending; try again once `muster explain` shows another"
	case len(s.SKU("", "").Parts) == 0:
		return "its BMC lists no parts"
	}
	return ""
}

// SKU asks for the machine's parts, by what a buyer orders them by.
func (s Sample) SKU(name, description string) inventory.SKU {
	made := inventory.SKU{Name: name, Description: description, Model: s.Assessment.Model}
	for _, part := range s.Inspection.Components {
		if part.Kind == inventory.PartBoard {
			continue // Some boards are listed only while they have a fault.
		}
		line := lineFor(part)
		i := slices.IndexFunc(made.Parts, func(other inventory.SKUPart) bool { return alike(line, other) })
		if i < 0 {
			i, made.Parts = len(made.Parts), append(made.Parts, line)
		}
		made.Parts[i].Count++
		made.Parts[i].Locations = append(made.Parts[i].Locations, part.Location)
	}
	return made
}

// lineFor leaves out the makes of memory, drives, power supplies and fans, which vendors take from several sources.
func lineFor(p inventory.Part) inventory.SKUPart {
	line := inventory.SKUPart{Kind: p.Kind, Lanes: p.PCIe.Lanes}
	switch p.Kind {
	case inventory.PartMemory, inventory.PartDrive:
		line.CapacityBytes = nominal(p.Kind, p.CapacityBytes)
	case inventory.PartCPU, inventory.PartGPU, inventory.PartNIC, inventory.PartCard:
		line.Model = p.Model
		if p.Model == "" {
			line.PartNumber = p.PartNumber
		}
	default:
	}
	return line
}

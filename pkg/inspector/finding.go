package inspector

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

const (
	reject     = inventory.SeverityReject
	unverified = inventory.SeverityUnverified
	pending    = inventory.SeverityPending
	note       = inventory.SeverityNote
)

// finding is an [inventory.Finding] that is being put together.
type finding inventory.Finding

func newFinding(check inventory.Check, severity inventory.Severity, cause string) finding {
	return finding{Check: check, Severity: severity, Cause: cause}
}

// comparing sets what was expected and what was found. See waiver.go for what a waiver makes of them.
func (f finding) comparing(expected, found string) finding {
	f.Expected, f.Found = expected, found
	return f
}

// says sets the detail.
func (f finding) says(format string, args ...any) finding {
	f.Detail = fmt.Sprintf(format, args...)
	return f
}

// inDoubt turns a rejection into a doubt, for a shortfall against too few like machines.
func (f finding) inDoubt() finding {
	f.Severity = unverified
	f.Detail += ", but too few agree to tell which is right"
	return f
}

// ofKind makes it a finding about all parts of a kind.
func (f finding) ofKind(kind inventory.PartKind) finding {
	f.Part = kind
	return f
}

// about makes it a finding about one part, whose name becomes the start of the detail.
func (f finding) about(p inventory.Part) finding {
	f.Part, f.Location, f.Serial = p.Kind, p.Location, p.Serial
	f.Detail = nameOf(p) + " " + f.Detail
	return f
}

var nouns = map[inventory.PartKind]string{
	inventory.PartCPU: "CPU", inventory.PartMemory: "memory module", inventory.PartGPU: "GPU", inventory.PartNIC: "NIC",
	inventory.PartPSU: "power supply", inventory.PartLeakDetector: "leak detector",
}

func noun(kind inventory.PartKind) string { return cmp.Or(nouns[kind], string(kind)) }

func plural(kind inventory.PartKind) string {
	if kind == inventory.PartPSU {
		return "power supplies"
	}
	return noun(kind) + "s"
}

func countOf(n int, kind inventory.PartKind) string {
	if n == 1 {
		return "1 " + noun(kind)
	}
	return strconv.Itoa(n) + " " + plural(kind)
}

// nameOf gives "GPU at GPU_2 (serial 1652)".
func nameOf(p inventory.Part) string {
	name := noun(p.Kind) + " at " + p.Location
	if p.Serial != "" {
		name += " (serial " + p.Serial + ")"
	}
	return name
}

// sizeOf gives a capacity as it is sold: drives in powers of 1000, and the rest in powers of 1024.
func sizeOf(kind inventory.PartKind, bytes int64) string {
	size, unit := float64(bytes)/(1<<30), "GiB"
	switch {
	case kind == inventory.PartDrive && bytes >= 1e12:
		size, unit = float64(bytes)/1e12, "TB"
	case kind == inventory.PartDrive:
		size, unit = float64(bytes)/1e9, "GB"
	}
	return strconv.FormatFloat(math.Round(size*100)/100, 'f', -1, 64) + " " + unit
}

// isSmaller leaves a margin of 2%, by which makers' parts of one nominal size differ. 0 is no known size.
func isSmaller(bytes, than int64) bool { return bytes > 0 && bytes < than-than/50 }

func lanesOf(n int) string { return "x" + strconv.Itoa(n) }

func timeOf(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// fold returns text in the form that is compared, without regard to letter case or spacing.
func fold(s string) string { return strings.ToLower(strings.Join(strings.Fields(s), "")) }

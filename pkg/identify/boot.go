package identify

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// chooseBoot fills in the host's DPUs, primary first, and its boot MAC. The primary is the DPU that the entry
// declares, else the lowest on the PCI bus, else the first by slot or by serial.
func chooseBoot(p *record.Pairing, h *hostFacts, dpus []*facts) reason.Outcome {
	if len(dpus) == 0 {
		p.BootMAC, p.BootBasis = ownBootPort(h)
		if p.BootMAC.IsZero() {
			p.NoBootMAC = "the host has no DPU and no primary NIC, and 0 of its NICs have link or a boot option"
		}
		return reason.Done()
	}
	slices.SortFunc(dpus, func(a, b *facts) int {
		return cmp.Compare(strings.ToLower(string(a.Serial)), strings.ToLower(string(b.Serial)))
	})
	if !slices.ContainsFunc(dpus, func(d *facts) bool { return h.chassisOf(d.Serial) == "" }) {
		slices.SortStableFunc(dpus, func(a, b *facts) int {
			return naturalCompare(h.chassisOf(a.Serial), h.chassisOf(b.Serial))
		})
	}
	withPort := func(mac inventory.MAC) int {
		return slices.IndexFunc(dpus, func(d *facts) bool { return d.DPU.PFMAC == mac })
	}
	primary := withPort(h.Primary)
	if primary < 0 && hasPort(h.NICs, h.Primary) && !p.OnlyIfCreated {
		return reason.BootMACMismatch.Blocked("the primary NIC %s is the port of none of its DPUs", h.Primary)
	}
	if primary < 0 {
		ports := slices.DeleteFunc(slices.Clone(h.NICs), func(n inventory.NIC) bool { return withPort(n.MAC) < 0 })
		primary = withPort(lowestOnBus(ports))
		p.PrimaryGuessed = (primary < 0 || p.Partial) && len(dpus) > 1
		primary = max(primary, 0)
	}
	p.BootMAC, p.DPUs = dpus[primary].DPU.PFMAC, []record.PairedDPU{dpus[primary].DPU.PairedDPU}
	for _, d := range slices.Delete(dpus, primary, primary+1) {
		p.DPUs = append(p.DPUs, d.DPU.PairedDPU)
	}
	return reason.Done()
}

func (h *hostFacts) chassisOf(serial inventory.Serial) string {
	for _, c := range slices.Concat(h.Chassis, h.PCIe) {
		if c.Serial == serial {
			return c.Chassis
		}
	}
	return ""
}

// lowestOnBus returns the NIC with the lowest UEFI device path, or the zero MAC if any NIC lacks a path.
func lowestOnBus(nics []inventory.NIC) inventory.MAC {
	if len(nics) == 0 || slices.ContainsFunc(nics, func(n inventory.NIC) bool { return busPath(n.UEFIPath) == nil }) {
		return inventory.MAC{}
	}
	byPath := func(a, b inventory.NIC) int { return slices.Compare(busPath(a.UEFIPath), busPath(b.UEFIPath)) }
	return slices.MinFunc(nics, byPath).MAC
}

// busNode matches PciRoot(a), Pci(b,c), and the Acpi(hid,a) that HPE writes for PciRoot(a).
var busNode = regexp.MustCompile(`(?i)(?:PcieRoot\(|PciRoot\(|Pci\(|Acpi\([^,)]*,)([^)]*)\)`)

// busPath returns the numbers of a device path, or nil if the text is no such path.
func busPath(path string) (numbers []uint64) {
	for _, node := range busNode.FindAllStringSubmatch(path, -1) {
		for field := range strings.SplitSeq(node[1], ",") {
			n, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(field)), "0x"), 16, 64)
			if err != nil {
				return nil
			}
			numbers = append(numbers, n)
		}
	}
	return numbers
}

var digitRun = regexp.MustCompile(`\d+`)

// naturalCompare puts Slot2 before Slot10.
func naturalCompare(a, b string) int {
	pad := func(digits string) string { return fmt.Sprintf("%020s", digits) }
	return cmp.Compare(digitRun.ReplaceAllStringFunc(a, pad), digitRun.ReplaceAllStringFunc(b, pad))
}

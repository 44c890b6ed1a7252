package identify

import (
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

const (
	partDPU      = "900-9D3B6-TEST"
	partSuperNIC = "900-9D3B4-TEST"
	partEither   = "MBF2-TEST"
	partOther    = "MCX75-TEST"
)

func bmcMAC(n int) inventory.MAC  { return inventory.MAC{2, 0, 0, 0, byte(n >> 8), byte(n)} }
func portMAC(n int) inventory.MAC { return inventory.MAC{2, 1, 0, 0, byte(n >> 8), byte(n)} }

// endpoint is what the earlier stages have stored of one BMC.
type endpoint struct {
	mac    inventory.MAC
	report *inventory.Report
	entry  *inventory.Expected
	passed bool
}

// aHost is an expected host that lists DPUs with these serials.
func aHost(n int, serial string, dpus ...string) endpoint {
	r := &inventory.Report{Kind: inventory.KindHost, Vendor: "Acme", Model: "A1", SystemID: "1", Serial: serial}
	r.Power, r.PastPOST = inventory.PowerOn, true
	for _, dpu := range dpus {
		r.PCIeDevices = append(r.PCIeDevices, inventory.Device{Serial: dpu, PartNumber: partDPU})
	}
	return endpoint{bmcMAC(n), r, &inventory.Expected{Kind: inventory.KindHost, BMCMAC: bmcMAC(n), Serial: serial}, true}
}

// aDPU is a usable DPU whose host port is portMAC(n).
func aDPU(n int, serial string) endpoint {
	return endpoint{mac: bmcMAC(n), passed: true, report: &inventory.Report{
		Kind: inventory.KindDPU, Serial: serial, PartNumber: partDPU,
		DPU: &inventory.DPUDetails{Generation: 3, Mode: inventory.ModeDPU, PFMAC: portMAC(n)},
	}}
}

func gatherAll(cfg *config.Config, endpoints []endpoint) map[inventory.MAC]*facts {
	all := map[inventory.MAC]*facts{}
	for _, e := range endpoints {
		if e.report != nil {
			all[e.mac] = gather(cfg, e.mac, e.report, e.entry, e.passed)
		}
	}
	return all
}

// result is explored_managed_hosts, and the state of each endpoint that has reached identification.
type result struct {
	Table    map[inventory.MAC]*record.Pairing
	Outcomes map[inventory.MAC]reason.Outcome
}

// fromScratch returns the result at which the stage must end.
func fromScratch(all map[inventory.MAC]*facts) result {
	w := wholeWorld(all)
	r := result{map[inventory.MAC]*record.Pairing{}, map[inventory.MAC]reason.Outcome{}}
	for mac, f := range all {
		if p := pair(f, w); p != nil {
			r.Table[mac] = p
		}
	}
	for mac, f := range all {
		switch {
		case !f.Passed:
		case f.Kind == inventory.KindDPU:
			r.Outcomes[mac] = dpuOutcome(f, w, r.Table)
		default:
			r.Outcomes[mac] = r.Table[mac].Outcome
		}
	}
	return r
}

package report

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

var samples = flag.String("samples", "", "a folder in which BenchmarkForms leaves its reports, to be looked at")

var reportedAt = time.Date(2026, 3, 4, 15, 6, 0, 0, time.FixedZone("", 3600))

func macOf(n int) inventory.MAC { return inventory.MAC{2, 0, 0, byte(n >> 16), byte(n >> 8), byte(n)} }

// hall has racks of 18 hosts with 50 parts and two DPUs each. All are accepted.
func hall(racks int) Site {
	s := Site{At: reportedAt, Version: "v1.2.3"}
	add := func(a client.Assessment, parts map[inventory.PartKind]int, firmware int) client.Assessment {
		n := len(s.Items) + 1
		a.BMCMAC, a.Serial, a.Vendor = macOf(n), fmt.Sprintf("SN%08d", n), "NVIDIA"
		a.Verdict, a.InspectedAt, a.BMCFirmware = inventory.VerdictAccepted, reportedAt.Add(-time.Hour), "25.06-2"
		for _, kind := range inventory.PartKinds() {
			for i := range parts[kind] {
				p := inventory.Part{
					Kind: kind, Location: fmt.Sprint("Board_0_", kind, "_", i), Model: "Acme " + string(kind) + " 9000",
					PartNumber: "900-2G548-0001", Health: inventory.HealthOK,
					Serial: fmt.Sprintf("%014X", uint64(n*100+len(a.Components))*0x9E3779B97F4A7C15>>8),
				}
				if kind == inventory.PartDrive {
					p.CapacityBytes, p.Firmware = 3_840_755_982_336, "GDC5902Q"
				}
				a.Components = append(a.Components, p)
			}
		}
		for i := range firmware {
			f := inventory.Firmware{ID: fmt.Sprint("FW_", i), Version: fmt.Sprint("1.0.", i)}
			a.Firmware = append(a.Firmware, f)
		}
		s.Items = append(s.Items, a)
		return a
	}
	for i := range racks * 18 {
		rack, slot := fmt.Sprint("rack-", i/18+1), fmt.Sprint(i%18+1)
		host := add(client.Assessment{
			Name: fmt.Sprint("node-", i+1), Kind: inventory.KindHost, Model: "GB200 NVL", Rack: rack, Slot: slot,
		}, map[inventory.PartKind]int{
			inventory.PartCPU: 2, inventory.PartMemory: 16, inventory.PartGPU: 4, inventory.PartDrive: 9,
			inventory.PartNIC: 6, inventory.PartFan: 9, inventory.PartLeakDetector: 4,
		}, 20)
		for range 2 {
			add(client.Assessment{
				Kind: inventory.KindDPU, Model: "BlueField-3", Rack: rack, Slot: slot,
				Host: host.Name, HostMAC: host.BMCMAC,
				Hardware: client.Hardware{NotShown: []inventory.PartKind{inventory.PartGPU, inventory.PartPSU}},
			}, map[inventory.PartKind]int{inventory.PartCPU: 1, inventory.PartMemory: 1, inventory.PartNIC: 1}, 8)
		}
	}
	return s
}

func (s Site) find(item int, findings ...inventory.Finding) {
	a := &s.Items[item]
	a.Findings = append(a.Findings, findings...)
	a.Verdict = inventory.VerdictOf(a.Findings)
}

var (
	missingGPU = inventory.Finding{
		Check: inventory.CheckOutlier, Severity: inventory.SeverityReject, Cause: "missing GPU",
		Part: inventory.PartGPU, Location: "GPU_3", Expected: "a GPU", Found: "none",
		Detail: "GPU GPU_3 is missing; like machines have one there.",
	}
	leak = inventory.Finding{
		Check: inventory.CheckLeak, Severity: inventory.SeverityReject, Cause: "leak",
		Detail: "Leak detector ColdPlate is wet.",
	}
	unreachable = inventory.Finding{
		Check: inventory.CheckReading, Severity: inventory.SeverityUnverified, Cause: "unreachable",
		Detail: "Its BMC does not answer.",
	}
	notCompared = inventory.Finding{
		Check: inventory.CheckOutlier, Severity: inventory.SeverityNote, Cause: "not compared",
		Detail: "There are too few like machines.",
	}
	warning = inventory.Finding{
		Check: inventory.CheckHealth, Severity: inventory.SeverityNote, Cause: "fan with a warning",
		Detail: "Fan 2 has a warning.",
	}
)

func waived(f inventory.Finding) inventory.Finding {
	f.Waiver = &inventory.Waiver{Who: "admin", Reason: "A spare is on order.", At: reportedAt.Add(-time.Minute).UTC()}
	return f
}

// troubled has one of everything. Item 3n is host node-(n+1), and its DPUs follow.
func troubled(racks int) Site {
	s := hall(racks)
	for i := 0; i < len(s.Items); i += 69 {
		s.find(i, missingGPU)
	}
	s.find(3, missingGPU, leak)
	s.find(7, unreachable)
	s.find(9, waived(missingGPU))
	s.find(12, warning, notCompared)
	s.Items[3].Unchecked = []inventory.Check{inventory.CheckSKU}
	s.Items[4].Unchecked = s.Items[3].Unchecked
	s.Items[7].Unchecked = inventory.Checks()
	s.Items[15].Verdict = inventory.VerdictPending
	s.Items[18].Firmware[2].Version = "0.9"
	s.Items = append(s.Items, client.Assessment{Name: "spare", Kind: inventory.KindSwitch})
	s.find(len(s.Items)-1, unreachable)
	return s
}

// BenchmarkForms renders 4,500 hosts: 13,501 machines with 252,000 parts.
func BenchmarkForms(b *testing.B) {
	s := troubled(250)
	forms := map[string]func(io.Writer, Site) error{"txt": Text, "html": HTML, "xlsx": XLSX, "csv": CSV}
	for ending, write := range forms {
		b.Run(ending, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "report")
			if *samples != "" {
				path = filepath.Join(*samples, "hall."+ending)
			}
			for b.Loop() {
				file, err := os.Create(path)
				must(b, err)
				must(b, write(file, s))
				must(b, file.Close())
			}
			info, err := os.Stat(path)
			must(b, err)
			b.ReportMetric(float64(info.Size())/(1<<20), "MiB/file")
		})
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

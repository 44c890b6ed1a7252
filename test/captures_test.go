package test

import (
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
	"github.com/muster/muster/test/harness/capturetest"
)

// captureOutcome is what must become of a capture.
type captureOutcome struct {
	dpus int
	// bootPort is the resource that names the boot port of a host without DPUs, before any other port.
	// It stands for the address, which the simulator replaces.
	bootPort string
	block    reason.Reason
	alerts   []reason.Reason
	// against are the causes of the findings that keep it from being accepted.
	against []string
}

// dpuCapture is ingested as the DPU of each host that has one.
const dpuCapture = "bluefield3-dpu"

var captureOutcomes = map[string]captureOutcome{
	"dell-r750-bf2":       {dpus: 1},
	"hpe-dl385-gen10plus": {dpus: 1, against: []string{"drive critical"}},
	"supermicro-sys821ge": {dpus: 1},
	"nvidia-gb200":        {dpus: 2, against: []string{"leak", "CPU critical"}},
	"dell-r630-idrac8":    {bootPort: "System.Embedded.1/EthernetInterfaces/NIC.Integrated.1-1-1"},
	"gigabyte-h262":       {bootPort: "Self/EthernetInterfaces/1"},
	"nvidia-gh200":        {bootPort: "System_0/BootOptions/Boot0004"},
	"lenovo-sr670v2":      {bootPort: "1/Oem/Lenovo/BootSettings/BootOrder.NetworkBootOrder"},
	"nvidia-dgx-h100": {
		bootPort: "DGX/EthernetInterfaces/EthernetInterface4",
		alerts:   []reason.Reason{reason.DPUUnnamed},
	},
	"supermicro-x10": {
		bootPort: "1/EthernetInterfaces/1",
		alerts:   []reason.Reason{reason.BootMACAssumed, reason.SerialMismatch}, // it reports no serial
		against:  []string{"serial not shown"},
	},
	"dmtf-rackmount1": {
		bootPort: "437XR1138R2/EthernetInterfaces/12446A3B0411",
		alerts:   []reason.Reason{reason.BootMACAssumed},
	},
	"hpe-cray-ex425":       {block: reason.MultipleSystems},
	"nvidia-nvlink-switch": {},
	"liteon-power-shelf":   {},
	"dmtf-power-shelf":     {},
}

func TestEveryCaptureIsIngested(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(filepath.Join(capturetest.Dir(t), "*.json.gz")) // the pattern is well formed
	var (
		names []string
		fleet sim.Options
	)
	dpu := capturetest.Load(t, dpuCapture)
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json.gz")
		if name == dpuCapture {
			continue
		}
		if _, known := captureOutcomes[name]; !known {
			t.Fatalf("captureOutcomes does not say what must become of %s", name)
		}
		names = append(names, name)
		fleet.Replay = append(fleet.Replay, sim.Replay{Host: capturetest.Load(t, name), DPU: dpu, Count: 1})
	}
	s := newPairingSite(t, fleet)
	s.Begin()
	bmcs := s.Fleet.BMCs()
	for _, name := range names {
		b := bmcs[0]
		bmcs = bmcs[1+len(b.DPUs):]
		t.Run(name, func(t *testing.T) { s.wantOutcome(t, b, captureOutcomes[name]) })
	}
	s.AwaitQuiet()
	s.MustVerify()
}

func (s pairingSite) wantOutcome(t *testing.T, b *sim.BMC, want captureOutcome) {
	if want.block != "" {
		s.AwaitReason(b, want.block)
		if x := s.Of(b); x.State != client.StateBlocked {
			t.Errorf("it is %s, want it blocked", x.State)
		}
		return
	}
	s.awaitDPUs(b, b.DPUs...)
	m := s.machineOf(b)
	if m.Kind != b.Kind || len(m.DPUIDs) != want.dpus || m.BootMAC != b.BootMAC {
		t.Errorf("the machine is %+v, want a %s with %d DPUs that boots from %q", m, b.Kind, want.dpus, b.BootMAC)
	}
	var alerts []reason.Reason
	for _, alert := range m.Alerts {
		alerts = append(alerts, alert.Reason)
	}
	slices.Sort(alerts)
	if !slices.Equal(alerts, want.alerts) {
		t.Errorf("the alerts are %v, want %q", alerts, want.alerts)
	}
	s.wantAgainst(t, b, want.against)
	if want.bootPort == "" {
		return
	}
	client := redfish.NewClient(redfish.Config{Address: netip.AddrPortFrom(b.Addr(), s.Fleet.Port()).String()})
	defer client.Close()
	s.Must(client.Login(t.Context(), inventory.Login{Username: b.Username, Password: inventory.Password(b.Password())}))
	body, err := client.Read(t.Context(), "/redfish/v1/Systems/"+want.bootPort)
	s.Must(err)
	if first, _ := inventory.ParseMAC(firstMAC(string(body))); first.IsZero() || first != m.BootMAC {
		t.Errorf("it boots from %q, want %q of %s", m.BootMAC, first, want.bootPort)
	}
}

func (s pairingSite) wantAgainst(t *testing.T, b *sim.BMC, want []string) {
	inspected := newInspectedSite(t, s.Site)
	var v storedVerdict
	s.Await(b.MAC.String()+" has a verdict", func() bool {
		v = inspected.verdictOf(b)
		return v.Verdict != inventory.VerdictPending
	})
	var causes []string
	for _, f := range v.Findings {
		if f.Severity != inventory.SeverityNote && f.Severity != inventory.SeverityPending {
			causes = append(causes, f.Cause)
		}
	}
	if !slices.Equal(slices.Compact(causes), want) {
		t.Errorf("it has %+v, want the causes %q", v, want)
	}
}

var macInBody = regexp.MustCompile(`MAC\(([[:xdigit:]]{12})|((?:[[:xdigit:]]{2}:){5}[[:xdigit:]]{2})`)

func firstMAC(body string) string {
	match := macInBody.FindStringSubmatch(body)
	if match == nil {
		return ""
	}
	return match[1] + match[2]
}

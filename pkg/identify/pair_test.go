package identify

import (
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// scene starts as a host and the two usable DPUs that it lists.
type scene struct {
	cfg        *config.Config
	host, a, b endpoint
	others     []endpoint
}

func newScene(edits ...func(*scene)) *scene {
	s := &scene{cfg: config.Default(), host: aHost(1, "HOST-1", "DPU-A", "DPU-B"), a: aDPU(2, "DPU-A"), b: aDPU(3, "DPU-B")}
	for _, edit := range edits {
		edit(s)
	}
	return s
}

func play(edits ...func(*scene)) result {
	s := newScene(edits...)
	return fromScratch(gatherAll(s.cfg, append(s.others, s.host, s.a, s.b)))
}

type edits = []func(*scene)

func pcie(devices ...inventory.Device) func(*scene) {
	return func(s *scene) { s.host.report.PCIeDevices = devices }
}

func chassis(devices ...inventory.Device) func(*scene) {
	return func(s *scene) { s.host.report.ChassisDevices = devices }
}

func device(serial, part string) inventory.Device {
	return inventory.Device{Serial: serial, PartNumber: part}
}
func policy(p inventory.DPUPolicy) func(*scene) { return func(s *scene) { s.host.entry.DPUPolicy = p } }
func count(n int) func(*scene)                  { return func(s *scene) { s.host.entry.DPUCount = &n } }
func with(others ...endpoint) func(*scene)      { return func(s *scene) { s.others = others } }

func fallback(serials ...string) func(*scene) {
	return func(s *scene) { s.host.entry.FallbackDPUSerials = serials }
}

func modelCount(n int) func(*scene) {
	return func(s *scene) {
		s.cfg.HostModels = map[string]config.HostModel{"a1": {Vendor: "Acme", Model: "A1", DPUCount: &n}}
	}
}

func onlyAListed(s *scene) { s.host.report.PCIeDevices = s.host.report.PCIeDevices[:1] }
func bUnseen(s *scene)     { s.b.report = nil }
func aInNICMode(s *scene)  { s.a.report.DPU.Mode = inventory.ModeNIC }
func bInNICMode(s *scene)  { s.b.report.DPU.Mode = inventory.ModeNIC }
func incomplete(s *scene)  { s.host.report.DevicesIncomplete = true }

func dgx(firmware ...inventory.Firmware) func(*scene) {
	return func(s *scene) { s.host.report.SystemID, s.host.report.Firmware = "DGX", firmware }
}

func serialsOf(p *record.Pairing) string {
	var serials []string
	for _, d := range p.DPUs {
		serials = append(serials, string(d.Serial))
	}
	return strings.Join(serials, " ")
}

func TestHostIsIdentified(t *testing.T) {
	t.Parallel()
	const both = "DPU-A DPU-B"
	for name, tt := range map[string]struct {
		edits edits
		dpus  string
	}{
		"with both DPUs":           {nil, both},
		"while powered off":        {edits{func(s *scene) { s.host.report.Power = inventory.PowerOff }}, both},
		"by padded serials":        {edits{pcie(device(" dpu-a ", partDPU), device("DPU-B\t", partDPU))}, both},
		"with a card twice":        {edits{pcie(device("DPU-A", ""), device("DPU-A", partDPU))}, "DPU-A"},
		"by serial alone":          {edits{pcie(device("DPU-A", "OEM-7"))}, "DPU-A"},
		"past other cards":         {edits{pcie(device("DPU-A", partDPU), device("NIC-1", partOther))}, "DPU-A"},
		"by the chassis list":      {edits{pcie(), chassis(device("DPU-B", partDPU))}, "DPU-B"},
		"by PCIe before chassis":   {edits{onlyAListed, chassis(device("DPU-B", partDPU))}, "DPU-A"},
		"with none under auto":     {edits{pcie()}, ""},
		"alone under ignore":       {edits{policy(inventory.PolicyIgnore), bUnseen, incomplete}, ""},
		"alone under nic":          {edits{policy(inventory.PolicyNIC), aInNICMode, bInNICMode}, ""},
		"by the site's policy":     {edits{func(s *scene) { s.cfg.SiteExplorer.DPUPolicy = inventory.PolicyIgnore }}, ""},
		"without its SuperNIC":     {edits{bInNICMode, func(s *scene) { s.b.report.PartNumber = partSuperNIC }}, "DPU-A"},
		"without a BF2 as NIC":     {edits{bInNICMode, func(s *scene) { s.b.report.PartNumber = partEither }}, "DPU-A"},
		"with a modeless BF4":      {edits{func(s *scene) { s.b.report.DPU.Generation, s.b.report.DPU.Mode = 4, "" }}, both},
		"by fallback":              {edits{pcie(), fallback("dpu-a", "DPU-B")}, both},
		"by fallback, overriding":  {edits{bUnseen, fallback("DPU-A")}, "DPU-A"},
		"with fallback unneeded":   {edits{fallback("DPU-A")}, both},
		"by fallback, to a count":  {edits{onlyAListed, count(2), fallback("DPU-A", "DPU-B")}, both},
		"at the entry's count":     {edits{bUnseen, count(1)}, "DPU-A"},
		"at the count, with gaps":  {edits{incomplete, count(2)}, both},
		"above the model's count":  {edits{modelCount(1)}, both},
		"by entry over model":      {edits{onlyAListed, modelCount(2), count(1)}, "DPU-A"},
		"under nic at its count":   {edits{policy(inventory.PolicyNIC), aInNICMode, bUnseen, count(1)}, ""},
		"with the good CPLD":       {edits{dgx(inventory.Firmware{ID: "CPLDMB_0", Version: "0.2.1.9"})}, both},
		"despite shared filler":    {edits{func(s *scene) { s.host.report.Serial = "N/A" }, with(aHost(9, "N/A"))}, both},
		"despite a shared NIC":     {edits{pcie(device("NIC-1", partOther)), with(aHost(9, "HOST-9", "NIC-1"))}, ""},
		"despite an unlisted host": {edits{with(endpoint{bmcMAC(9), aHost(9, "HOST-1", "DPU-A").report, nil, true})}, both},
	} {
		if p := play(tt.edits...).Table[bmcMAC(1)]; !p.Outcome.IsDone() || serialsOf(p) != tt.dpus {
			t.Errorf("%s: %+v with DPUs %q, want done with %q", name, p.Outcome, serialsOf(p), tt.dpus)
		}
	}
}

func TestHostIsHeld(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		edits edits
		why   reason.Reason
		names string
	}{
		"no entry":                {edits{func(s *scene) { s.host.entry = nil }}, reason.NotExpected, ""},
		"listed as a switch":      {edits{func(s *scene) { s.host.entry.Kind = inventory.KindSwitch }}, reason.KindMismatch, "switch"},
		"paused":                  {edits{func(s *scene) { s.host.entry.Paused = true }}, reason.Paused, ""},
		"no system":               {edits{func(s *scene) { s.host.report.SystemID = "" }}, reason.SystemMissing, ""},
		"host in preingestion":    {edits{func(s *scene) { s.host.passed = false }}, reason.AwaitingPreingestion, bmcMAC(1).String()},
		"DPU in preingestion":     {edits{func(s *scene) { s.b.passed = false }}, reason.AwaitingPreingestion, "DPU-B"},
		"DPU unseen":              {edits{bUnseen}, reason.DPUNotFound, "DPU-B"},
		"SuperNIC unseen":         {edits{pcie(device("DPU-A", partDPU), device("NIC-1", partSuperNIC))}, reason.DPUNotFound, "NIC-1"},
		"part on second record":   {edits{pcie(device("DPU-C", ""), device("DPU-C", partDPU))}, reason.DPUNotFound, "DPU-C"},
		"card with no serial":     {edits{pcie(device("DPU-A", partDPU), device("N/A", partDPU))}, reason.DPUNotFound, partDPU},
		"both lists count":        {edits{pcie(device("DPU-C", partDPU)), chassis(device("DPU-A", partDPU))}, reason.DPUNotFound, "DPU-C"},
		"half the fallback":       {edits{pcie(), bUnseen, fallback("DPU-A", "DPU-B")}, reason.DPUNotFound, "DPU-B"},
		"none of the fallback":    {edits{pcie(), fallback("DPU-C")}, reason.DPUNotFound, "DPU-C"},
		"model count is no cap":   {edits{bUnseen, modelCount(1)}, reason.DPUNotFound, "DPU-B"},
		"nic, card unseen":        {edits{policy(inventory.PolicyNIC), aInNICMode, bUnseen}, reason.DPUNotFound, "DPU-B"},
		"nic, under its count":    {edits{policy(inventory.PolicyNIC), aInNICMode, bUnseen, count(2)}, reason.DPUNotFound, "DPU-B"},
		"under the entry's count": {edits{onlyAListed, count(2)}, reason.DPUCountShort, "is 2"},
		"under the model's count": {edits{onlyAListed, modelCount(2)}, reason.DPUCountShort, "is 2"},
		"gap in the list":         {edits{onlyAListed, incomplete}, reason.DevicesIncomplete, ""},
		"gap in an empty list":    {edits{pcie(), incomplete}, reason.DevicesIncomplete, ""},
		"gap at the model count":  {edits{onlyAListed, incomplete, modelCount(1)}, reason.DevicesIncomplete, ""},
		"none under manage":       {edits{pcie(), policy(inventory.PolicyManage)}, reason.NoDPU, ""},
		"mode unknown":            {edits{func(s *scene) { s.b.report.DPU.Mode = "" }}, reason.DPUModeUnknown, "DPU-B"},
		"DPU in NIC mode":         {edits{bInNICMode}, reason.DPUModeWrong, "DPU-B"},
		"SuperNIC in DPU mode":    {edits{func(s *scene) { s.b.report.PartNumber = partSuperNIC }}, reason.DPUModeWrong, "DPU-B"},
		"DPU mode under nic":      {edits{policy(inventory.PolicyNIC), aInNICMode}, reason.DPUModeWrong, "DPU-B"},
		"wrong mode by fallback":  {edits{pcie(), fallback("DPU-B"), bInNICMode}, reason.DPUModeWrong, "DPU-B"},
		"fallback, host's part": {
			edits{bUnseen, fallback("DPU-A"), aInNICMode, func(s *scene) { s.a.report.PartNumber = "" }}, reason.DPUModeWrong, "DPU-A",
		},
		"no host port":      {edits{func(s *scene) { s.b.report.DPU.PFMAC = inventory.MAC{} }}, reason.PFMACMissing, "DPU-B"},
		"old CPLD":          {edits{dgx(inventory.Firmware{ID: "CPLDMB_0", Version: "0.2.1.8"})}, reason.VikingCPLD, "0.2.1.8"},
		"no CPLD":           {edits{dgx()}, reason.VikingCPLD, "missing"},
		"host serial twice": {edits{with(aHost(9, "host-1"))}, reason.DuplicateSerial, bmcMAC(1).String() + " and " + bmcMAC(9).String()},
		"DPU serial twice":  {edits{with(aDPU(9, "DPU-B"))}, reason.DuplicateSerial, bmcMAC(3).String() + " and " + bmcMAC(9).String()},
		"DPU claimed twice": {edits{with(aHost(9, "HOST-9", "DPU-B"))}, reason.DPUClaimedTwice, bmcMAC(1).String() + " and " + bmcMAC(9).String()},
		"primary is no DPU": {edits{nics(inventory.NIC{MAC: portMAC(9)}), declared(portMAC(9))}, reason.BootMACMismatch, portMAC(9).String()},
	} {
		p := play(tt.edits...).Table[bmcMAC(1)]
		if p.Outcome.Reason != tt.why || !strings.Contains(p.Outcome.Detail, tt.names) || len(p.DPUs) > 0 {
			t.Errorf("%s: %+v with DPUs %q, want %s naming %q", name, p.Outcome, serialsOf(p), tt.why, tt.names)
		}
	}
}

func TestEveryHolderOfACrowdedSerialIsHeld(t *testing.T) {
	t.Parallel()
	var crowd []endpoint
	for n := range maxHolders + 2 {
		crowd = append(crowd, aHost(10+n, "HOST-X"), aDPU(20+n, "DPU-X"), aHost(30+n, "", "DPU-A"))
	}
	standings := play(with(slices.Clone(crowd)...)).Outcomes
	for i, e := range crowd {
		want := []reason.Reason{reason.DuplicateSerial, reason.DuplicateSerial, reason.DPUClaimedTwice}[i%3]
		if got := standings[e.mac]; got.Reason != want {
			t.Errorf("%s: %+v, want %s", e.mac, got, want)
		}
	}
}

func TestADPUsOutcomeFollowsItsHost(t *testing.T) {
	t.Parallel()
	listed := func(s *scene) { s.a.entry = &inventory.Expected{Kind: inventory.KindHost} }
	for name, tt := range map[string]struct {
		edits edits
		state reason.State
		why   reason.Reason
	}{
		"paired":            {nil, reason.StateDone, ""},
		"host unseen":       {edits{func(s *scene) { s.host.report = nil }}, reason.StateBlocked, reason.DPUUnclaimed},
		"host unexpected":   {edits{func(s *scene) { s.host.entry = nil }}, reason.StateBlocked, reason.DPUUnclaimed},
		"host blocked":      {edits{bUnseen}, reason.StateBlocked, reason.AwaitingHost},
		"host on its way":   {edits{func(s *scene) { s.host.passed = false }}, reason.StatePending, reason.AwaitingHost},
		"left out":          {edits{policy(inventory.PolicyIgnore)}, reason.StateSkipped, reason.DPUNotManaged},
		"placeholder":       {edits{func(s *scene) { s.a.report.Serial = "NA" }}, reason.StateBlocked, reason.DPUSerialMissing},
		"serial twice":      {edits{with(aDPU(9, "DPU-A"))}, reason.StateBlocked, reason.DuplicateSerial},
		"claimed twice":     {edits{with(aHost(9, "HOST-9", "DPU-A"))}, reason.StateBlocked, reason.DPUClaimedTwice},
		"listed, paired":    {edits{listed}, reason.StateDone, ""},
		"listed, unclaimed": {edits{listed, pcie()}, reason.StateBlocked, reason.KindMismatch},
	} {
		if got := play(tt.edits...).Outcomes[bmcMAC(2)]; got.State != tt.state || got.Reason != tt.why {
			t.Errorf("%s: %+v, want %s %s", name, got, tt.state, tt.why)
		}
	}
}

func TestAnEntryWhoseSerialIsNotReportedIsAMismatch(t *testing.T) {
	t.Parallel()
	r := &inventory.Report{Serial: "SYSTEM-1", SKU: "TAG-1", ChassisSerial: "TRAY-1", OtherSerials: []string{"BOARD-1"}}
	for serial, differs := range map[string]bool{"system-1": false, "TAG-1": false, "TRAY-1": false, "BOARD-1": false, "SYSTEM-2": true} {
		got := mismatch(r, &inventory.Expected{Serial: serial})
		if differs != (got != "") || differs && (!strings.Contains(got, serial) || !strings.Contains(got, r.Serial)) {
			t.Errorf("entry %s: %q, want a mismatch naming both: %t", serial, got, differs)
		}
	}
}

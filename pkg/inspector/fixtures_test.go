package inspector

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// edit changes a reading.
type edit func(*inventory.Inspection)

// reading is of a sound, running host with 1 CPU, 8 DIMMs, 4 GPUs, 2 drives and a leak detector.
func reading(edits ...edit) *inventory.Inspection {
	in := &inventory.Inspection{
		MachineHealth: inventory.HealthOK, Power: inventory.PowerOn, PastPOST: true,
		Watch: inventory.HealthWatch{Digest: "d"},
	}
	add := func(n int, name string, p inventory.Part) {
		for i := range n {
			p.Location, p.Serial, p.Health = fmt.Sprint(name, i), fmt.Sprint("SN-", name, i), inventory.HealthOK
			in.Components = append(in.Components, p)
		}
	}
	add(1, "cpu", inventory.Part{Kind: inventory.PartCPU})
	add(8, "dimm", inventory.Part{Kind: inventory.PartMemory, PartNumber: "M1", CapacityBytes: 32 << 30})
	add(4, "gpu", inventory.Part{
		Kind: inventory.PartGPU, Model: "G200", Firmware: "1.0", PCIe: inventory.PCIeLink{Lanes: 16, MaxLanes: 16},
	})
	add(2, "drive", inventory.Part{Kind: inventory.PartDrive, CapacityBytes: 3840e9})
	add(1, "detector", inventory.Part{Kind: inventory.PartLeakDetector})
	for _, e := range edits {
		e(in)
	}
	return in
}

func without(locations ...string) edit {
	return func(in *inventory.Inspection) {
		in.Components = slices.DeleteFunc(in.Components, func(p inventory.Part) bool {
			return slices.Contains(locations, p.Location)
		})
	}
}

func at(location string, change func(*inventory.Part)) edit {
	return func(in *inventory.Inspection) {
		isThere := func(p inventory.Part) bool { return p.Location == location }
		change(&in.Components[slices.IndexFunc(in.Components, isThere)])
	}
}

func withHealth(location string, health inventory.Health) edit {
	return at(location, func(p *inventory.Part) { p.Health = health })
}

func narrow(location string) edit { return at(location, func(p *inventory.Part) { p.PCIe.Lanes = 8 }) }
func halved(location string) edit {
	return at(location, func(p *inventory.Part) { p.CapacityBytes /= 2 })
}

func withExtraDIMM(in *inventory.Inspection) {
	extra := inventory.Part{Kind: inventory.PartMemory, Location: "dimm9", PartNumber: "M1", CapacityBytes: 32 << 30}
	in.Components = append(in.Components, extra)
}

func unread(kind inventory.PartKind) edit {
	return func(in *inventory.Inspection) { in.Unread = append(in.Unread, kind) }
}

func off(in *inventory.Inspection)    { in.Power, in.PastPOST = inventory.PowerOff, false }
func inPOST(in *inventory.Inspection) { in.InPOST, in.PastPOST = true, false }
func quiet(in *inventory.Inspection)  { in.PastPOST = false }

var halfTheMemory = without("dimm4", "dimm5", "dimm6", "dimm7")

// unreadHost has a report and an entry that agree.
func unreadHost() *machine {
	cfg := &config.Config{}
	cfg.SiteExplorer.RetryInterval.Duration = 5 * time.Second
	cfg.SiteExplorer.MaxRetryInterval.Duration = 5 * time.Minute
	return &machine{
		cfg: cfg, now: epoch, kind: inventory.KindHost, hasAddress: true,
		entry: &inventory.Expected{Kind: inventory.KindHost, Serial: "HOST-1"},
		report: &inventory.Report{
			Kind: inventory.KindHost, Vendor: "Acme", Model: "A1", Serial: "HOST-1", Power: inventory.PowerOn,
		},
	}
}

func host(edits ...edit) *machine {
	m := unreadHost()
	m.takeReading(reading(edits...))
	return m
}

func hosts(n int, edits ...edit) []*machine {
	all := make([]*machine, n)
	for i := range all {
		all[i] = host(edits...)
	}
	return all
}

// agreed is the result of a configuration that is like all others.
var agreed = result{revision: 1}

// summary gives the verdict, and then each finding's severity, cause and location.
func summary(j judgement) string {
	lines := column.Of(j.findings, func(f inventory.Finding) string {
		return strings.TrimSpace(fmt.Sprintf("%s %s %s", f.Severity, f.Cause, f.Location))
	})
	return strings.Join(append([]string{string(j.verdict)}, lines...), "; ")
}

func wantSummary(t *testing.T, name string, j judgement, want string) {
	t.Helper()
	if got := summary(j); got != want {
		t.Errorf("%s:\n got %s\nwant %s", name, got, want)
	}
	for _, f := range j.findings {
		namesPart := strings.Contains(f.Detail, f.Location) && strings.Contains(f.Detail, f.Serial)
		if f.Detail == "" || f.Part != "" && !namesPart {
			t.Errorf("%s: the detail does not name the part: %+v", name, f)
		}
	}
}

// ledger stands for the tables, and does with them what save.go and background.go do.
type ledger struct {
	configurations map[int64]*configuration
	moved          moves
	memberships    map[*machine][2]membership
	judgements     map[*machine]judgement
	runs           int
}

func newLedger() *ledger {
	return &ledger{
		configurations: map[int64]*configuration{}, moved: moves{described: map[int64]bool{}},
		memberships: map[*machine][2]membership{}, judgements: map[*machine]judgement{},
	}
}

func (l *ledger) judge(m *machine) {
	var results [2]result
	var now [2]membership
	for i, p := range []*profile{m.hardwareProfile(), m.placementProfile()} {
		if p != nil {
			now[i].configuration = digest(p)
		}
		if c := l.configurations[now[i].configuration]; c != nil {
			results[i], now[i].revision = c.result, c.revision
		}
		l.moved.add(l.memberships[m][i], m.rack, now[i], m.rack, p)
	}
	l.memberships[m], l.judgements[m] = now, m.judge(results[0], results[1])
	l.runs++
}

// fold returns the machines that it wakes.
func (l *ledger) fold(s site, now time.Time) (woken []*machine) {
	stale := foldMoves(l.configurations, l.moved.list, s, now)
	l.moved = moves{described: map[int64]bool{}}
	for m, held := range l.memberships {
		if slices.Contains(stale, held[0]) || slices.Contains(stale, held[1]) {
			woken = append(woken, m)
		}
	}
	return woken
}

func (l *ledger) settle() {
	for {
		woken := l.fold(site{settled: true}, epoch)
		if len(woken) == 0 {
			return
		}
		for _, m := range woken {
			l.judge(m)
		}
	}
}

func judgeAll(machines []*machine) *ledger {
	l := newLedger()
	for _, m := range machines {
		l.judge(m)
	}
	l.settle()
	return l
}

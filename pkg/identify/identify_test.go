package identify

import (
	"testing"
	"time"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

func TestAStartingHostIsFollowedFromProbeToProbe(t *testing.T) {
	t.Parallel()
	saysOnlyOn := func(s *scene) { s.host.report.PastPOST = false }
	otherCard := pcie(device("NIC-1", partOther))
	type probe struct {
		minute int
		edits  edits
		why    reason.Reason
	}
	r := newRig(t)
	for name, probes := range map[string][]probe{
		"it lists its DPUs a while after power-on": {
			{0, edits{off, pcie()}, reason.HostOff},
			{60, edits{saysOnlyOn, pcie()}, reason.HostStarting},
			{65, edits{saysOnlyOn, otherCard}, reason.HostStarting},
			{66, edits{saysOnlyOn}, ""},
		},
		"it turns out to have none": {
			{0, edits{off, pcie()}, reason.HostOff},
			{1, edits{saysOnlyOn, pcie()}, reason.HostStarting},
			{11, edits{saysOnlyOn, pcie()}, ""},
			{12, edits{saysOnlyOn, pcie()}, ""},
		},
		"its BMC says that POST is over": {{0, edits{off, pcie()}, reason.HostOff}, {1, edits{pcie()}, ""}},
		"it was never seen off":          {{0, edits{saysOnlyOn, pcie()}, ""}},
		"its list empties in a restart":  {{0, edits{saysOnlyOn}, ""}, {1, edits{saysOnlyOn, pcie()}, reason.HostStarting}},
		"its boot progress is stale": {
			{0, edits{off, pcie()}, reason.HostOff},
			{60, edits{inPOST}, reason.HostStarting},
			{89, edits{inPOST}, reason.HostStarting},
			{90, edits{inPOST}, ""},
			{91, edits{inPOST}, ""},
		},
		"it never lists a DPU": {
			{0, edits{inPOST, pcie()}, reason.HostStarting},
			{30, edits{inPOST, pcie()}, reason.HostStuckInPOST},
		},
	} {
		r.empty(t)
		began := time.Now()
		for _, p := range probes {
			s := newScene(p.edits...)
			must(t, r.put(s.host, s.a, s.b))
			_, err := r.sql.Exec(r.ctx, "UPDATE endpoints SET explored_at = $1", began.Add(time.Duration(p.minute)*time.Minute))
			must(t, err)
			r.drain(t, 3)
			if got := r.stored(t, []inventory.MAC{s.host.mac}).Table[s.host.mac].Outcome; got.Reason != p.why {
				t.Errorf("%s, at minute %d: %+v, want %q", name, p.minute, got, p.why)
			}
			findings, err := Audit(r.ctx, r.store.Queries, r.cfg)
			must(t, err)
			if len(findings) > 0 {
				t.Errorf("%s, at minute %d: %v", name, p.minute, findings)
			}
		}
	}
}

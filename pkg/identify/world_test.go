package identify

import (
	"fmt"
	"testing"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

func TestNodesOfOneEnclosureAreToldApart(t *testing.T) {
	t.Parallel()
	type edit = func(n int, e endpoint)
	ownUUID := func(n int, e endpoint) { e.report.UUID = fmt.Sprint("uuid-", n) }
	ownPort := func(n int, e endpoint) { e.report.NICs = []inventory.NIC{{MAC: portMAC(n)}} }
	oneCard := func(_ int, e endpoint) { e.report.NICs = []inventory.NIC{{MAC: inventory.MAC{0, 0, 0x5e, 0, 0x53, 1}}} }
	ownSlot := func(n int, e endpoint) { e.entry.Slot = fmt.Sprint(n) }
	ownName := func(n int, e endpoint) { e.entry.Name = fmt.Sprint("node-", n) }
	oneName := func(_ int, e endpoint) { e.entry.Name = "node" }
	ownLabel := func(n int, e endpoint) { e.entry.Serial = fmt.Sprint("NODE-", n) }
	ownBoard := func(n int, e endpoint) { e.report.OtherSerials = []string{fmt.Sprint("NODE-", n)} }
	enclosure := func(_ int, e endpoint) { e.report.EnclosureSerial = true }
	for name, tt := range map[string]struct {
		edits []edit
		apart bool
	}{
		"by UUID":                      {[]edit{ownUUID}, true},
		"by port":                      {[]edit{ownPort}, true},
		"by slot":                      {[]edit{ownSlot}, true},
		"by name":                      {[]edit{ownName}, true},
		"on the BMC's word":            {[]edit{ownLabel, enclosure, ownUUID}, true},
		"listed by their boards":       {[]edit{ownLabel, ownBoard, ownUUID}, true},
		"not if nothing differs":       {[]edit{enclosure}, false},
		"not with one card":            {[]edit{ownUUID, oneCard}, false},
		"not under one name":           {[]edit{ownUUID, ownPort, oneName}, false},
		"not if nothing explains them": {[]edit{ownLabel, ownUUID, ownPort}, false},
	} {
		var nodes []endpoint
		for n := 1; n <= maxHolders; n++ {
			nodes = append(nodes, aHost(n, "CASE-1"))
			for _, edit := range tt.edits {
				edit(n, nodes[n-1])
			}
		}
		for mac, p := range fromScratch(gatherAll(config.Default(), nodes)).Table {
			if p.SharedSerial != tt.apart || tt.apart == (p.Outcome.Reason == reason.DuplicateSerial) {
				t.Errorf("%s: %s has %+v", name, mac, p)
			}
		}
	}
}

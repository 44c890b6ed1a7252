package test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// Rack 1 is sound. Rack 2 has a critical part, rack 3 a DPU that cannot be read, and rack 4 a host that is never seen.
func TestPageShowsVerdictsAndFindings(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 4, DPUs: 1})
	hosts := s.Fleet.Hosts()
	inHost, err := hosts[1].Plant(sim.CriticalPart)
	s.Must(err)
	for _, b := range []*sim.BMC{hosts[3], hosts[3].DPUs[0]} {
		b.SetFaults(sim.Faults{Unplugged: true})
	}
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		n := slices.Index(hosts, b) + 1
		e["name"], e["rack_id"] = fmt.Sprint("node-", n), fmt.Sprint("rack-", n)
	})
	c, lost := apiClient{t, s}, hosts[2].DPUs[0]
	s.Await("the sound machines are accepted", func() bool { return s.Now().Verdicts[inventory.VerdictAccepted] == 5 })
	lost.SetPassword("changed-elsewhere")
	_, err = s.Apply(t.Context(), lost.MAC.String(), command.ActionRefresh)
	s.Must(err)
	s.Await("the grid counts what acceptance lists", func() bool {
		listed, counted := map[string]int64{}, map[string]int64{}
		acceptance := pageGet[client.Acceptance](c, "/acceptance")
		for _, item := range acceptance.Items {
			listed[item.Rack+string(item.Verdict)]++
		}
		for _, rack := range pageGet[client.DatedGrid](c, "/grid").Racks {
			for verdict, n := range rack.Verdicts {
				counted[rack.ID+string(verdict)] = n
			}
		}
		return maps.Equal(listed, counted) &&
			acceptance.Counts[inventory.VerdictAccepted] == 4 && acceptance.Counts[inventory.VerdictUnverified] == 1 &&
			acceptance.Counts[inventory.VerdictRejected] == 1
	})

	b := newPageBrowser(t, "http://"+s.Service.API.String())
	b.open("")
	b.shows(".summary", "3 of 4 ready", "Accepted4 / 7", "Rejected1")
	b.shows("#acceptance", "4 of 7 machines accepted; 1 rejected, 1 unverified, 1 pending")
	b.await("[...document.querySelectorAll('#acceptance .tile')].map(a => a.classList[1]) == %q",
		"accepted,rejected,unverified,pending")
	b.look("verdicts")

	// The filter is the card's own, and a host shows its DPU's verdict.
	b.click("#acceptance button[value=unverified]")
	b.await("document.querySelectorAll('#acceptance .tile').length == 1 && " +
		"document.querySelectorAll('#racks .tile').length == 4")
	b.click("#acceptance [data-rack=rack-3]")
	b.shows("tbody tr", "Unverified", "DPU: ")
	b.look("rack-verdicts")
	b.open("#/machine/node-3")
	b.shows(".heading", "Accepted")
	b.shows("tbody tr", "Unverified")

	b.open("#/machine/node-2")
	b.shows(".heading", "Ready", "Rejected")
	b.shows("#findings", "Rejects: ", "check health", inHost.Part.Location, inHost.Part.Serial)
	b.shows(".timeline", "Inspection: verdict")
	b.look("findings")
	waiver := client.WaiverRequest{Check: inventory.CheckHealth, Who: "admin", Reason: pageMarkup}
	_, err = s.Waive(t.Context(), "node-2", waiver)
	s.Must(err)
	b.shows("#findings", "Waived: ", pageMarkup)
	b.shows(".heading", "Accepted")
	b.await("!document.querySelector('#evil')")
}

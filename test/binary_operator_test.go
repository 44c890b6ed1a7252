package test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// operatorRow is a row of the integrator's sheet.
type operatorRow struct {
	bmc        *sim.BMC
	rack, slot string
	mac        inventory.MAC
	password   string
}

// writeOperatorSheet has a title, blank rows between racks, a column of remarks, padding, and MACs in five notations.
func writeOperatorSheet(sh *harness.Shell, name string, rows []operatorRow) {
	book := excelize.NewFile()
	defer book.Close()
	n := 0
	put := func(cells ...any) {
		n++
		sh.Must(book.SetSheetRow("Sheet1", fmt.Sprint("A", n), &cells))
	}
	put("Hall 2 delivery, as built")
	put()
	put("Rack", "U", " Service Tag ", "iDRAC MAC", "BMC User", "BMC Password", "Remarks")
	for i, r := range rows {
		if i > 0 && r.rack != rows[i-1].rack {
			put()
		}
		colons := r.mac.String()
		bare := strings.ReplaceAll(colons, ":", "")
		notations := []string{
			colons, strings.ToUpper(strings.ReplaceAll(colons, ":", "-")), bare[:4] + "." + bare[4:8] + "." + bare[8:],
			strings.ToUpper(bare), " " + colons + " ",
		}
		put(r.rack, r.slot, []string{r.bmc.ServiceTag, strings.ToLower(r.bmc.ServiceTag) + " "}[i%2],
			notations[i%len(notations)],
			r.bmc.Username, r.password, []string{"", "rails bent, replaced"}[i%2])
	}
	sh.Must(book.SaveAs(filepath.Join(sh.Dir, name)))
}

// printedCommand returns the one line of a command's output that is a command and matches the pattern.
func printedCommand(c *harness.Command, pattern string) string {
	c.T.Helper()
	lines := regexp.MustCompile(`(?m)^ +(muster `+pattern+`)$`).FindAllStringSubmatch(c.Stdout.String(), -1)
	if len(lines) != 1 {
		c.T.Fatalf("want one command like %q: %s", pattern, c)
	}
	return lines[0][1]
}

func TestBinaryOperatorsDay(t *testing.T) {
	t.Parallel()
	const racks, perRack = 10, 4
	sh := harness.NewShell(t)
	fleet, err := sim.New(sim.Options{Hosts: racks*perRack + 1, DPUs: 2, Retransmit: 500 * time.Millisecond})
	sh.Must(err)
	defer fleet.Close()
	hosts := fleet.Hosts()
	rows := make([]operatorRow, racks*perRack)
	for i := range rows {
		rows[i] = operatorRow{
			hosts[i], fmt.Sprintf("R%02d", i/perRack+1), fmt.Sprint(10 + 2*(i%perRack)), hosts[i].MAC,
			hosts[i].Password(),
		}
	}
	mistyped, locked, short, unlisted := &rows[5], &rows[14], &rows[27], hosts[len(rows)]
	mistyped.mac[5] ^= 0x01
	locked.password += "x"
	uncabled := short.bmc.DPUs[1]
	for _, b := range append([]*sim.BMC{uncabled}, unlisted.DPUs...) { // Only its own BMC is on this network.
		b.SetFaults(sim.Faults{Unplugged: true})
	}
	writeOperatorSheet(sh, "hall2.xlsx", rows)

	dhcp := sh.Configure(int(fleet.Port()), int(fleet.RelayPort()))
	serve := sh.Serve()
	if imported := sh.Run(0, "expected import hall2.xlsx"); !strings.Contains(imported.Stdout.String(), "Added 40,") {
		t.Fatalf("want 40 entries: %s", imported)
	}
	sh.Must(fleet.Start(dhcp))

	// A sound rack can be handed off while the others are held back.
	sh.Run(0, "wait --rack R01,R10 --timeout 2m").Prints("All 8 expected are ready")
	want := map[reason.Reason]int64{
		reason.AwaitingDHCP: 1, reason.Unauthorized: 1, reason.DPUNotFound: 1,
		// The unlisted host and the BMC with the mistyped MAC; the DPUs of two unread hosts; the cabled DPU.
		reason.MissingCredentials: 2, reason.DPUUnclaimed: 4, reason.AwaitingHost: 1,
	}
	serve.Await("only the stragglers are left", func() bool {
		status, got := harness.Printed[client.Status](sh.Run(0, "status -o json")), map[reason.Reason]int64{}
		for _, r := range status.Reasons {
			got[r.Reason] += r.Count
		}
		return cmp.Equal(got, want) && status.Phases[inventory.PhaseInit].Done == 37*3 &&
			status.Phases[inventory.PhaseExploration].Pending == 0
	})
	missing := sh.Run(1, "wait --timeout 1ms")
	for _, r := range []*operatorRow{mistyped, locked, short} {
		if !regexp.MustCompile(r.mac.String()+` .* `+r.rack+` `).MatchString(missing.Stdout.String()) ||
			!strings.Contains(missing.Stderr.String(), "3 of 40") {
			t.Errorf("want %s in rack %s, of three: %s", r.mac, r.rack, missing)
		}
	}

	// From here on, the operator knows only what Muster prints.
	status := sh.Run(0, "status")
	t.Log(status)
	explain := func(mac inventory.MAC, says ...string) *harness.Command {
		t.Helper()
		c := sh.Run(0, strings.TrimPrefix(printedCommand(status, "explain "+mac.String()), "muster "))
		t.Log(c)
		for _, text := range says {
			c.Prints(text)
		}
		return c
	}
	const typo = "likely a typo"
	fixMAC := printedCommand(explain(mistyped.mac, "Rack: R02 Slot: 12", "Reason: awaiting_dhcp", typo), ".*")
	if seen := printedCommand(explain(mistyped.bmc.MAC, typo), ".*"); seen != fixMAC {
		t.Errorf("the entry's step is %q, and its BMC's %q", fixMAC, seen)
	}
	fixPassword := printedCommand(explain(locked.mac, "Reason: unauthorized", "Next try:"), "expected set [^<]*?")
	cable := []string{"Waits for: dpu " + uncabled.Serial, "never asked for an address", "Check the management cable"}
	explain(short.mac, cable...)
	sibling := sh.Run(0, "explain "+short.bmc.DPUs[0].Serial)
	t.Log(sibling)
	for _, text := range append(cable, "Waits for: host "+short.mac.String(), "rack R07, slot 16") {
		sibling.Prints(text)
	}
	unknown := explain(unlisted.MAC, "Reason: missing_credentials", "unplug it")
	if strings.Contains(unknown.Stdout.String(), typo) {
		t.Errorf("the unlisted host is taken for a typo: %s", unknown)
	}

	sh.Paste(fixMAC, "")
	sh.Paste(fixPassword, locked.bmc.Password()+"\n")
	uncabled.SetFaults(sim.Faults{})
	unlisted.SetFaults(sim.Faults{Unplugged: true})
	sh.Paste(printedCommand(unknown, "endpoints delete .*"), "")

	sh.Run(0, "wait --timeout 2m").Prints("All 40 expected are ready")
	end := harness.Printed[client.Status](sh.Run(0, "status -o json"))
	if len(end.Reasons)+len(end.Alerts) > 0 || end.Pace.Limit != nil {
		t.Errorf("something is left: %+v", end)
	}
	machines := map[inventory.MAC]client.Machine{}
	for _, m := range harness.Printed[client.Page[client.Machine]](sh.Run(0, "machines list -o json")).Items {
		machines[m.BMCMAC] = m
	}
	wantCount(t, "machines", len(machines), 3*len(rows))
	for _, r := range rows {
		host := machines[r.bmc.MAC]
		for _, b := range append([]*sim.BMC{r.bmc}, r.bmc.DPUs...) {
			if m := machines[b.MAC]; m.State != client.StateReady || m.Rack != r.rack ||
				b != r.bmc && m.HostID != host.ID {
				t.Errorf("%s is %q in rack %q and host %s, want it ready in %s and with %s",
					b.MAC, m.State, m.Rack, m.HostID, r.rack, host.ID)
			}
		}
	}
	sh.Run(0, "verify").Prints("consistent")
	wantCount(t, "failed logins", fleet.Stats().FailedLogins, 1)
	wantCount(t, "writes to hardware", fleet.Stats().Writes, 0)
	wantCount(t, "starts of the service", strings.Count(serve.Stderr.String(), "\tstarted\t"), 1)
}

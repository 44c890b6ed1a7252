package test

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/testenv"
)

const asnPoolTable = `
[pools.fnn-asn]
type = "integer"
ranges = [{start = "64600", end = "64699"}]`

func allRolesBut(roles ...server.Role) []server.Role {
	return slices.DeleteFunc(server.Roles(), func(r server.Role) bool { return slices.Contains(roles, r) })
}

// identifyOnly takes the whole fleet as far as the creator, which it does not start.
func (s pairingSite) identifyOnly() {
	s.t.Helper()
	s.Start(allRolesBut(server.RoleCreator)...)
	s.ImportFleet()
	s.PowerOn()
	s.AwaitState(client.StateIdentified, s.Fleet.BMCs()...)
}

// sizeLoopbacks makes the pool lo-ip hold n addresses.
func (s pairingSite) sizeLoopbacks(n int) {
	s.Settings.Pools = maps.Clone(s.Settings.Pools) // a running replica shares the old one
	s.Settings.Pools[config.PoolLoopback] = config.Pool{
		Type:   s.Settings.Pools[config.PoolLoopback].Type,
		Ranges: []config.PoolRange{{Start: "127.66.0.1", End: fmt.Sprint("127.66.0.", n)}},
	}
}

func (s pairingSite) awaitCreation(done, blocked int64) {
	s.t.Helper()
	s.Await(fmt.Sprintf("%d BMCs are created and %d blocked", done, blocked), func() bool {
		return s.Now().Phases[inventory.PhaseCreation] == client.PhaseCounts{Done: done, Blocked: blocked}
	})
}

func (s pairingSite) hostHeldBy(why reason.Reason) *sim.BMC {
	s.t.Helper()
	hosts := s.Fleet.Hosts()
	var i int
	// A host that has just been created waits for its DPUs for a moment.
	s.Await(fmt.Sprintf("a host has the reason %q", why), func() bool {
		i = slices.IndexFunc(hosts, func(b *sim.BMC) bool { return s.Of(b).Reason == why })
		return i >= 0
	})
	return hosts[i]
}

func TestCreationWritesInterfacesAndPoolValues(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 1, DPUs: 2}, asnPoolTable)
	host := s.Fleet.Hosts()[0]
	s.Begin(entryWith(host, "rack_id", "r1"), entryWith(host, "sku_id", "big"),
		entryWith(host, "metadata", map[string]any{"name": "one"}))
	s.AwaitReady()

	m := s.machineOf(host)
	if m.ID != inventory.MachineID(inventory.KindHost, inventory.Serial(host.Serial), host.MAC) || m.Name != "one" ||
		m.Rack != "r1" || m.SKU != "big" {
		t.Errorf("the host is %+v", m)
	}
	if !s.Settings.Networks["admin"].Prefix.Contains(m.AdminIP) || m.LoopbackIP.IsValid() {
		t.Errorf("the host has the admin address %s and the loopback address %s", m.AdminIP, m.LoopbackIP)
	}
	wantPorts := func(m *client.Machine, want map[inventory.MAC]client.PortRole) {
		got := map[inventory.MAC]client.PortRole{}
		for _, port := range m.Interfaces {
			if port.Role != client.PortData {
				got[port.MAC] = port.Role
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("interfaces of %s %s (-want +got):\n%s", m.Kind, m.Serial, diff)
		}
	}
	wantPorts(m, map[inventory.MAC]client.PortRole{
		host.MAC: client.PortBMC, host.DPUs[0].PFMAC: client.PortBoot, host.DPUs[1].PFMAC: client.PortDormant,
	})
	for i, b := range host.DPUs {
		dpu := s.machineOf(b)
		wantPorts(dpu, map[inventory.MAC]client.PortRole{b.MAC: client.PortBMC, b.OOBMAC: client.PortOOB})
		if dpu.LoopbackIP != netip.AddrFrom4([4]byte{127, 66, 0, byte(1 + i)}) || dpu.ASN != int64(64600+i) ||
			dpu.Rack != "r1" || dpu.PFMAC != b.PFMAC {
			t.Errorf("DPU %d is %+v", i, dpu)
		}
	}
}

func TestCreationHappensOnceWithTwoCreatorsAndDuplicateEvents(t *testing.T) {
	t.Parallel()
	const hosts = 20
	s := newPairingSite(t, sim.Options{Hosts: hosts, DPUs: 2})
	s.Settings.Pipeline.BatchSize = 4
	s.identifyOnly()
	// The outbox empties as it is read, so the events are counted as they enter it.
	_, err := s.SQL().Exec(t.Context(), `CREATE TABLE published (LIKE outbox);
		CREATE FUNCTION copy_event() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO published SELECT NEW.*; RETURN NULL; END';
		CREATE TRIGGER copy_event AFTER INSERT ON outbox FOR EACH ROW EXECUTE FUNCTION copy_event()`)
	s.Must(err)
	repeatEvents := func() {
		s.Must(s.Store.Do(t.Context(), nil, func(_ context.Context, tx *store.Tx) error {
			for _, b := range s.Fleet.BMCs() {
				tx.Emit(inventory.HostIdentified, b.MAC)
			}
			return nil
		}))
	}
	for range 2 {
		repeatEvents()
		s.Replica(server.RoleCreator)
	}
	repeatEvents()
	s.AwaitReady()
	repeatEvents()
	s.AwaitQuiet()
	s.wantRows(map[string]int{
		"machines": 3 * hosts, "pool_values": 2 * hosts, "addresses WHERE segment = 'admin'": hosts,
		"published, unnest(macs) WHERE subject = 'muster.machine.created'": 3 * hosts,
		"published WHERE subject = 'muster.machine.updated'":               0,
	})
}

func TestCreationIsWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 3, DPUs: 2})
	s.Logger = zap.NewNop()
	s.sizeLoopbacks(6)
	s.identifyOnly()
	// Taking its admin address is a host's last write.
	unlucky, conn := s.Fleet.Hosts()[1], s.SQL()
	_, err := conn.Exec(t.Context(),
		fmt.Sprintf(`ALTER TABLE addresses ADD CONSTRAINT fault CHECK (machine_id IS NULL OR mac <> '%s')`,
			unlucky.BootMAC))
	s.Must(err)
	s.Replica(server.RoleCreator)
	s.AwaitReason(unlucky, reason.InternalError)
	s.AwaitState(client.StateReady, s.Fleet.Hosts()[0], s.Fleet.Hosts()[2])
	s.wantRows(map[string]int{
		"machines": 6, "pool_values": 4, "addresses WHERE segment = 'admin'": 2, "interfaces WHERE role = 'bmc'": 6,
	})

	_, err = conn.Exec(t.Context(), `ALTER TABLE addresses DROP CONSTRAINT fault`)
	s.Must(err)
	clearError(t, s.Site, unlucky)
	s.AwaitReady()
}

func TestCreationWaitsForAnEmptyPoolToGrow(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 3, DPUs: 2}, asnPoolTable)
	s.Settings.SiteExplorer.MaxRetryInterval.Duration = time.Hour
	s.sizeLoopbacks(5)
	s.Begin()
	s.awaitCreation(6, 3)
	s.awaitNaming(s.hostHeldBy(reason.PoolEmpty), reason.PoolEmpty, config.PoolLoopback)
	s.wantRows(map[string]int{
		"machines": 6, "pool_values": 8, "addresses WHERE segment = 'admin'": 2,
		"free_spans, generate_series(first, last) WHERE pool = 'pools.lo-ip'":   1,
		"free_spans, generate_series(first, last) WHERE pool = 'pools.fnn-asn'": 96,
	})

	s.sizeLoopbacks(6)
	s.Restart()
	s.AwaitReady()
}

func TestCreationWaitsForAFullAdminSegmentToGrow(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 2, DPUs: 1})
	s.Settings.SiteExplorer.MaxRetryInterval.Duration = time.Hour
	s.sizeLoopbacks(2)
	sizeAdmin := func(prefix string) {
		admin := s.Settings.Networks["admin"]
		admin.Prefix = netip.MustParsePrefix(prefix)
		s.Settings.Networks["admin"] = admin
	}
	sizeAdmin("127.65.0.0/30")
	s.Begin()
	s.awaitCreation(2, 2)
	s.awaitNaming(s.hostHeldBy(reason.PoolEmpty), reason.PoolEmpty, "segment admin")
	s.wantRows(map[string]int{"machines": 2, "pool_values": 1})

	s.Stop()
	sizeAdmin("127.65.0.0/29")
	s.Start()
	s.AwaitReady()
	s.wantRows(map[string]int{"addresses WHERE machine_id IS NOT NULL": 2})
}

func TestCreationOutlivesARemovalThatTheIdentifierNeverSaw(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 2, DPUs: 1})
	s.identifyOnly()
	struck, forgotten := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1].DPUs[0]
	s.Restart(allRolesBut(server.RoleCreator, server.RoleIdentify)...)
	s.ImportFleet(entryLeftOut(struck))
	_, err := s.Apply(t.Context(), forgotten.MAC.String(), command.ActionDelete)
	s.Must(err)
	s.Replica(server.RoleCreator)
	s.Await("the creator has had its events", func() bool {
		return s.rows("due WHERE phase = 'creation' AND cause = 'event'") == 0
	})
	s.wantRows(map[string]int{"machines": 0, "due WHERE failures > 0": 0})

	s.ImportFleet()
	forgotten.Plug()
	s.AwaitState(client.StatePreingested, forgotten)
	s.Replica(server.RoleIdentify)
	s.AwaitReady()
}

func TestKnobMachinesCreatedPerRun(t *testing.T) {
	t.Parallel()
	const hosts, perRun, interval = 7, 2, 700 * time.Millisecond
	s := newPairingSite(t, sim.Options{Hosts: hosts, DPUs: 2})
	s.Settings.SiteExplorer.MachinesCreatedPerRun, s.Settings.SiteExplorer.RunInterval.Duration = perRun, interval
	// No value is to spare, so a host that waits must hold none.
	s.sizeLoopbacks(2 * hosts)
	s.Replica(server.RoleCreator)
	s.Begin()
	s.AwaitReady()

	rows, _ := s.SQL().Query(t.Context(), `SELECT created_at FROM machines WHERE kind = 'host' ORDER BY 1`)
	created, err := pgx.CollectRows(rows, pgx.RowTo[time.Time])
	s.Must(err)
	for i := perRun; i < hosts; i++ {
		if gap := created[i].Sub(created[i-perRun]); gap < interval {
			t.Errorf("%d hosts were created within %s", perRun+1, gap)
		}
	}
	s.wantRows(map[string]int{"addresses WHERE segment = 'admin'": hosts})
	if notes := strings.Join(s.Now().Notes, "\n"); !strings.Contains(notes, "at least 2.1s") {
		t.Errorf("the status does not give the floor of three intervals: %q", notes)
	}
}

func TestKnobMachinesCreatedPerRunCountsOnlyHostsThatAreCreated(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 3, DPUs: 2})
	s.Settings.SiteExplorer.MachinesCreatedPerRun, s.Settings.SiteExplorer.RunInterval.Duration = 2, time.Hour
	s.sizeLoopbacks(1)
	s.Begin()
	s.awaitCreation(0, 9)

	s.sizeLoopbacks(6)
	s.Restart()
	s.Await("two hosts are created and one waits", func() bool {
		return s.Now().Phases[inventory.PhaseCreation] == client.PhaseCounts{Done: 6, Pending: 3}
	})
	s.awaitNaming(s.hostHeldBy(reason.CreationBrake), reason.CreationBrake, "2 hosts", "1h")

	s.Settings.SiteExplorer.MachinesCreatedPerRun = 0
	s.Restart()
	s.AwaitReady()
}

func TestCreationGivesAMachineToOneHostOfABatch(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 2})
	byBMC, bySerial := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	byBMC.SetSerial(bySerial.Serial)
	bySerial.SetFaults(sim.Faults{Unplugged: true})
	s.Begin()
	s.AwaitState(client.StateReady, byBMC)
	s.Restart(allRolesBut(server.RoleCreator)...)
	byBMC.SetSerial(byBMC.Serial)
	s.refresh(byBMC)
	bySerial.Plug()
	s.AwaitState(client.StateIdentified, bySerial)
	s.AwaitState(client.StateReady, byBMC)
	// As timers, with their messages gone, both reach the creator in one sweep.
	s.Stop()
	_, err := s.SQL().Exec(t.Context(), `DELETE FROM outbox; UPDATE due SET cause = 'timer' WHERE phase = 'creation'`)
	s.Must(err)
	s.Settings.NATS.URL = testenv.NATS(t)
	s.Start()
	s.Await("the newcomer is settled", func() bool {
		x := s.Of(bySerial)
		return x.State == client.StateReady || x.Reason == reason.IdentityConflict
	})
	s.AwaitQuiet()
	s.wantRows(map[string]int{"interfaces WHERE role = 'bmc'": s.rows("machines")})
}

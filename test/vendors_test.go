package test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

var killSeeds = flag.Uint64("kill-seeds", 1, "how many seeds TestEveryModelBecomesReadyThoughMusterIsKilled runs")

func delivery(seed uint64) sim.Options {
	fleet := demo.Delivery()
	fleet.Seed, fleet.HostGateway = seed, adminGateway
	return fleet
}

// wantGentleIngestion waits until all is ready, and checks each BMC's state and how it came to be right.
func wantGentleIngestion(t *testing.T, s *harness.Site) {
	t.Helper()
	s.AwaitReady()
	for _, b := range s.Fleet.BMCs() {
		stats := b.Stats()
		if stats.Flashes != len(b.Firmware()) {
			history := column.Of(s.Of(b).Timeline, func(m client.Moment) string {
				return fmt.Sprint(m.At.Format(time.StampMilli), " ", m.What, " ", m.Detail)
			})
			t.Errorf("%s got %d uploads for %d components:\n%s",
				b.Model(), stats.Flashes, len(b.Firmware()), strings.Join(history, "\n"))
		}
		wantCount(t, b.Model()+"'s forced power actions with no request before", stats.ForcedUnasked, 0)
	}
	s.Must(demo.CheckHardware(s.Site, s.Fleet))
}

func TestEveryModelBecomesReadyFromTheFactory(t *testing.T) {
	s := withBaselines(t, delivery(1))
	demo.EnableChanges(s.Settings)
	s.Begin()
	wantGentleIngestion(t, s)
	// docs/changes.md says what each is for.
	boots := map[string]int{
		"r750": 2, "r630": 2, "h262": 3, "sys821ge": 3,
		"dl380a": 4, "dl385": 4, "sr670v2": 4, "dgx-h100": 4, "gb200": 4, "gh200": 4,
	}
	for _, host := range s.Fleet.Hosts() {
		wantCount(t, host.Model()+"'s boots", host.Stats().Boots, boots[host.Model()])
	}
}

func TestEveryModelBecomesReadyThoughMusterIsKilled(t *testing.T) {
	t.Parallel()
	for seed := range *killSeeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			models := serveFirmware(t)
			s := harness.New(t, delivery(seed), models)
			demo.EnableChanges(s.Settings)
			s.Start(server.RoleAPI) // It only watches. The stages run in the process that is killed.
			sh := changingReplica(s, models)
			serve := sh.Serve()
			s.ImportFleet()
			s.PowerOn()

			// Each kill comes just after some write has reached a BMC, when Muster knows least.
			random, kills := rand.New(rand.NewPCG(seed, 0)), 0
			allReady := func() bool { return s.Now().Phases[inventory.PhaseInit].Done == int64(len(s.Fleet.BMCs())) }
			for !allReady() {
				next := s.Fleet.Stats().Writes + 1 + random.IntN(30)
				for giveUp := time.Now().Add(5 * time.Second); s.Fleet.Stats().Writes < next && time.Now().Before(giveUp); {
					time.Sleep(time.Millisecond)
				}
				if s.Fleet.Stats().Writes < next {
					before := s.Fleet.Stats().Writes
					s.Await("work goes on", func() bool { return allReady() || s.Fleet.Stats().Writes > before })
					continue
				}
				serve.Signal(syscall.SIGKILL).Exit(-1)
				kills++
				harness.Exec(t, s.SQL(), `UPDATE claims SET expires_at = now()`) // as they would in 15 s
				serve = sh.Serve()
			}
			t.Logf("%d kills in %d writes", kills, s.Fleet.Stats().Writes)
			if kills < 5 {
				t.Errorf("only %d kills", kills)
			}
			wantGentleIngestion(t, s)
		})
	}
}

// changingReplica returns a shell that serves the site with every change on, and with waits to match the fleet's.
func changingReplica(s *harness.Site, models string) harness.ReplicaShell {
	sh := s.ReplicaShell()
	sh.Write("muster.toml", sh.Read("muster.toml")+models)
	for key, value := range map[string]any{
		"CREDENTIALS_ROTATE": "site", "CREDENTIALS_SITE_PASSWORD": string(s.Settings.Credentials.SitePassword),
		"CREDENTIALS_COOLDOWN": "2s", "DHCP_NTP_SERVERS": s.Settings.DHCP.NTPServers[0],
		"CHANGES_REPAIR_CLOCK": true, "CHANGES_SET_DPU_MODE": true, "FIRMWARE_GLOBAL_AUTOUPDATE": true,
		"INIT_APPLY_BIOS": true, "INIT_NETWORK_BOOT": true, "INIT_POWER": true, "INIT_WAIT_FOR_DHCP": true,
		"SITE_EXPLORER_RETRY_INTERVAL": "200ms", "SITE_EXPLORER_MAX_RETRY_INTERVAL": "2s",
		"CHANGES_POWER_ON_INTERVAL": "50ms", "CHANGES_SETTLE_TIME": "500ms", "CHANGES_SHUTDOWN_TIMEOUT": "5s",
		"FIRMWARE_GLOBAL_RUN_INTERVAL": "200ms", "FIRMWARE_GLOBAL_RESET_TIMEOUT": "5s",
		"INIT_POLL_INTERVAL": "200ms", "INIT_STEP_TIMEOUT": "15s", "INIT_POST_TIME": "1s",
	} {
		sh.Set("MUSTER_"+key, value)
	}
	return sh
}

//go:build !race

package linear

import (
	"net/netip"
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// mostRowsWithChanges bounds the rows per endpoint of a site that has every change turned on. The busier the
// machine, the more it takes, since an index scan then steps over the same deleted rows more often.
const mostRowsWithChanges = 400

// ingestWithChanges gives a fifth of the BMCs new firmware, and every machine a password, BIOS settings and a restart.
// The hardware takes no time, so that the number of looks does not depend on the machine's speed.
func ingestWithChanges(t *testing.T, endpoints int) counts {
	t.Helper()
	models, stop, err := sim.ServeFirmware(t.TempDir())
	harness.Must(t, err)
	t.Cleanup(stop)
	fleet := sim.Options{Hosts: endpoints / 3, DPUs: 2, Seed: 1, OldFirmware: 0.2}
	fleet.Retransmit, fleet.HostGateway = 30*time.Second, netip.MustParseAddr("127.65.0.1") // that of the admin segment
	s := harness.New(t, fleet, models)
	demo.EnableChanges(s.Settings)
	explorer, defaults := &s.Settings.SiteExplorer, config.Default().SiteExplorer
	explorer.ExplorationsPerRun = 0
	explorer.RetryInterval, explorer.MaxRetryInterval = defaults.RetryInterval, defaults.MaxRetryInterval
	s.Start(harness.IngestionRoles()...)
	s.ImportFleet()
	s.AwaitQuiet()
	s.PowerOn()
	s.Await("all are ready", func() bool { return s.Finished(inventory.PhaseInit) >= float64(endpoints) })
	s.Must(demo.CheckHardware(s.Site, s.Fleet))
	return finish(t, s)
}

// Not parallel: while another test's transaction is open on the server, old versions of rows stay and are read again.
func TestWorkPerEndpointWithChangesIsBoundedAndDoesNotGrow(t *testing.T) {
	few, many := ingestWithChanges(t, 150), ingestWithChanges(t, 750)
	t.Logf("with changes:\n%s", compare(few, many))
	if grown := grew(few, many); len(grown) > 0 {
		t.Errorf("per endpoint, %v grew by more than %.2f times", grown, allowed)
	}
	if many.total[rows] > mostRowsWithChanges {
		t.Errorf("%.0f rows per endpoint, want at most %d", many.total[rows], mostRowsWithChanges)
	}
}

//go:build !race

package linear

import (
	"testing"
	"time"

	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// inspect has the inspector alone judge a site that is ready, and returns the counts of that work.
func inspect(t *testing.T, s *harness.Site) counts {
	t.Helper()
	conn, machines := s.SQL(), len(s.Fleet.BMCs())
	// Like the benchmark's, this polling must not count as rows.
	harness.Exec(t, conn, `SET track_counts = off`)
	s.AwaitDisconnected()
	before := count(t, s, conn)
	s.Start(server.RoleInspector)
	for accepted := 0; accepted < machines; {
		was := accepted
		s.Await("more machines are accepted", func() bool {
			time.Sleep(time.Second / 4) // the query reads every machine
			accepted = harness.Scan[int](t, conn,
				`SELECT count(*) FROM machine_verdicts WHERE verdict = $1`, string(inventory.VerdictAccepted))
			return accepted > was
		})
	}
	awaitSweep()
	s.Stop()
	s.AwaitDisconnected()
	c := count(t, s, conn)
	// Statements and events are the replica's own, so they began at 0.
	c.total[rows] -= before.total[rows]
	c.total[requests] -= before.total[requests]
	for name, n := range before.rowsBy {
		c.rowsBy[name] -= n
	}
	return c
}

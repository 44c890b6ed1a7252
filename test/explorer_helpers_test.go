package test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/internal/engine/bus"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// beginExploring is Begin without the later stages, so that every request is the explorer's.
func beginExploring(s *harness.Site, edits ...func(*sim.BMC, harness.Entry)) {
	s.Start(server.RoleDHCP, server.RoleExplorer)
	s.ImportFleet(edits...)
	awaitProbes(s)
	s.PowerOn()
}

// awaitProbes waits until no probe is due or under way, and every event is published.
func awaitProbes(s *harness.Site) {
	s.AwaitSQL(`NOT EXISTS (SELECT FROM due WHERE phase = 'exploration' AND at <= now())
		AND NOT EXISTS (SELECT FROM claims) AND NOT EXISTS (SELECT FROM outbox)`)
}

// askForProbes refreshes the BMCs, and waits for whatever comes of it.
func askForProbes(t *testing.T, s *harness.Site, bmcs ...*sim.BMC) {
	t.Helper()
	refresh(t, s, bmcs...)
	awaitProbes(s)
}

func probedReport(t *testing.T, s *harness.Site, b *sim.BMC) *inventory.Report {
	t.Helper()
	e, err := s.Endpoint(t.Context(), b.MAC.String())
	s.Must(err)
	return e.Report
}

func awaitAlertsGone(s *harness.Site, b *sim.BMC) {
	s.Await(b.MAC.String()+" has no alert", func() bool { return len(s.Of(b).Alerts) == 0 })
}

// timelineCount counts the lines of one kind in a BMC's history.
func timelineCount(s *harness.Site, b *sim.BMC, what string) int {
	return len(slices.DeleteFunc(s.Of(b).Timeline, func(m client.Moment) bool { return m.What != what }))
}

// streamBodies returns the body of every message in the stream.
func streamBodies(t *testing.T, s *harness.Site) (bodies [][]byte) {
	t.Helper()
	js := s.JetStream()
	stream, err := js.Stream(t.Context(), bus.Stream)
	s.Must(err)
	for seq := range stream.CachedInfo().State.LastSeq {
		msg, err := stream.GetMsg(t.Context(), seq+1)
		s.Must(err)
		bodies = append(bodies, msg.Data)
	}
	return bodies
}

// probeTimes returns the times in each BMC's muster.endpoint.explored events, which are the database's.
func probeTimes(t *testing.T, s *harness.Site) map[inventory.MAC][]time.Time {
	t.Helper()
	times := map[inventory.MAC][]time.Time{}
	for _, body := range streamBodies(t, s) {
		var e inventory.Event
		s.Must(json.Unmarshal(body, &e))
		if e.Subject == "muster.endpoint.explored" && !slices.ContainsFunc(times[e.MAC], e.At.Equal) {
			times[e.MAC] = append(times[e.MAC], e.At)
		}
	}
	for _, list := range times {
		slices.SortFunc(list, time.Time.Compare)
	}
	return times
}

func wantFailedLogins(t *testing.T, b *sim.BMC, want int) {
	t.Helper()
	if stats := b.Stats(); stats.FailedLogins != want || stats.Lockouts != 0 {
		t.Errorf("%s had %d failed logins and %d lockouts, want %d and none",
			b.MAC, stats.FailedLogins, stats.Lockouts, want)
	}
}

// watchProbeEnds notes when each transaction that stores a probe begins. An event's time will not do for
// a gap between probes: the event is dated when its transaction ends, and the next probe is timed from the start.
func watchProbeEnds(t *testing.T, s *harness.Site) (ends func() []time.Time) {
	t.Helper()
	conn := s.SQL()
	harness.Exec(t, conn, `CREATE TABLE probe_ends (at timestamptz);
		CREATE FUNCTION note_end() RETURNS trigger LANGUAGE plpgsql AS
			'BEGIN INSERT INTO probe_ends VALUES (now()); RETURN NULL; END';
		CREATE TRIGGER note_end AFTER INSERT ON outbox FOR EACH ROW
			WHEN (NEW.subject = 'muster.endpoint.explored') EXECUTE FUNCTION note_end()`)
	return func() []time.Time {
		return harness.Scan[[]time.Time](t, conn, `SELECT ARRAY(SELECT DISTINCT at FROM probe_ends ORDER BY at)`)
	}
}

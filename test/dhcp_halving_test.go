package test

import (
	"testing"

	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/test/harness"
)

func TestADHCPBatchThatAlwaysTimesOutIsHalved(t *testing.T) {
	t.Parallel()
	const clients = 8
	r := newDHCPSite(t)
	r.Settings.DHCP.Shards = 1
	r.Start(server.RoleDHCP)
	// The server cancels each large write, as statement_timeout does.
	conn := r.SQL()
	harness.Exec(t, conn, `CREATE SEQUENCE timeouts;
		CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
			IF (SELECT count(*) > 2 FROM added) THEN
				PERFORM nextval('timeouts'), pg_cancel_backend(pg_backend_pid()), pg_sleep(60);
			END IF;
			RETURN NULL;
		END$$;
		CREATE TRIGGER slow AFTER INSERT ON addresses REFERENCING NEW TABLE AS added EXECUTE FUNCTION slow()`)

	resume := r.stall(dhcpMAC(0))
	for i := range clients {
		r.send(r.discover(dhcpMAC(1+i), dhcpOOB))
	}
	r.awaitRead()
	resume()
	r.Await("every client has an offer, or one has failed", func() bool {
		offers := harness.Scan[int](t, conn, `SELECT count(*) FROM addresses WHERE offered_at IS NOT NULL`)
		return offers > clients || r.counted("error") > 0
	})
	wantCount(t, "failed packets", r.counted("error"), 0)
	if !harness.Scan[bool](t, conn, `SELECT is_called FROM timeouts`) {
		t.Error("no batch timed out")
	}
}

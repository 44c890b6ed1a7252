package test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func TestDHCPCountsAndDropsWhatItCannotServe(t *testing.T) {
	t.Parallel()
	r, mac := startDHCPSite(t), dhcpMAC(1)
	good := r.discover(mac, dhcpOOB)
	r.unanswered[good.TransactionID] = true
	data := good.ToBytes()
	bad := [][]byte{{}, {1}, data[:239], data[:242], append([]byte{2}, data[1:]...), bytes.Repeat([]byte{0xff}, 9000)}
	for _, packet := range bad {
		r.sendBytes(packet, nil)
	}
	r.awaitCount("malformed", len(bad))

	r.silent("no_segment", r.discover(mac, "127.9.0.1"))
	r.silent("no_segment", r.discover(mac, ""))
	p := r.request(mac, dhcpOOB, "127.64.0.5")
	p.Options[54] = []byte{127, 0, 0, 2}
	r.silent("other_server", p)
	p = r.request(mac, dhcpOOB, "127.64.0.5")
	delete(p.Options, 54)
	r.silent("unknown_client", p)
	r.exchange(dhcpv4.MessageTypeAck, r.about(dhcpv4.MessageTypeInform, mac, "", "127.64.0.99"))

	r.wantLease(dhcpMAC(2), dhcpOOB, "127.64.0.5")
	if e := r.endpoint(mac); e.State != "" {
		t.Errorf("packets that leased nothing made an endpoint: %+v", e)
	}
}

// stall has the MAC's shard wait, in the middle of a transaction, until resume is called.
func (r *dhcpRelay) stall(mac inventory.MAC) (resume func()) {
	r.t.Helper()
	conn := r.SQL()
	_, err := conn.Exec(r.t.Context(), `SELECT pg_advisory_lock($1)`,
		int64(binary.BigEndian.Uint64(append([]byte{0, 0}, mac[:]...))))
	r.Must(err)
	r.send(r.discover(mac, dhcpOOB))
	r.awaitLockWait()
	return func() { r.Must(conn.Close(r.t.Context())) }
}

// awaitRead returns once the server has read all that was sent.
func (r *dhcpRelay) awaitRead() {
	r.t.Helper()
	before := r.counted("malformed")
	r.sendBytes([]byte{0}, nil)
	r.awaitCount("malformed", before+1)
}

func TestDHCPQueuesAreBoundedAndFavourRequests(t *testing.T) {
	t.Parallel()
	r := newDHCPSite(t)
	r.Settings.DHCP.Shards = 1
	r.Start(server.RoleDHCP)
	resume := r.stall(dhcpMAC(0))
	queued := func(sent int, packet func(inventory.MAC) *dhcpv4.DHCPv4) int {
		before := r.counted("overload")
		for i := 1; i <= sent; i++ {
			r.send(packet(dhcpMAC(i)))
			if i%100 == 0 {
				r.awaitRead() // so that the kernel drops none
			}
		}
		return sent - (r.counted("overload") - before)
	}
	discovers := queued(1600, func(mac inventory.MAC) *dhcpv4.DHCPv4 { return r.discover(mac, dhcpOOB) })
	requests := queued(600, func(mac inventory.MAC) *dhcpv4.DHCPv4 { return r.request(mac, dhcpOOB, "127.64.0.2") })
	if discovers != 1536 || requests != 512 {
		t.Errorf("queued %d DISCOVERs and then %d REQUESTs, want 1536 and 512", discovers, requests)
	}
	resume()
	r.wantLease(dhcpMAC(0), dhcpOOB, "127.64.0.5")
}

func TestDHCPAcknowledgesOnlyWhatIsCommitted(t *testing.T) {
	t.Parallel()
	r := newDHCPSite(t)
	r.Settings.DHCP.Shards, r.Logger = 1, zap.NewNop()
	r.Start(server.RoleDHCP)
	doomed := r.request(dhcpMAC(1), dhcpOOB, r.offer(dhcpMAC(1), dhcpOOB))
	sound := r.request(dhcpMAC(2), dhcpOOB, r.offer(dhcpMAC(2), dhcpOOB))
	// Every statement succeeds; only COMMIT fails.
	conn := r.SQL()
	_, err := conn.Exec(t.Context(), fmt.Sprintf(`
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''refused''; END';
		CREATE CONSTRAINT TRIGGER refuse AFTER UPDATE ON addresses INITIALLY DEFERRED
		FOR EACH ROW WHEN (NEW.mac = '%s') EXECUTE FUNCTION refuse()`, dhcpMAC(1)))
	r.Must(err)
	r.silent("error", doomed)

	// In one batch with it, the other is still served.
	resume := r.stall(dhcpMAC(0))
	r.send(doomed)
	r.send(sound)
	r.awaitRead()
	resume()
	r.Await("the batch is over", func() bool { return r.counted("ack")+r.counted("overload") > 0 })
	r.exchange(dhcpv4.MessageTypeAck, sound)
	lost, kept := r.endpoint(dhcpMAC(1)), r.endpoint(dhcpMAC(2))
	if lost.State != "" || kept.State != client.StateLeased {
		t.Errorf("the endpoints are %q and %q, want none and a leased one", lost.State, kept.State)
	}
}

func TestDHCPReplicasShareExchangesAndNeverAnAddress(t *testing.T) {
	t.Parallel()
	const relays, each = 8, 40
	first := newDHCPSite(t)
	first.Settings.DHCP.RelayPort = first.Fleet.RelayPort() // each relay hears on its own port
	second, _ := first.Replica(server.RoleDHCP)
	first.Start(server.RoleDHCP)
	// The clients use up the pool's short spans, so that the replicas race to cut more.
	first.wantLease(dhcpMAC(9998), dhcpOOB, "127.64.0.5")
	first.fill("oob", 2048-relays*each/2-1)

	var holders sync.Map
	t.Run("relays", func(t *testing.T) {
		var wg sync.WaitGroup
		for i := range relays {
			wg.Go(func() {
				t.Run(fmt.Sprint(i), func(t *testing.T) {
					r, replicas := newDHCPRelay(t, first.Site), []*server.Service{first.Service, second}
					for j := range each {
						mac := dhcpMAC(i*each + j)
						// Each of a pair of relays forwards the DISCOVER to its own replica.
						r.replica = replicas[(i+j)%2]
						r.send(r.discover(mac, dhcpOOB))
						r.replica = replicas[(i+j+1)%2]
						ip := r.offer(mac, dhcpOOB)
						r.replica = replicas[(i+j)%2]
						r.exchange(dhcpv4.MessageTypeAck, r.request(mac, dhcpOOB, ip))
						if other, taken := holders.LoadOrStore(ip, mac); taken {
							t.Errorf("%s went to %s and to %s", ip, other, mac)
						}
					}
				})
			})
		}
		wg.Wait()
	})
	// None was lost either, and the next is the lowest that is left.
	conn := first.SQL()
	accounted := harness.Scan[int](t, conn, `SELECT (SELECT count(*) FROM addresses) + sum(last - first + 1)::bigint
		FROM free_spans WHERE pool = 'networks.oob'`)
	wantCount(t, "addresses held or free", accounted, int(config.Size(first.Settings.Networks["oob"].Spans())))
	first.wantLease(dhcpMAC(9999), dhcpOOB, harness.Scan[string](t, conn,
		`SELECT host(min(ip + 1)) FROM addresses a WHERE NOT EXISTS (SELECT FROM addresses WHERE ip = a.ip + 1)`))
}

func TestDHCPPassesOverAHeldAddressThatIsListedAsFree(t *testing.T) {
	t.Parallel()
	r := startDHCPSite(t)
	r.wantLease(dhcpMAC(1), dhcpSmall, "127.70.0.2")
	harness.Exec(t, r.SQL(), `UPDATE free_spans SET first = first - 1 WHERE pool = 'networks.small'`)
	r.wantLease(dhcpMAC(2), dhcpSmall, "127.70.0.3")
	wantCount(t, "failed packets", r.counted("error"), 0)
	r.MustVerify()
}

// fill takes addresses from a segment, more quickly than clients could.
func (r *dhcpRelay) fill(segment string, n int) {
	r.t.Helper()
	macs := make([]inventory.MAC, n)
	for i := range macs {
		macs[i] = dhcpMAC(1<<20 + i)
	}
	r.Must(r.Store.Do(r.t.Context(), nil, func(ctx context.Context, tx *store.Tx) error {
		_, _, err := tx.Allocate(ctx, segment, macs, tx.Now.Add(time.Hour))
		return err
	}))
}

func TestDHCPRowsReadDependOnNeitherSizeNorFill(t *testing.T) {
	t.Parallel()
	const leases = 20
	// rowsRead stops the service, whose connections hand in their statistics as they close.
	rowsRead := func(r *dhcpRelay) (n int) {
		r.Stop()
		r.AwaitDisconnected()
		r.Must(r.SQL().QueryRow(r.t.Context(), `SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_user_tables
			WHERE relname IN ('addresses', 'free_spans')`).Scan(&n))
		return n
	}
	for name, c := range map[string]struct{ bits, fill int }{
		"small": {24, 0}, "huge": {9, 0}, "nearly full": {19, 8100},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newDHCPSite(t)
			network := r.Settings.Networks["small"]
			network.Gateway = netip.MustParseAddr("127.128.0.1")
			network.Prefix = netip.PrefixFrom(network.Gateway, c.bits).Masked()
			r.Settings.Networks["small"] = network
			r.Start(server.RoleDHCP)
			r.fill("small", c.fill)
			before := rowsRead(r)

			r.Start(server.RoleDHCP)
			r.mustImport(reservationEntry(dhcpMAC(999), "127.128.0.2"))
			for i := range leases {
				r.lease(dhcpMAC(i), network.Gateway.String())
			}
			n := rowsRead(r) - before
			t.Logf("%d rows", n)
			if n < leases || n > 8*leases {
				t.Errorf("%d leases and a reservation read %d rows, want 1 to 8 for each", leases, n)
			}
		})
	}
}

func TestDHCPDoesNotTakeAnImportForAFullSegment(t *testing.T) {
	t.Parallel()
	r := startDHCPSite(t)
	r.Must(r.Store.Do(t.Context(), nil, func(ctx context.Context, tx *store.Tx) error {
		err := tx.ExcludeAddresses(ctx, r.Settings, []netip.Addr{netip.MustParseAddr("127.64.0.5")})
		r.send(r.discover(dhcpMAC(1), dhcpOOB))
		r.awaitLockWait()
		return err
	}))
	r.wantLease(dhcpMAC(1), dhcpOOB, "127.64.0.6")
	if n := r.counted("segment_full"); n > 0 {
		t.Errorf("%d packets found the segment full", n)
	}
}

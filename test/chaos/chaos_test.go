package chaos

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func TestChaos(t *testing.T) {
	binary := harness.Binary(t)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := newRig(t, binary, seed)
			r.begin()
			began := time.Now()
			faults := r.schedule(seed)
			resumes := r.inflict(faults, seed)
			r.await("every machine is ready", func() bool { return r.ready() == len(r.fleet.BMCs()) })
			took := time.Since(began)
			slowest, name := resumes()
			r.check()
			stats := r.fleet.Stats()
			r.board.mu.Lock()
			defer r.board.mu.Unlock()
			t.Logf("%d machines ready in %.0f s through %d faults; "+
				"%d flashes, %d failed logins, %d of %d DHCP packets lost; slowest to resume: %.1f s (%s)",
				len(r.fleet.BMCs()), took.Seconds(), len(faults), stats.Flashes, stats.FailedLogins,
				r.board.dropped, r.board.seen, slowest.Seconds(), name)
			if *resumeBar > 0 && slowest > *resumeBar {
				t.Errorf("work took %s to resume after: %s", slowest, name)
			}
		})
	}
}

// giveUp ends a run that is stuck. It is no measure of speed.
const giveUp = 4 * time.Minute

func (r *rig) await(what string, check func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(giveUp); !check(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			status, _ := r.muster(nil, "status")
			left, _ := r.muster(nil, "wait", "--timeout", "1ms")
			r.t.Fatalf("never happened: %s\n%s\n%s", what, status, left)
		}
	}
}

// ready returns how many machines are, or 0 while the database is away.
func (r *rig) ready() int {
	status, err := r.site.Status(r.t.Context())
	if err != nil {
		return 0
	}
	return int(status.Phases[inventory.PhaseInit].Done)
}

// auditMachines has the database itself note each time that a machine is made, made ready, or unmade.
const auditMachines = `
CREATE TABLE audit (id uuid, what text);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO audit VALUES (coalesce(NEW.id, OLD.id), TG_OP); RETURN NULL; END $$;
CREATE TRIGGER audit AFTER INSERT OR DELETE OR UPDATE OF ready_at ON machines FOR EACH ROW EXECUTE FUNCTION audit()`

func (r *rig) begin() {
	file := r.fleet.Inventory()
	r.await("the import is taken", func() bool {
		_, err := r.muster(file, "expected", "import", "-")
		return err == nil
	})
	_, err := r.db.Exec(r.t.Context(), auditMachines)
	harness.Must(r.t, err)
	for _, host := range r.fleet.Hosts() {
		for _, b := range append([]*sim.BMC{host}, host.DPUs...) {
			b.SetFaults(sim.Faults{Unplugged: true})
		}
	}
	harness.Must(r.t, r.fleet.Start(r.board.front.LocalAddr().(*net.UDPAddr).AddrPort()))
}

// inflict runs the faults. Before each, a share of the fleet is plugged in, so that every
// fault meets work in every phase. The result waits for, and returns, the slowest resumption.
func (r *rig) inflict(faults []fault, seed uint64) func() (time.Duration, string) {
	var (
		wg      sync.WaitGroup
		mu      sync.Mutex
		slowest time.Duration
		name    string
	)
	r.t.Cleanup(wg.Wait)
	bmcs := slices.Clone(r.fleet.BMCs())
	rand.New(rand.NewPCG(seed, 3)).Shuffle(len(bmcs), func(i, j int) { bmcs[i], bmcs[j] = bmcs[j], bmcs[i] })
	for i, f := range faults {
		for _, b := range bmcs[i*len(bmcs)/len(faults) : (i+1)*len(bmcs)/len(faults)] {
			b.Plug()
		}
		time.Sleep(f.pause)
		if !f.background {
			f.run()
		}
		wg.Go(func() {
			if f.background {
				f.run()
			}
			took := r.timeResumption()
			mu.Lock()
			defer mu.Unlock()
			if took > slowest {
				slowest, name = took, fmt.Sprintf("fault %d, %s", i+1, f.name)
			}
		})
	}
	return func() (time.Duration, string) {
		wg.Wait()
		return slowest, name
	}
}

// timeResumption returns the time until all that is owed now has been taken up: every claim
// that stands has ended, and every key that is due has been run or is being worked on.
func (r *rig) timeResumption() time.Duration {
	ctx, began := r.t.Context(), time.Now()
	var tokens []uuid.UUID
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		var owed bool
		if tokens == nil && r.db.QueryRow(ctx, `SELECT ARRAY(SELECT DISTINCT token FROM claims)`).Scan(&tokens) != nil {
			continue
		}
		const query = `SELECT EXISTS (SELECT FROM claims WHERE token = ANY ($1)) 
			OR EXISTS (SELECT FROM due d WHERE at <= $2 AND NOT EXISTS (SELECT FROM claims c WHERE c.mac = d.mac))`
		if r.db.QueryRow(ctx, query, tokens, began).Scan(&owed) == nil && !owed || time.Since(began) > giveUp {
			break
		}
	}
	return time.Since(began)
}

func (r *rig) check() {
	t, ctx := r.t, r.t.Context()
	for _, err := range []error{demo.CheckInventory(ctx, r.site, r.fleet), demo.CheckHardware(r.site, r.fleet)} {
		if err != nil {
			t.Error(err)
		}
	}
	var once, all int
	harness.Must(t, r.db.QueryRow(ctx, `SELECT count(*) FILTER (WHERE whats = '{INSERT,UPDATE}'), count(*)
		FROM (SELECT array_agg(what ORDER BY what) AS whats FROM audit GROUP BY id) m`).Scan(&once, &all))
	if want := len(r.fleet.BMCs()); once != want || all != want {
		t.Errorf("of %d machines, %d were created and made ready exactly once; want %d", all, once, want)
	}
	r.checkLeases()
	for _, b := range r.fleet.BMCs() {
		login, err := r.site.RevealLogin(ctx, b.MAC.String(), "the test")
		if err != nil || login.Password != b.Password() {
			t.Errorf("%s is on a password that Muster does not hold: %v", b.MAC, err)
		}
	}
	r.await("the first replica answers", func() bool {
		_, err := r.muster(nil, "status")
		return err == nil
	})
	if out, err := r.muster(nil, "verify"); err != nil {
		t.Errorf("verify: %v\n%s", err, out)
	}
}

func (r *rig) checkLeases() {
	rows, err := r.db.Query(r.t.Context(),
		`SELECT mac::text, ip FROM addresses WHERE state <> 'set_aside' AND expires_at > now()`)
	harness.Must(r.t, err)
	var (
		mac    string
		ip     netip.Addr
		stored = map[string]netip.Addr{}
	)
	_, err = pgx.ForEachRow(rows, []any{&mac, &ip}, func() error {
		stored[mac] = ip
		return nil
	})
	harness.Must(r.t, err)
	r.board.mu.Lock()
	defer r.board.mu.Unlock()
	if len(r.board.leases) < len(r.fleet.BMCs()) {
		r.t.Errorf("only %d leases were seen", len(r.board.leases))
	}
	for mac, ip := range r.board.leases {
		if stored[mac.String()] != ip {
			r.t.Errorf("%s was acknowledged %s, and the database has %v", mac, ip, stored[mac.String()])
		}
	}
}

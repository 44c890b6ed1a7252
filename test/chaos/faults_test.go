package chaos

import (
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/muster/muster/test/harness"
)

// fault is one thing that goes wrong. Its function returns when it is over.
type fault struct {
	name string
	// pause is the quiet before it.
	pause time.Duration
	// background lets the next faults begin meanwhile.
	background bool
	run        func()
}

// freezeTime outlasts a claim.
const freezeTime = 20 * time.Second

// schedule returns a seed's faults. The order, the victims and the pauses depend on nothing else.
func (r *rig) schedule(seed uint64) []fault {
	random := rand.New(rand.NewPCG(seed, 2))
	between := func(least, most time.Duration) time.Duration {
		return least + time.Duration(random.Int64N(int64(most-least)))
	}
	var faults []fault
	add := func(name string, times int, make func(victim int, down time.Duration) func()) {
		for range times {
			faults = append(faults, fault{
				name: name, pause: between(time.Second, 3*time.Second),
				run: make(random.IntN(replicas), between(100*time.Millisecond, time.Second)),
			})
		}
	}
	var frozen atomic.Pointer[process]
	add("kill a replica", *kills, func(victim int, down time.Duration) func() {
		return func() {
			if r.musters[victim] == frozen.Load() {
				victim = (victim + 1) % replicas // it must live to wake
			}
			restart(down, r.musters[victim])
		}
	})
	often := max(1, *kills/10)
	add("crash PostgreSQL", often, func(_ int, down time.Duration) func() {
		return func() { r.crashPostgres(4 * down) }
	})
	add("kill a NATS node", often, func(victim int, down time.Duration) func() {
		return func() { restart(3*down, r.nats[victim]) }
	})
	add("wipe JetStream", 1, func(int, time.Duration) func() { return r.wipeJetStream })
	add("cut connections", often, func(int, time.Duration) func() {
		return func() {
			for _, link := range append(r.natsLinks[:], r.postgresLink) {
				link.Cut()
				link.Restore()
			}
		}
	})
	random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })

	// The freeze comes early, while the replica is sure to hold claims.
	victim := r.musters[random.IntN(replicas)]
	return slices.Insert(faults, random.IntN(3),
		fault{name: "freeze a replica", pause: time.Second, background: true, run: func() {
			frozen.Store(victim)
			victim.signal(syscall.SIGSTOP)
			time.Sleep(freezeTime)
			victim.signal(syscall.SIGCONT)
			time.Sleep(2 * time.Second) // to do what harm it can
			frozen.Store(nil)
		}})
}

func restart(down time.Duration, p *process) {
	p.kill()
	time.Sleep(down)
	p.start()
}

// crashPostgres ends once the server has recovered and can be reached.
func (r *rig) crashPostgres(down time.Duration) {
	pid := r.postgres.PID()
	harness.Must(r.t, syscall.Kill(pid, syscall.SIGKILL))
	r.postgresLink.Cut()
	time.Sleep(down)
	r.await("PostgreSQL is back", func() bool { return r.postgres.PID() != pid && r.db.Ping(r.t.Context()) == nil })
	r.postgresLink.Restore()
}

func (r *rig) wipeJetStream() {
	for i, node := range r.nats {
		node.kill()
		harness.Must(r.t, os.RemoveAll(r.natsData[i]))
	}
	for _, node := range r.nats {
		node.start()
	}
}

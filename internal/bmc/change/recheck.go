package change

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// rereader reads afresh the BMCs that are about to be changed. Changes that are recorded in
// one transaction share one reading, which takes a dozen queries.
type rereader struct {
	mu      sync.Mutex
	writers map[inventory.MAC]bool

	// The rest holds for tx alone. A stage records its changes one transaction at a time, so it needs no lock.
	tx       *store.Tx
	subjects map[inventory.MAC]*Subject
	held     []db.GateHeldRow
}

// expect says that the BMC's change is on its way to a transaction, until done is called.
func (r *rereader) expect(mac inventory.MAC) (done func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writers == nil {
		r.writers = map[inventory.MAC]bool{}
	}
	r.writers[mac] = true
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.writers, mac)
	}
}

func (r *rereader) expected() []inventory.MAC {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.writers))
}

// reread returns the BMC as the transaction has it, or nil, and the gates that it holds.
func (s *Session[S]) reread(ctx context.Context, tx *store.Tx) (_ *Subject, gates []string, err error) {
	r := s.rereader
	if r.tx != tx || r.subjects[s.MAC] == nil {
		macs := append(slices.DeleteFunc(r.expected(), func(mac inventory.MAC) bool { return mac == s.MAC || !tx.Owns(mac) }), s.MAC)
		r.tx = nil
		if r.subjects, err = Load(ctx, s.env, tx.Queries, macs); err != nil {
			return nil, nil, err
		}
		if r.held, err = tx.GateHeld(ctx, macs, s.phase); err != nil {
			return nil, nil, err
		}
		r.tx = tx
	}
	for _, h := range r.held {
		if h.Holder == s.MAC {
			gates = append(gates, h.Gate)
		}
	}
	return r.subjects[s.MAC], gates, nil
}

// recheck returns why a change may not be sent now, if it may not.
func (s *Session[S]) recheck(ctx context.Context, tx *store.Tx, w Write) (refusal, _ error) {
	now, gates, err := s.reread(ctx, tx)
	switch {
	case err != nil:
		return nil, err
	case now == nil, !w.Restores && now.ReadOnly():
		return ErrForbidden, nil
	case now.paused(), !w.Restores && now.Permission() != Allowed, now.IP != s.IP:
		return errStale, nil
	case !w.Disruptive:
		return nil, nil
	case !slices.Contains(gates, now.hostGate().Name):
		return errStale, nil
	}
	if gate, limited := now.powerGate(); w.PowerOn && limited {
		if passed, err := tx.Pass(ctx, gate, s.phase, []inventory.MAC{s.MAC}); err != nil || passed == 0 {
			return errInLine, err
		}
	}
	return nil, nil
}

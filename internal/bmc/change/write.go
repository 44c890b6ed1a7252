package change

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Write is one change to a BMC.
type Write struct {
	// Enabled is the setting that allows it.
	Enabled bool
	// What and Detail go in the history.
	What, Detail string
	// Disruptive needs the host's claim, and a BMC that shows no update in progress.
	// PowerOn also needs a turn in the rack.
	Disruptive, PowerOn bool
	// Restores switches on a host that Muster switched off.
	// That needs no setting, scope or entry; only a pause holds it.
	Restores bool
	// Idle is given what the BMC showed just before a disruptive change.
	Idle func(Activity)
	// Away is how long the BMC may be gone because of it.
	Away time.Duration
	// Intend marks the state as "about to send", and Refused undoes that if the BMC certainly did nothing.
	Intend, Refused func()
	Send            func(*redfish.Client) error
}

// sendError is the failure of a change itself, rather than of the reads around it.
type sendError struct{ error }

func (e *sendError) Unwrap() error { return e.error }

// TurnedDown reports whether the BMC answered a change, and would not make it.
func TurnedDown(err error) bool {
	_, sent := errors.AsType[*sendError](err)
	return sent && bmc.ClassOf(err) == redfish.ClassRedfish && bmc.Refused(err)
}

// Write checks once more that the change is allowed, records it, and only then sends it.
// After a crash the stored state says that it may have happened, and the BMC is read to find out.
func (s *Session[S]) Write(ctx context.Context, w Write) error {
	client, err := s.Client(ctx)
	if err != nil {
		return err
	}
	if !w.Restores && (!w.Enabled || s.ReadOnly()) {
		return ErrForbidden
	}
	if w.Disruptive {
		activity, err := s.checkIdle(ctx)
		if err != nil {
			return err
		}
		if w.Idle != nil {
			w.Idle(activity)
		}
	}
	undo := func() {
		if w.Refused != nil {
			w.Refused()
		}
	}
	if w.Intend != nil {
		w.Intend()
	}
	var refusal error
	done := s.rereader.expect(s.MAC)
	err = s.job.Commit(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		if refusal, err = s.recheck(ctx, tx, w); err != nil || refusal != nil {
			return err
		}
		bmc.SaveLogins(tx, s.Access)
		stored, err := tx.StepUpdate(ctx, []inventory.MAC{s.MAC}, s.phase, [][]byte{s.encode()})
		if err != nil || len(stored) == 0 {
			refusal = ErrForbidden // it was deleted meanwhile
			return err
		}
		tx.Note(s.MAC, s.phase, w.What, w.Detail)
		if w.Away > 0 {
			return tx.EndpointDisturb(ctx, tx.Now.Add(w.Away), s.MAC)
		}
		return savePower(ctx, tx, s.Visit)
	})
	if done(); err != nil || refusal != nil {
		undo()
		return cmp.Or(err, refusal)
	}
	if err := w.Send(client); err != nil {
		if bmc.Refused(err) {
			undo()
		}
		return &sendError{err}
	}
	return nil
}

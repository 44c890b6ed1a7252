// Package effect has the plain values in which a stage's rules say what should happen. Begin with List.
// A rule fills a List, and the stage adds that list to its transaction, which stores it on commit.
package effect

import (
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

// Effect is a Wake, Event, Enter, Progress, Alert or Note.
type Effect interface{ isEffect() }

// Wake has a phase's stage look at a BMC, after a wait. Every row of the due table is a Wake.
// A run of the stage clears all of the BMC's rows, so each run must ask again for the wait that it needs.
type Wake struct {
	Phase inventory.Phase
	MAC   inventory.MAC
	After time.Duration
	// Recheck is set on a probe that is called off when the host that asked for it is no longer blocked.
	Recheck bool
	// Failures is how many runs in a row have failed. Only the worker loop sets it.
	Failures int32
}

// Event is published on the bus, and wakes the BMC in every phase that subscribes to its subject.
type Event struct {
	Subject inventory.Subject
	MAC     inventory.MAC
	// Machine is set on the events of a machine.
	Machine uuid.UUID
	// NoWake is set on an event that is only news to other programs.
	NoWake bool
}

// Enter records that a BMC has reached a phase, unless it had already.
type Enter struct {
	MAC   inventory.MAC
	Phase inventory.Phase
}

// Progress records a BMC's state in a phase. Saying the same again writes nothing.
type Progress struct {
	MAC     inventory.MAC
	Phase   inventory.Phase
	Outcome reason.Outcome
	// Started is when the work began, if that was before the transaction.
	Started time.Time
}

// Alert raises an alert on a BMC, or clears it when Detail is empty.
type Alert struct {
	MAC    inventory.MAC
	Reason reason.Reason
	Detail string
}

// Note adds a line to a BMC's history.
type Note struct {
	MAC          inventory.MAC
	Phase        inventory.Phase
	What, Detail string
}

func (Wake) isEffect()     {}
func (Event) isEffect()    {}
func (Enter) isEffect()    {}
func (Progress) isEffect() {}
func (Alert) isEffect()    {}
func (Note) isEffect()     {}

// List holds effects in order. Of two for the same progress row or alert, the later one counts.
type List []Effect

// Add appends effects. The other methods are short forms of it.
func (l *List) Add(effects ...Effect) { *l = append(*l, effects...) }

func (l *List) Wake(phase inventory.Phase, mac inventory.MAC, after time.Duration) {
	l.Add(Wake{Phase: phase, MAC: mac, After: after})
}

func (l *List) Emit(subject inventory.Subject, mac inventory.MAC) {
	l.Add(Event{Subject: subject, MAC: mac})
}

func (l *List) Enter(mac inventory.MAC, phase inventory.Phase) { l.Add(Enter{mac, phase}) }

func (l *List) Progress(mac inventory.MAC, phase inventory.Phase, outcome reason.Outcome) {
	l.Add(Progress{MAC: mac, Phase: phase, Outcome: outcome})
}

func (l *List) Alert(mac inventory.MAC, why reason.Reason, detail string) {
	l.Add(Alert{mac, why, detail})
}

func (l *List) Note(mac inventory.MAC, phase inventory.Phase, what, detail string) {
	l.Add(Note{mac, phase, what, detail})
}

// Only returns the effects of one type, in order.
func Only[T Effect](list List) (found []T) {
	for _, e := range list {
		if match, ok := e.(T); ok {
			found = append(found, match)
		}
	}
	return found
}

// Limit bounds how many BMCs may do something at once, across all replicas. Each takes one of its slots.
type Limit struct {
	Name string
	Size int
	// Extra adds to the Size of an image's limit. It is what the image's stored roll-out has earned.
	Extra int
	// Period is how long a slot stays taken. Zero means until it is released.
	Period time.Duration
}

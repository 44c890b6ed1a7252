package client

import (
	"context"
	"iter"
	"net/url"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

// Status is the whole site's progress. It is read from counters, so its cost does not grow with the fleet.
type Status struct {
	Phases        map[inventory.Phase]PhaseCounts  `json:"phases" doc:"BMCs by where they stand in each phase."`
	Pace          Pace                             `json:"pace"`
	Expected      map[inventory.Kind]int64         `json:"expected" doc:"The entries, with those that have no MAC yet."`
	Machines      map[inventory.Kind]MachineCounts `json:"machines"`
	Removed       map[inventory.Kind]MachineCounts `json:"removed,omitempty" doc:"Those of machines whose entry, or whose host's, is gone."`
	Verdicts      map[inventory.Verdict]int64      `json:"verdicts" doc:"Machines by their last verdict. An entry that is no machine yet is not counted."`
	Reasons       []ReasonCount                    `json:"reasons" nullable:"false"`
	Alerts        []ReasonCount                    `json:"alerts" nullable:"false"`
	Segments      []Usage                          `json:"segments" nullable:"false"`
	Pools         []Usage                          `json:"pools" nullable:"false"`
	Rollouts      []Rollout                        `json:"rollouts,omitempty" doc:"The firmware images that some BMC has had, or has yet to get."`
	ChangesPaused bool                             `json:"changes_paused"`
	Notes         []string                         `json:"notes" nullable:"false" doc:"Site-wide conditions that slow or stop ingestion."`
}

// PhaseCounts counts the BMCs that have entered a phase.
type PhaseCounts struct {
	Done    int64 `json:"done"`
	Pending int64 `json:"pending"`
	Blocked int64 `json:"blocked"`
	Skipped int64 `json:"skipped"`
}

// MachineCounts counts machines of one kind. Created includes Ready.
type MachineCounts struct {
	Created int64 `json:"created"`
	Ready   int64 `json:"ready"`
}

// ReasonCount counts the BMCs that share a reason.
type ReasonCount struct {
	Reason   Reason          `json:"reason"`
	Phase    inventory.Phase `json:"phase,omitempty"`
	State    PhaseState      `json:"state,omitempty"`
	Count    int64           `json:"count"`
	Action   string          `json:"action"`
	Meaning  string          `json:"meaning"`
	Routine  bool            `json:"routine" doc:"It is part of ingestion, or the echo of another BMC's reason."`
	NextStep NextStep        `json:"next_step" doc:"For all of them at once. Explain gives each one's own."`
	Examples []inventory.MAC `json:"examples,omitempty" doc:"Up to three of them."`
}

// Usage is how full a segment or pool is.
type Usage struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	Used int64  `json:"used"`
	Full bool   `json:"full"`
}

// Pace is how fast the site moves, and what limits it.
type Pace struct {
	Phases      map[inventory.Phase]PhasePace `json:"phases"`
	SecondsLeft *float64                      `json:"seconds_left,omitempty" doc:"Until all that can move is ready. Absent when nothing moves, or there is no telling."`
	Limit       *Limit                        `json:"limit,omitempty" doc:"Absent when nothing is pending."`
}

// PhasePace is how fast one phase moves. It counts the BMCs known so far: a DPU is known once it asks for an address.
type PhasePace struct {
	Total       int64    `json:"total" doc:"BMCs that are done with the phase, or have it ahead of them."`
	Remaining   int64    `json:"remaining" doc:"Those of them that are neither done nor blocked on the way."`
	PerSecond   float64  `json:"per_second" doc:"BMCs that passed it lately; 0 once they have stopped, or nothing is pending anywhere."`
	SecondsLeft *float64 `json:"seconds_left,omitempty" doc:"At that rate, and no sooner than the phases before it."`
}

// Limit is the bottleneck of ingestion.
type Limit struct {
	Phase  inventory.Phase `json:"phase"`
	Cause  LimitCause      `json:"cause" enum:"setting,hardware,arrivals,capacity,stalled"`
	Knob   string          `json:"knob,omitempty" doc:"The key of the configuration that widens it, if one does."`
	Detail string          `json:"detail" doc:"The evidence and the advice, in sentences."`
}

// LimitCause is a kind of limit.
type LimitCause string

// The causes.
const (
	// LimitSetting is a setting, LimitHardware the BMCs' own time, and LimitArrivals their asking for addresses.
	LimitSetting  LimitCause = "setting"
	LimitHardware LimitCause = "hardware"
	LimitArrivals LimitCause = "arrivals"
	// LimitCapacity is Muster's CPU or its database, and LimitStalled work that no replica takes up.
	LimitCapacity LimitCause = "capacity"
	LimitStalled  LimitCause = "stalled"
)

// Timing is how one phase went for the BMCs that are done with it.
type Timing struct {
	Phase         inventory.Phase `json:"phase"`
	Done          int64           `json:"done"`
	FirstEntered  time.Time       `json:"first_entered"`
	LastLeft      time.Time       `json:"last_left"`
	WindowSeconds float64         `json:"window_seconds"`
	PerSecond     float64         `json:"per_second"`
	WaitP50       float64         `json:"wait_p50_seconds"`
	WaitP99       float64         `json:"wait_p99_seconds"`
	WorkP50       float64         `json:"work_p50_seconds"`
	WorkP99       float64         `json:"work_p99_seconds"`
}

// Outstanding is the expected hardware that has not passed a phase.
type Outstanding struct {
	Expected   int64            `json:"expected" doc:"The entries that were looked at."`
	EmptyRacks []string         `json:"empty_racks,omitempty" doc:"The racks asked for that have no entry."`
	Total      int64            `json:"total"`
	WithoutMAC int64            `json:"without_mac,omitempty" doc:"Those of the total whose row has no MAC yet."`
	Reasons    map[Reason]int64 `json:"reasons" doc:"The total by reason. Those that are simply on their way have none."`
	Items      []Endpoint       `json:"items" nullable:"false" doc:"The first of them."`
	Notes      []string         `json:"notes,omitempty" doc:"The settings that hardware anywhere in the site is waiting for."`
	Standstill *Standstill      `json:"standstill,omitempty" doc:"Present if all of the total wait for the operator."`
}

// Standstill says that no outstanding hardware can go on without the operator, as far as Muster has looked.
// The operator may have just acted, so its fields say what is still to be looked at.
type Standstill struct {
	InHand           []inventory.MAC `json:"in_hand,omitempty" doc:"The BMCs that a stage is working on, or is due to."`
	ReportAgeSeconds float64         `json:"report_age_seconds" doc:"Of the oldest report of a host that may since have been powered on, or otherwise put right by hand."`
}

// Status returns the whole site's progress.
func (c *Client) Status(ctx context.Context) (*Status, error) {
	return get[Status](ctx, c, "/status", nil)
}

// Timings lists the times and rates of each phase.
func (c *Client) Timings(ctx context.Context) iter.Seq2[Timing, error] {
	return list[Timing](ctx, c, "/timings", nil)
}

// Outstanding counts the expected hardware that has not passed a phase, in the given racks or else in all.
func (c *Client) Outstanding(ctx context.Context, phase inventory.Phase, racks ...string) (*Outstanding, error) {
	return get[Outstanding](ctx, c, "/outstanding", url.Values{"phase": {string(phase)}, "rack": racks})
}

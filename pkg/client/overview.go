package client

import (
	"time"

	"github.com/muster/muster/pkg/inventory"
)

// Curves is how many BMCs had passed each phase, over time. It is rebuilt from when each passed,
// so a BMC that is deleted or reprocessed leaves the past too.
type Curves struct {
	Start       time.Time                   `json:"start,omitzero" doc:"Absent until some BMC has passed a phase."`
	StepSeconds float64                     `json:"step_seconds"`
	Done        map[inventory.Phase][]int64 `json:"done" doc:"Item i is the count at start plus i steps. The last is the latest change."`
}

// Grid counts the units of every rack.
type Grid struct {
	Racks []GridRack `json:"racks" nullable:"false" doc:"By id, with numbers in order. The empty id, first, stands for all that has no rack."`
}

// GridRack counts one rack's units.
type GridRack struct {
	ID    string              `json:"id"`
	Units map[Condition]int64 `json:"units" doc:"By condition: blocked, unseen, working, alert or ready."`
}

// GridUnit is a unit as it is now.
type GridUnit struct {
	Endpoint  Endpoint   `json:"endpoint"`
	Condition Condition  `json:"condition" enum:"blocked,unseen,working,alert,ready"`
	DPUs      []Endpoint `json:"dpus" nullable:"false" doc:"Those that are machines."`
}

// Condition sums up a unit: a host with its DPUs, a switch, a shelf, or a DPU that has lost its host.
type Condition string

// The conditions.
const (
	ConditionBlocked Condition = "blocked"
	ConditionUnseen  Condition = "unseen"
	ConditionWorking Condition = "working"
	ConditionAlert   Condition = "alert"
	ConditionReady   Condition = "ready"
)

// Matches is what a search found.
type Matches struct {
	Exact bool       `json:"exact" doc:"The text is a whole key of these endpoints, so no partial matches were sought."`
	Total int        `json:"total"`
	Items []Endpoint `json:"items" nullable:"false" doc:"The first 50."`
}

// Freshness dates an answer that comes from a shared survey.
type Freshness struct {
	SurveyedAt time.Time `json:"surveyed_at"`
	AgeSeconds float64   `json:"age_seconds"`
}

// DatedCurves is Curves, with the time at which they were read.
type DatedCurves struct {
	Curves
	Freshness
}

// DatedGrid is a Grid, with the time at which it was read.
type DatedGrid struct {
	Grid
	Freshness
}

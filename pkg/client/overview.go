package client

import (
	"context"
	"iter"
	"net/url"
	"strconv"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

// DatedCurves is how many BMCs had passed each phase, over time. It is rebuilt from when each passed,
// so a BMC that is deleted or reprocessed leaves the past too.
type DatedCurves struct {
	Start       time.Time                   `json:"start,omitzero" doc:"Absent until some BMC has passed a phase."`
	StepSeconds float64                     `json:"step_seconds"`
	Done        map[inventory.Phase][]int64 `json:"done" doc:"Item i is the count at start plus i steps. The last is the latest change."`
	Freshness
}

// DatedGrid counts the units of every rack.
type DatedGrid struct {
	Racks []GridRack `json:"racks" nullable:"false" doc:"By id, with numbers in order. The empty id, first, stands for all that has no rack."`
	Freshness
}

// GridRack counts one rack's units.
type GridRack struct {
	ID    string              `json:"id"`
	Units map[Condition]int64 `json:"units" doc:"By condition: blocked, unseen, working, alert or ready."`
	// Verdicts is empty for a rack whose machines have all lost their entries.
	Verdicts map[inventory.Verdict]int64 `json:"verdicts" doc:"What /acceptance lists in the rack, so DPUs count too."`
}

// GridUnit is a unit as it is now.
type GridUnit struct {
	Endpoint  Endpoint   `json:"endpoint"`
	Condition Condition  `json:"condition" enum:"blocked,unseen,working,alert,ready"`
	DPUs      []Endpoint `json:"dpus" nullable:"false" doc:"Those that are machines."`

	Verdict  inventory.Verdict `json:"verdict,omitempty" doc:"The worst of its own and its DPUs'. Absent if it has no entry."`
	Findings []GridFinding     `json:"findings" nullable:"false" doc:"Those that keep it or a DPU from being accepted."`
}

// GridFinding is a finding of a unit, or of one of its DPUs.
type GridFinding struct {
	BMCMAC inventory.MAC `json:"bmc_mac"`
	inventory.Finding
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

// Curves returns how many BMCs had passed each phase over a window, which is "all", "day" or "hour".
func (c *Client) Curves(ctx context.Context, window string) (*DatedCurves, error) {
	return get[DatedCurves](ctx, c, "/curves", url.Values{"window": {window}})
}

// Grid counts every rack's units by condition, and its machines by verdict.
func (c *Client) Grid(ctx context.Context) (*DatedGrid, error) {
	return get[DatedGrid](ctx, c, "/grid", nil)
}

// GridUnits lists one rack's units or, if rack is empty, the units that have no rack.
func (c *Client) GridUnits(ctx context.Context, rack string) iter.Seq2[GridUnit, error] {
	return list[GridUnit](ctx, c, "/grid/units", url.Values{"rack": {rack}})
}

// Search finds endpoints by a key or, unless exact is set, by part of a key.
func (c *Client) Search(ctx context.Context, key string, exact bool) (*Matches, error) {
	return get[Matches](ctx, c, "/search", url.Values{"q": {key}, "exact": {strconv.FormatBool(exact)}})
}

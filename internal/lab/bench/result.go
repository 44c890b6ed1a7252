package bench

import (
	"github.com/muster/muster/internal/lab/cycle"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Engine is a way of scheduling the stages.
type Engine string

const (
	EngineEvent Engine = "event"
	EngineCycle Engine = "cycle"
)

type Report struct {
	Engine Engine    `json:"engine"`
	Runs   []*Result `json:"runs"`
	// Repeats holds every run, in order, where each size had more than one.
	Repeats []*Result `json:"repeats,omitempty"`
	// Exponent is k in created time ∝ endpoints^k, fitted across the sizes. 1 is linear.
	Exponent *float64 `json:"exponent,omitempty"`
}

// Result is one run. Unless it timed out, it matched the simulator's truth and /metrics.
// All but Rest, Late and the slow hosts describe the ingestion, which ends once every healthy machine is ready
// and, with inspection, has a verdict.
type Result struct {
	Hosts     int   `json:"hosts"`
	Endpoints int   `json:"endpoints"`
	Machines  int64 `json:"machines"`

	// TimedOut says that the limit came first. A time that was not reached is 0.
	TimedOut       bool                                   `json:"timed_out"`
	ElapsedSeconds float64                                `json:"elapsed_seconds"`
	Reached        map[inventory.Phase]client.PhaseCounts `json:"reached"`

	CreatedSeconds float64 `json:"created_seconds"`
	ReadySeconds   float64 `json:"ready_seconds"`
	// AcceptedSeconds is when every healthy machine was first seen to have a verdict. It is 0 without
	// inspection, as are the other figures of inspection. Verdicts counts every entry and DPU at that time.
	AcceptedSeconds float64                     `json:"accepted_seconds"`
	Verdicts        map[inventory.Verdict]int64 `json:"verdicts,omitempty"`
	// CreatedWithoutInspectionSeconds is that of the same fleet, ingested just before without the inspector role.
	CreatedWithoutInspectionSeconds float64 `json:"created_without_inspection_seconds"`
	// InspectionFloorSeconds is what a bare client needs for one inspection's requests to every healthy BMC.
	InspectionFloorSeconds  float64 `json:"inspection_floor_seconds"`
	InspectionFloorRequests int     `json:"inspection_floor_requests"`
	// FloorSeconds is what a bare client needs for one probe's requests to every healthy BMC.
	FloorSeconds  float64 `json:"floor_seconds"`
	FloorRequests int     `json:"floor_requests"`
	// AllCreatedSeconds holds the created time of every repeat, sorted.
	AllCreatedSeconds []float64 `json:"all_created_seconds,omitempty"`

	// RedfishRequests includes inspection's. RequestsUntilCreated had arrived when the last machine was created.
	RedfishRequests      int `json:"redfish_requests"`
	RequestsUntilCreated int `json:"requests_until_created"`
	// DBRows is the rows read and written, by PostgreSQL's own statistics, the import included.
	// It, DBStatements and Events count until the site is ready, in an ingestion without inspection.
	DBRows       int64       `json:"db_rows"`
	DBStatements int64       `json:"db_statements"`
	Events       int64       `json:"events"`
	PerEndpoint  PerEndpoint `json:"per_endpoint"`

	// Lowered names the settings that the service found too high, and what it used instead.
	Lowered []string `json:"lowered,omitempty"`

	Errors        map[inventory.Phase]PhaseErrors `json:"errors"`
	RedfishErrors map[redfish.Class]int64         `json:"redfish_errors"`

	// PeakRSSBytes is that of the largest replica. It is known only on Linux, and is 0 for the cycle engine.
	PeakRSSBytes int64           `json:"peak_rss_bytes"`
	Processes    []Usage         `json:"processes"`
	Phases       []client.Timing `json:"phases"`
	Curve        []cycle.Sample  `json:"-"`

	// Cycle is set for the cycle engine. The created and ready times, the phases and the curve are then on its clock.
	Cycle    *cycle.Result `json:"cycle,omitempty"`
	Faults   *Faults       `json:"faults,omitempty"`
	BadImage *BadImage     `json:"bad_image,omitempty"`
	Rest     *Rest         `json:"rest,omitempty"`
	Late     *Late         `json:"late,omitempty"`
}

// PerEndpoint is a result's totals, each divided by its endpoints.
type PerEndpoint struct {
	CreatedSeconds  float64 `json:"created_seconds"`
	ReadySeconds    float64 `json:"ready_seconds"`
	RedfishRequests float64 `json:"redfish_requests"`
	DBRows          float64 `json:"db_rows"`
	DBStatements    float64 `json:"db_statements"`
	Events          float64 `json:"events"`
}

func (r *Result) divide() {
	n := float64(r.Endpoints)
	r.PerEndpoint = PerEndpoint{
		r.CreatedSeconds / n, r.ReadySeconds / n, float64(r.RedfishRequests) / n,
		float64(r.DBRows) / n, float64(r.DBStatements) / n, float64(r.Events) / n,
	}
}

// PhaseErrors counts the times that a BMC became blocked, and the runs that failed inside Muster.
type PhaseErrors struct {
	Blocked int64 `json:"blocked"`
	Failed  int64 `json:"failed"`
}

// Usage is a process's CPU time and memory. A replica's includes an embedded NATS, and PostgreSQL's its children.
type Usage struct {
	Name         string  `json:"name"`
	CPUSeconds   float64 `json:"cpu_seconds"`
	PeakRSSBytes int64   `json:"peak_rss_bytes,omitempty"`
}

// Faults describes a run with hanging or slow BMCs. A host is healthy if neither it nor its DPUs have such a BMC.
type Faults struct {
	HangingBMCs  int        `json:"hanging_bmcs"`
	HealthyHosts int        `json:"healthy_hosts"`
	SlowHosts    []SlowHost `json:"slow_hosts"`
}

// BadImage counts the BMCs that were behind on an image which fails everywhere, and those that were sent it.
type BadImage struct {
	Needed  int  `json:"needed"`
	Reached int  `json:"reached"`
	Stopped bool `json:"stopped"`
}

// SlowHost says whether a host with a slow BMC was created, and how long after the first DHCP packet.
type SlowHost struct {
	MAC            inventory.MAC `json:"bmc_mac"`
	Created        bool          `json:"created"`
	CreatedSeconds float64       `json:"created_seconds"`
}

// Rest is what a finished site costs.
type Rest struct {
	Seconds float64 `json:"seconds"`
	Scrapes int     `json:"scrapes"`
	Probes  int     `json:"probes"`
	// CoreShare is the CPU time of all the processes, as a share of one core.
	CoreShare float64 `json:"core_share"`
	Processes []Usage `json:"processes"`
}

// Late is the time from a late host's last Redfish reply until its machine could be read from the database.
type Late struct {
	Hosts int     `json:"hosts"`
	P50   float64 `json:"p50_seconds"`
	P99   float64 `json:"p99_seconds"`
	Max   float64 `json:"max_seconds"`
}

package qualify

import (
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Result is all that a qualification found.
type Result struct {
	// Report is nil if the BMC demands a new password.
	Report  *inventory.Report `json:"bmc,omitempty"`
	Driver  string            `json:"driver,omitempty"`
	Changes []Change          `json:"changes"`
	Trials  []Trial           `json:"trials,omitempty"`
	Flash   *Flash            `json:"flash,omitempty"`
	// WritesSent counts the requests that left for the BMC, other than reads and a session's login and logout.
	WritesSent int `json:"writes_sent"`
	// Problems are what makes the qualification a failure.
	Problems []string `json:"problems,omitempty"`
}

// Kind is a kind of change.
type Kind string

// The kinds of change, in the order in which they are shown.
const (
	Password        Kind = "password"
	Clock           Kind = "clock"
	NTP             Kind = "ntp"
	BIOS            Kind = "bios"
	BootOrder       Kind = "boot_order"
	DPUMode         Kind = "dpu_mode"
	FirmwarePush    Kind = "firmware_push"
	FirmwarePull    Kind = "firmware_pull"
	PowerOn         Kind = "power_on"
	Shutdown        Kind = "shutdown"
	ForceOff        Kind = "force_off"
	GracefulRestart Kind = "graceful_restart"
	ForceRestart    Kind = "force_restart"
	ACCycle         Kind = "ac_cycle"
	ResetBMC        Kind = "reset_bmc"
	ResetRoT        Kind = "reset_root_of_trust"
)

// Support says whether Muster has a request for a change. It does not say that the BMC would accept it.
type Support string

// The outcomes of a dry run.
const (
	Available   Support = "available"
	Unavailable Support = "unavailable"
	// NotApplicable is a change that Muster never makes to this kind of device.
	NotApplicable Support = "not_applicable"
	// Deferred is a change that the BMC takes only once a restart has applied what is staged already.
	Deferred Support = "deferred"
	// SupportUnknown follows a read that failed.
	SupportUnknown Support = "unknown"
)

// Change is the dry run of one change.
type Change struct {
	Kind      Kind    `json:"kind"`
	Component string  `json:"component,omitempty"`
	Support   Support `json:"support"`
	// Reason says why there is no request, and Notes what else the operator should know.
	Reason   string    `json:"reason,omitempty"`
	Notes    []string  `json:"notes,omitempty"`
	Requests []Request `json:"requests,omitempty"`

	write rules.Write
	// untried says why the write's values must not be sent to the BMC.
	untried string
}

// Name is the kind, with the component if there is one.
func (c Change) Name() string {
	if c.Component == "" {
		return string(c.Kind)
	}
	return string(c.Kind) + " " + c.Component
}

// Request is a write, without its secrets or an image's bytes.
type Request struct {
	Method      string `json:"method"`
	Path        string `json:"path"`
	ContentType string `json:"content_type,omitempty"`
	Body        string `json:"body,omitempty"`
}

// Sent is a write that left for the BMC. Its status is 0 if no reply came.
type Sent struct {
	Request
	Status int `json:"status"`
}

func sentOf(exchanges []redfish.Exchange) (sent []Sent) {
	for _, e := range exchanges {
		sent = append(sent, Sent{Request(e.Request), e.Status})
	}
	return sent
}

// TrialOutcome is how a trial ended.
type TrialOutcome string

// The outcomes of a trial.
const (
	// Passed was accepted, read back and undone.
	Passed  TrialOutcome = "passed"
	Failed  TrialOutcome = "failed"
	Skipped TrialOutcome = "skipped"
)

// Trial is a change that was made, read back and undone, or else why it was not.
type Trial struct {
	Kind    Kind         `json:"kind"`
	Outcome TrialOutcome `json:"outcome"`
	Detail  string       `json:"detail"`
	Sent    []Sent       `json:"sent,omitempty"`
	Undo    []Sent       `json:"undo,omitempty"`
	// LeftChanged is what is not, or may not be, as it was.
	LeftChanged []string `json:"left_changed,omitempty"`
}

// FlashOutcome is how a flash ended.
type FlashOutcome string

// The outcomes of a flash. The first three are successes.
const (
	// FlashRunning means that the component shows the new version.
	FlashRunning FlashOutcome = "running"
	FlashWritten FlashOutcome = "written"
	// FlashStaged means that the image is written when the host next starts.
	FlashStaged  FlashOutcome = "staged"
	FlashRefused FlashOutcome = "refused"
	FlashFailed  FlashOutcome = "failed"
	FlashUnknown FlashOutcome = "unknown"
)

// Flash is the installing of one image.
type Flash struct {
	Component string       `json:"component"`
	Image     string       `json:"image"`
	Outcome   FlashOutcome `json:"outcome"`
	Detail    string       `json:"detail"`
	Sent      []Sent       `json:"sent,omitempty"`
	Task      string       `json:"task,omitempty"`
	// Before and After are the component's parts. After is empty if they could not be read.
	Before []inventory.Firmware `json:"before"`
	After  []inventory.Firmware `json:"after,omitempty"`
	// Unwritten has the ids of the parts that need a flash of their own, on a BMC that writes one at a time.
	Unwritten []string `json:"unwritten,omitempty"`
	// Next is what the operator must do, or must not.
	Next string `json:"next,omitempty"`
}

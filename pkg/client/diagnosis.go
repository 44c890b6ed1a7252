package client

import (
	"context"
	"net/netip"
	"net/url"
	"time"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// Explanation says where one BMC stands, why, and what to do.
type Explanation struct {
	Endpoint

	WaitsFor    []Endpoint      `json:"waits_for" nullable:"false" doc:"The BMC that it waits for, the one that that waits for, and so on."`
	MissingDPUs []MissingDPU    `json:"missing_dpus,omitempty" doc:"The cards that the last of those, or else it, waits for."`
	RootCause   Reason          `json:"root_cause,omitempty" doc:"The reason or alert at the end of that chain."`
	Hint        *Hint           `json:"hint,omitempty" doc:"The likely mistake in the list that is behind it."`
	NextStep    NextStep        `json:"next_step" doc:"What to do about the root cause."`
	Action      string          `json:"action" doc:"The next step as prose."`
	NextTry     *time.Time      `json:"next_try,omitempty" doc:"When Muster next looks, unasked, at the end of the chain."`
	Timeline    []Moment        `json:"timeline" nullable:"false"`
	Others      []inventory.MAC `json:"others,omitempty" doc:"Other BMCs that the key stands for."`

	Acceptance  *Assessment     `json:"acceptance,omitempty" doc:"Its verdict and findings. Absent unless it is an entry or a machine."`
	MatchedPart *inventory.Part `json:"matched_part,omitempty" doc:"The part whose serial the key is."`
	RemovedPart string          `json:"removed_part,omitempty" doc:"The key, if it is the serial of a part that was removed from this machine."`
}

// Moment is one line of a timeline.
type Moment struct {
	At     time.Time       `json:"at"`
	Phase  inventory.Phase `json:"phase,omitempty"`
	What   string          `json:"what"`
	Detail string          `json:"detail,omitempty"`
}

// MissingDPU is a card that a host lists, and whose BMC has not been read. Until it is, its MAC is not known.
type MissingDPU struct {
	Serial inventory.Serial `json:"serial"`
	Device string           `json:"device,omitempty" doc:"The host's name for the card."`
}

// Hint is a likely mistake in the operator's list. Both BMCs of a pair have the same one.
type Hint struct {
	Kind     HintKind      `json:"kind" enum:"mac_typo,serial_typo,swapped,wrong_row"`
	Entry    inventory.MAC `json:"entry" doc:"The entry to correct."`
	Other    inventory.MAC `json:"other,omitzero" doc:"The unlisted device, or the other entry."`
	Message  string        `json:"message"`
	Commands []string      `json:"commands" nullable:"false" doc:"What fixes it, for sh, bash, zsh or fish."`
	IfMACs   []string      `json:"commands_if_macs_swapped,omitempty" doc:"What fixes a swap instead, if each rack and slot belongs with its row's serial."`
}

// HintKind is a sort of mistake in the operator's list.
type HintKind string

// The kinds of hint.
const (
	HintMACTypo    HintKind = "mac_typo"
	HintSerialTypo HintKind = "serial_typo"
	HintSwapped    HintKind = "swapped"
	HintWrongRow   HintKind = "wrong_row"
)

// Comparison is the expected inventory against what was found.
type Comparison struct {
	Counts map[Difference]int `json:"counts" doc:"Of the items, by difference."`
	Items  []Discrepancy      `json:"items" nullable:"false" doc:"By rack and slot. Those in no rack come last."`
}

// Discrepancy is one difference at one MAC.
type Discrepancy struct {
	Difference     Difference       `json:"difference" enum:"never_seen,not_expected,serial_mismatch,kind_mismatch,dpu_not_found,dpu_without_host,no_mac,not_read,not_identified"`
	Rack           string           `json:"rack" doc:"An unlisted device has the rack and slot of the entry in its hint."`
	Slot           string           `json:"slot"`
	Name           string           `json:"name"`
	Kind           inventory.Kind   `json:"kind"`
	MAC            inventory.MAC    `json:"mac"`
	IP             netip.Addr       `json:"ip"`
	CircuitID      string           `json:"circuit_id" doc:"The relay's name for the switch port."`
	VendorClass    string           `json:"vendor_class"`
	ExpectedSerial string           `json:"expected_serial"`
	Serial         inventory.Serial `json:"serial"`
	Reason         Reason           `json:"reason"`
	Detail         string           `json:"detail"`
	Hint           *Hint            `json:"hint,omitempty"`
}

// Difference is a way in which what was found is not what was expected.
type Difference string

// The differences.
const (
	DiffNeverSeen      Difference = "never_seen"
	DiffNotExpected    Difference = "not_expected"
	DiffSerialMismatch Difference = "serial_mismatch"
	DiffKindMismatch   Difference = "kind_mismatch"
	DiffDPUNotFound    Difference = "dpu_not_found"
	DiffDPUWithoutHost Difference = "dpu_without_host"
	DiffNoMAC          Difference = "no_mac"
	DiffNotRead        Difference = "not_read"
	DiffNotIdentified  Difference = "not_identified"
)

// Differences lists them all.
func Differences() []Difference {
	return []Difference{
		DiffNeverSeen, DiffNotExpected, DiffSerialMismatch, DiffKindMismatch, DiffDPUNotFound, DiffDPUWithoutHost,
		DiffNoMAC, DiffNotRead, DiffNotIdentified,
	}
}

// Verdict is the result of checking the stored state.
type Verdict struct {
	Clean    bool      `json:"clean"`
	Total    int       `json:"total"`
	Findings []Finding `json:"findings" nullable:"false" doc:"The first 1,000."`
}

// Finding is one fault in the stored state: the Check that found it, its Subject and a Detail.
type Finding = record.Finding

// Explain says what state a BMC is in, why, and what to do.
func (c *Client) Explain(ctx context.Context, key string) (*Explanation, error) {
	return get[Explanation](ctx, c, "/explain/"+escape(key), nil)
}

// Compare sets the expected inventory against what was found, in one rack or, if rack is empty, in all.
func (c *Client) Compare(ctx context.Context, rack string) (*Comparison, error) {
	return get[Comparison](ctx, c, "/comparison", url.Values{"rack": {rack}})
}

// Verify checks the stored state against a rebuild from the reports.
func (c *Client) Verify(ctx context.Context) (*Verdict, error) {
	return get[Verdict](ctx, c, "/verify", nil)
}

// Reason is a stable code for why a BMC is not progressing, or for an alert. The empty Reason means
// that nothing is wrong. docs/troubleshooting.md lists the codes.
type Reason = reason.Reason

// PhaseState is the state of a BMC in one phase.
type PhaseState = reason.State

// The states. A pending BMC moves on unaided, a blocked BMC may need the operator,
// and a skipped BMC has no further to go.
const (
	PhasePending = reason.StatePending
	PhaseBlocked = reason.StateBlocked
	PhaseDone    = reason.StateDone
	PhaseSkipped = reason.StateSkipped
)

// NextStep is what an operator should do: a Text, and Commands with the likeliest first.
type NextStep = reason.NextStep

// Command is a Line for a shell, and When to run it.
type Command = reason.Command

package inspector

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

const phase = inventory.PhaseInspection

// machine is all that the rules know of one host, DPU, switch or shelf.
type machine struct {
	cfg *config.Config
	now time.Time

	mac     inventory.MAC
	id      uuid.UUID
	kind    inventory.Kind
	rack    string
	readyAt time.Time
	// initSince is when init began, if it is busy with the machine now.
	initSince time.Time
	// staysOff says that init has tried to power it on, and has given up.
	staysOff bool

	// entry is nil for most DPUs, and for a machine whose entry was removed.
	entry      *inventory.Expected
	report     *inventory.Report
	endpoint   record.Endpoint
	hasAddress bool
	circuitID  string
	// pairedDPUs is loaded only for a host whose entry names its DPUs.
	pairedDPUs []inventory.Serial
	// host is loaded only for a DPU whose BMC is silent.
	host *hostState
	// sku is nil if the entry names none that is stored.
	sku         *inventory.SKU
	siteHasSKUs bool
	waivers     []waiver

	// inspection is nil before the first reading, and readAt is when that reading began.
	inspection *inventory.Inspection
	readAt     time.Time
	// lastSeen has the parts as they were last seen for certain. It is nil while the inspection hides none.
	lastSeen    *inventory.Inspection
	watch       inventory.HealthWatch
	rereadAfter time.Time
	state       state

	effects effect.List
}

// state is what the inspector remembers of a machine between runs. It is stored as JSON.
type state struct {
	// TriedAt is when the last attempt to read began, and Basis a digest of the report at that time.
	TriedAt time.Time `json:"tried_at,omitzero"`
	Basis   int64     `json:"basis,omitempty"`
	// Error says why that attempt failed.
	Error string `json:"error,omitempty"`
	// Retries counts the attempts in a row that left something to read again, which is done at RetryAt.
	Retries int       `json:"retries,omitempty"`
	RetryAt time.Time `json:"retry_at,omitzero"`
	// WasAway says that probes have failed since. Someone may have worked on the machine meanwhile.
	WasAway bool `json:"was_away,omitempty"`
	// StartingSince is the time of the first reading that found the host starting.
	StartingSince time.Time `json:"starting_since,omitzero"`
	// Unconfirmed marks a reading that may have fallen in a self-test of which the BMC says nothing.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// LastRun is zero until the machine has been read while running.
	LastRun lastRun `json:"last_run,omitzero"`
	// FailedToStart says that a self-test has not ended since then.
	FailedToStart bool `json:"failed_to_start,omitempty"`
	// SilentSince is when a DPU was found silent. SilentAlone says that its host was seen running after that.
	SilentSince time.Time `json:"silent_since,omitzero"`
	SilentAlone bool      `json:"silent_alone,omitempty"`
	// Lost are the parts that have gone and left their places empty, and FormerSerials those of all that have gone.
	Lost          []lostPart         `json:"lost,omitempty"`
	FormerSerials []inventory.Serial `json:"former_serials,omitempty"`
	// Announced is a digest of the last verdict that was published, and of its grounds.
	Announced int64 `json:"announced,omitempty"`
}

// skuID returns the SKU that the entry names, if any.
func (m *machine) skuID() string {
	if m.entry == nil {
		return ""
	}
	return m.entry.SKU
}

// digest returns a hash of a plain value. It is never 0, which stands for "none".
func digest[T any](value T) int64 {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", value, err))
	}
	sum := sha256.Sum256(data)
	return int64(binary.BigEndian.Uint64(sum[:])) | 1
}

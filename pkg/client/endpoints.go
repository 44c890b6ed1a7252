package client

import (
	"context"
	"iter"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/inventory"
)

// Endpoint is a MAC that is expected, or that took a lease on an underlay segment.
type Endpoint struct {
	MAC  inventory.MAC  `json:"mac"`
	IP   netip.Addr     `json:"ip"`
	Kind inventory.Kind `json:"kind"`
	Progress

	Serial         inventory.Serial `json:"serial"`
	Expected       bool             `json:"expected"`
	ExpectedSerial string           `json:"expected_serial,omitempty"`
	Name           string           `json:"name,omitempty"`
	Rack           string           `json:"rack,omitempty"`
	Slot           string           `json:"slot,omitempty"`
	MachineID      uuid.UUID        `json:"machine_id,omitzero"`
	Segment        string           `json:"segment,omitempty"`
	CircuitID      string           `json:"circuit_id,omitempty" doc:"The relay's name for the switch port."`
	VendorClass    string           `json:"vendor_class,omitempty"`
	LeaseEnds      *time.Time       `json:"lease_ends,omitempty"`
	ExploredAt     *time.Time       `json:"explored_at,omitempty"`
	Certificate    string           `json:"certificate_sha256,omitempty"`
}

// EndpointDetail adds the last good report. Its power is from a later power action, if there was one.
type EndpointDetail struct {
	Endpoint

	Report *inventory.Report `json:"report,omitempty"`
}

// Progress says how far a BMC has come, and what holds it there.
type Progress struct {
	State  State           `json:"state"`
	Phase  inventory.Phase `json:"phase" doc:"The first phase that it has not passed."`
	Reason Reason          `json:"reason"`
	Detail string          `json:"detail"`
	Since  time.Time       `json:"since,omitzero"`
	Alerts []Alert         `json:"alerts,omitempty"`
}

// State is the last milestone that a BMC reached, unless it is blocked or has no further to go.
type State string

// The states.
const (
	StateExpected    State = "expected"
	StateLeased      State = "leased"
	StateExplored    State = "explored"
	StatePreingested State = "preingested"
	StateIdentified  State = "identified"
	StateCreated     State = "created"
	StateReady       State = "ready"

	StateBlocked   State = "blocked"
	StateNotBMC    State = "not_bmc"
	StateUnmanaged State = "unmanaged"
)

// Alert is a problem that does not stop ingestion.
type Alert struct {
	Reason Reason    `json:"reason"`
	Detail string    `json:"detail"`
	Action string    `json:"action"`
	Since  time.Time `json:"since"`
}

// RevealedLogin is the only answer that holds a password.
type RevealedLogin struct {
	MAC      inventory.MAC `json:"mac"`
	Username string        `json:"username"`
	Password string        `json:"password"`
	Source   string        `json:"source" enum:"entry,factory,site,unique"`
	Working  bool          `json:"working" doc:"The BMC has accepted it, and has not rejected it since."`
	// PendingPassword belongs to the same account.
	PendingPassword string `json:"pending_password,omitempty" doc:"A password that Muster was setting, and that the BMC may have instead."`
}

// Endpoints lists the endpoints that match a filter, by MAC.
func (c *Client) Endpoints(ctx context.Context, filter Filter) iter.Seq2[Endpoint, error] {
	return list[Endpoint](ctx, c, "/endpoints", filter.query())
}

// Endpoint returns one endpoint with its last report. A key is a MAC, address, serial, name or machine id.
func (c *Client) Endpoint(ctx context.Context, key string) (*EndpointDetail, error) {
	return get[EndpointDetail](ctx, c, "/endpoints/"+escape(key), nil)
}

// Keys returns up to limit MACs, serials and names that start with a prefix.
func (c *Client) Keys(ctx context.Context, prefix string, limit int) (*Page[string], error) {
	return get[Page[string]](ctx, c, "/keys", url.Values{"prefix": {prefix}, "limit": {strconv.Itoa(limit)}})
}

// RevealLogin returns a BMC's login. The service records that it was shown.
func (c *Client) RevealLogin(ctx context.Context, key string) (*RevealedLogin, error) {
	return post[RevealedLogin](ctx, c, "/endpoints/"+escape(key)+"/reveal-login", nil, nil)
}

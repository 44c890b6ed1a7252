package client

import (
	"context"
	"net/http"
	"net/netip"

	"github.com/muster/muster/pkg/inventory"
)

// Adoption is a BMC that a client has read, and the login that worked.
type Adoption struct {
	Kind      inventory.Kind `json:"kind" enum:"host,dpu,switch,power_shelf"`
	MAC       inventory.MAC  `json:"mac"`
	IP        netip.Addr     `json:"ip,omitzero" required:"false" doc:"The static address to reserve; none for a lease."`
	Serial    string         `json:"serial"`
	Username  string         `json:"username" doc:"Empty for a DPU that has its published default."`
	Password  string         `json:"password"`
	Rack      string         `json:"rack,omitempty"`
	DPUPolicy string         `json:"dpu_policy,omitempty"`
	Host      inventory.MAC  `json:"host,omitzero" required:"false" doc:"A DPU's host. By default, the one that lists its serial."`
}

// Adopted says what became of an Adoption.
type Adopted struct {
	Entry    inventory.MAC `json:"entry" doc:"The entry that has it: for a DPU, its host's."`
	Existing bool          `json:"existing" doc:"It had that entry already, which was left alone."`
}

// AdoptionSettings is how the service will reach a BMC, so that an adoption can do the same.
type AdoptionSettings struct {
	Port       uint16 `json:"port"`
	LegacyTLS  bool   `json:"allow_legacy_tls"`
	RequiresCA bool   `json:"requires_ca"`
}

// Attempt says whether a client may send one login to an address.
type Attempt struct {
	Granted bool          `json:"granted" doc:"The login is counted as failed until it is taken back."`
	Known   bool          `json:"known" doc:"The service logs in there itself, so there is nothing to adopt."`
	Lease   inventory.MAC `json:"lease" doc:"The MAC to which the address is leased."`
	Detail  string        `json:"detail" doc:"Why it is not granted."`
}

// AdoptionSettings returns how the service reaches a BMC.
func (c *Client) AdoptionSettings(ctx context.Context) (*AdoptionSettings, error) {
	return get[AdoptionSettings](ctx, c, "/adoptions/settings", nil)
}

// CountAttempt asks leave to send one login to an address. Set dpu if a DPU's BMC answers there.
func (c *Client) CountAttempt(ctx context.Context, ip netip.Addr, dpu bool) (*Attempt, error) {
	return post[Attempt](ctx, c, "/adoptions/attempts/"+ip.String(), flag("dpu", dpu), nil)
}

// TakeBackAttempt reports that a counted login did not fail. If it worked, earlier failures are cleared too.
func (c *Client) TakeBackAttempt(ctx context.Context, ip netip.Addr, worked bool) error {
	_, err := call[Result](ctx, c, http.MethodDelete, "/adoptions/attempts/"+ip.String(), flag("worked", worked), nil)
	return err
}

// Adopt adds the entry of a BMC that the caller has read.
func (c *Client) Adopt(ctx context.Context, adoption Adoption, dryRun bool) (*Adopted, error) {
	return post[Adopted](ctx, c, "/adoptions", flag("dry_run", dryRun), adoption)
}

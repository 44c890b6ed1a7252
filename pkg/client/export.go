package client

import (
	"context"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/inventory"
)

// Handoff is all that an export is made from.
type Handoff struct {
	Items      []Asset      `json:"items" nullable:"false" doc:"By name."`
	LeftOut    []Omission   `json:"left_out" nullable:"false" doc:"What the filter matches, but is not ready, is not accepted or is no machine yet."`
	Pending    int          `json:"pending,omitempty" doc:"Those left out only because their verdict, or a DPU's, is pending."`
	DNSServers []netip.Addr `json:"dns_servers,omitempty"`
	NTPServers []netip.Addr `json:"ntp_servers,omitempty"`
}

// Asset is a machine as other tools need it.
type Asset struct {
	Name string `json:"name" doc:"A host name that is unique in the site, whatever the filter."`
	// NameTaken is set when Name had to be given a suffix.
	NameTaken   string            `json:"name_taken,omitempty" doc:"The name that it would have, if another machine did not."`
	ID          uuid.UUID         `json:"id"`
	Kind        inventory.Kind    `json:"kind"`
	State       AssetState        `json:"state" enum:"created,ready,blocked,unreachable"`
	Verdict     inventory.Verdict `json:"verdict" enum:"accepted,rejected,unverified,pending" doc:"The worst of its own and its DPUs'."`
	Serial      inventory.Serial  `json:"serial"`
	Vendor      string            `json:"vendor,omitempty"`
	Model       string            `json:"model,omitempty"`
	PartNumber  string            `json:"part_number,omitempty"`
	SKU         string            `json:"sku,omitempty"`
	Description string            `json:"description,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Rack        string            `json:"rack,omitempty"`
	Slot        string            `json:"slot,omitempty"`
	Host        string            `json:"host,omitempty" doc:"The name of a DPU's host."`
	HostID      uuid.UUID         `json:"host_id,omitzero"`

	BMCMAC      inventory.MAC `json:"bmc_mac"`
	BMCIP       netip.Addr    `json:"bmc_ip,omitzero"`
	BMCPort     uint16        `json:"bmc_port"`
	BMCFirmware string        `json:"bmc_firmware,omitempty"`
	SystemPath  string        `json:"system_path,omitempty"`

	BootMAC      inventory.MAC `json:"boot_mac,omitzero"`
	AdminIP      netip.Addr    `json:"admin_ip,omitzero"`
	AdminNetmask netip.Addr    `json:"admin_netmask,omitzero"`
	AdminGateway netip.Addr    `json:"admin_gateway,omitzero"`

	Power         inventory.PowerState `json:"power,omitempty" doc:"As of explored_at, or of a later power action of Muster's."`
	ExploredAt    time.Time            `json:"explored_at,omitzero"`
	ProbeFailures int                  `json:"probe_failures,omitempty" doc:"Probes that have failed since explored_at."`

	BMCUsername string `json:"bmc_username,omitempty"`
	BMCPassword string `json:"bmc_password,omitempty"`
	NoLogin     string `json:"no_login,omitempty" doc:"Why the login was asked for and is missing."`
}

// AssetState is how far a machine has come.
type AssetState string

// The states. Only an Omission can be AssetExpected, AssetRemoved or AssetDetached.
const (
	AssetExpected    AssetState = "expected"
	AssetCreated     AssetState = "created"
	AssetReady       AssetState = "ready"
	AssetBlocked     AssetState = "blocked"
	AssetUnreachable AssetState = "unreachable"
	AssetRemoved     AssetState = "removed"
	AssetDetached    AssetState = "detached"
)

// InService reports whether the state is that of a machine that belongs to the site, ready or not.
func (s AssetState) InService() bool {
	return s != AssetExpected && s != AssetRemoved && s != AssetDetached
}

// Omission is hardware that an export leaves out, whatever its format.
type Omission struct {
	Name    string            `json:"name,omitempty"`
	BMCMAC  inventory.MAC     `json:"bmc_mac"`
	State   AssetState        `json:"state" enum:"expected,created,ready,blocked,unreachable,removed,detached"`
	Verdict inventory.Verdict `json:"verdict,omitempty" doc:"Given if its verdict, or a DPU's, is what keeps it out."`
	Why     string            `json:"why"`
}

// BMCAddress returns the address and port of the machine's BMC.
func (a *Asset) BMCAddress() string { return netip.AddrPortFrom(a.BMCIP, a.BMCPort).String() }

// TargetGroup is one BMC in Prometheus's HTTP service discovery.
type TargetGroup struct {
	Targets []string          `json:"targets" nullable:"false"`
	Labels  map[string]string `json:"labels"`
}

// ExportRefresh is a request for probes.
type ExportRefresh struct {
	MACs []inventory.MAC `json:"macs" nullable:"false"`
}

// ExportRefreshed says when probes were asked for.
type ExportRefreshed struct {
	At time.Time `json:"at" doc:"A machine's explored_at is at least this once its probe has succeeded."`
}

// ExportFilter picks the machines of an export. The zero value picks all that are ready and accepted.
type ExportFilter struct {
	Kinds []inventory.Kind
	Racks []string
	// NotReady adds the machines that are only created, blocked or unreachable, unless they are rejected.
	NotReady bool
	// NotAccepted adds the machines that are rejected, unverified or pending.
	NotAccepted bool
	// NoWait has the service answer at once. Otherwise it waits up to half a minute for pending verdicts.
	NoWait bool
}

func (f ExportFilter) query() url.Values {
	return url.Values{
		"kind":                 {joinKinds(f.Kinds)},
		"rack":                 f.Racks,
		"include_not_ready":    {strconv.FormatBool(f.NotReady)},
		"include_not_accepted": {strconv.FormatBool(f.NotAccepted)},
		"no_wait":              {strconv.FormatBool(f.NoWait)},
	}
}

// Export returns machines as other tools need them, without logins.
func (c *Client) Export(ctx context.Context, filter ExportFilter) (*Handoff, error) {
	return get[Handoff](ctx, c, "/export", filter.query())
}

// ExportWithLogins is Export with the BMCs' logins. The service records that they were shown.
func (c *Client) ExportWithLogins(ctx context.Context, filter ExportFilter) (*Handoff, error) {
	return post[Handoff](ctx, c, "/export/reveal-logins", filter.query(), nil)
}

// PrometheusTargets returns BMCs for Prometheus's HTTP service discovery, whatever their verdicts.
func (c *Client) PrometheusTargets(ctx context.Context, filter ExportFilter) ([]TargetGroup, error) {
	groups, err := get[[]TargetGroup](ctx, c, "/export/prometheus", filter.query())
	if err != nil {
		return nil, err
	}
	return *groups, nil
}

// RefreshForExport has machines probed now, for their power states.
func (c *Client) RefreshForExport(ctx context.Context, macs []inventory.MAC) (*ExportRefreshed, error) {
	return post[ExportRefreshed](ctx, c, "/export/refresh", nil, ExportRefresh{MACs: macs})
}

package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/inventory"
)

// WaiverRequest picks one finding of a machine, and says who accepts it and why.
type WaiverRequest struct {
	Check    inventory.Check `json:"check" enum:"leak,health,outlier,sku,identity,placement,firmware,reading"`
	Location string          `json:"location,omitempty" maxLength:"1000" doc:"Needed if the check has several findings."`
	Finding  string          `json:"finding,omitempty" maxLength:"64" doc:"The id that a refusal gives, where the location does not tell findings apart."`
	Who      string          `json:"who" maxLength:"256"`
	Reason   string          `json:"reason" maxLength:"1000"`
}

// WaiverRecord is a waiver, with the finding and the machine that it is for.
type WaiverRecord struct {
	ID int64 `json:"id"`
	inventory.Waiver

	Finding   inventory.Finding `json:"finding"`
	EndedAt   *time.Time        `json:"ended_at,omitempty" doc:"When it was withdrawn, or its finding went away."`
	MachineID uuid.UUID         `json:"machine_id"`
	BMCMAC    inventory.MAC     `json:"bmc_mac" doc:"Empty if the machine has been deleted."`
	Serial    inventory.Serial  `json:"serial,omitempty"`
	Name      string            `json:"name,omitempty"`
	Rack      string            `json:"rack,omitempty"`
}

// Waive accepts one finding of the machine that a key names. The machine is then judged again.
func (c *Client) Waive(ctx context.Context, key string, request WaiverRequest) (*WaiverRecord, error) {
	return post[WaiverRecord](ctx, c, "/machines/"+escape(key)+"/waivers", nil, request)
}

// Waivers lists the waivers that are in force, oldest first, and those that have ended too if asked.
func (c *Client) Waivers(ctx context.Context, endedToo bool) iter.Seq2[WaiverRecord, error] {
	return list[WaiverRecord](ctx, c, "/waivers", flag("include_ended", endedToo))
}

// WithdrawWaiver ends a waiver, which stays on the record.
func (c *Client) WithdrawWaiver(ctx context.Context, id int64, who string) (*WaiverRecord, error) {
	path := "/waivers/" + strconv.FormatInt(id, 10)
	return call[WaiverRecord](ctx, c, http.MethodDelete, path, url.Values{"who": {who}}, nil)
}

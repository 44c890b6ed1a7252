package client

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/inventory"
)

// Acceptance holds the verdicts on all expected hardware, as they stood at one moment.
type Acceptance struct {
	Items  []Assessment                `json:"items" nullable:"false" doc:"By rack, slot and name. A host's DPUs follow it."`
	At     time.Time                   `json:"at"`
	Counts map[inventory.Verdict]int64 `json:"counts" doc:"Of all in the racks, also those that omit_accepted leaves out."`
	// AllAccepted is false for a site or rack that holds nothing.
	AllAccepted bool `json:"all_accepted" doc:"There is at least one machine, and all are accepted."`
}

// Total returns how many machines have a verdict of any sort.
func (a *Acceptance) Total() (n int64) {
	for _, count := range a.Counts {
		n += count
	}
	return n
}

// Assessment is the verdict on one entry, or on one DPU of an entry's host. An entry need not be a machine yet.
type Assessment struct {
	BMCMAC    inventory.MAC  `json:"bmc_mac" doc:"Empty for a row of the inventory that has no MAC yet."`
	MachineID uuid.UUID      `json:"machine_id,omitzero" doc:"Absent until it is created."`
	Name      string         `json:"name,omitempty"`
	Kind      inventory.Kind `json:"kind"`
	Serial    string         `json:"serial,omitempty" doc:"As its BMC reports it, or else as its entry gives it."`
	Vendor    string         `json:"vendor,omitempty"`
	Model     string         `json:"model,omitempty"`
	SKU       string         `json:"sku,omitempty"`
	Rack      string         `json:"rack,omitempty" doc:"A DPU has its host's rack and slot."`
	Slot      string         `json:"slot,omitempty"`
	Host      string         `json:"host,omitempty" doc:"The name, or else the serial, of a DPU's host."`
	HostMAC   inventory.MAC  `json:"host_bmc_mac,omitzero"`

	Verdict     inventory.Verdict   `json:"verdict" enum:"accepted,rejected,unverified,pending"`
	Findings    []inventory.Finding `json:"findings" nullable:"false" doc:"Unless it is accepted, at least one says why."`
	Unchecked   []inventory.Check   `json:"unchecked,omitempty" doc:"The checks that had nothing to go by, such as sku for an entry that names none."`
	Final       bool                `json:"final,omitempty" doc:"It is not accepted, and will not be without the operator."`
	InspectedAt time.Time           `json:"inspected_at,omitzero"`

	Hardware
}

// Hardware is what a machine is made of. An [Assessment] has it only on request.
type Hardware struct {
	Components         []inventory.Part     `json:"components,omitempty"`
	Unread             []inventory.PartKind `json:"unread,omitempty" doc:"The kinds of part that could not be read whole."`
	NotShown           []inventory.PartKind `json:"not_shown,omitempty" doc:"The kinds of part of which the BMC lists nothing."`
	BMCFirmware        string               `json:"bmc_firmware,omitempty"`
	Firmware           []inventory.Firmware `json:"firmware,omitempty" doc:"The BMC's firmware inventory."`
	FirmwareIncomplete bool                 `json:"firmware_incomplete,omitempty"`
}

// Open returns the findings that stand between the machine and its acceptance.
func (a *Assessment) Open() (open []inventory.Finding) {
	for _, f := range a.Findings {
		if f.Waiver == nil && f.Severity != inventory.SeverityNote {
			open = append(open, f)
		}
	}
	return open
}

// Why returns the detail of the first finding that accounts for the verdict. It is empty for an accepted machine.
func (a *Assessment) Why() string {
	for _, f := range a.Open() {
		if inventory.VerdictOf([]inventory.Finding{f}) == a.Verdict {
			return f.Detail
		}
	}
	return ""
}

// AcceptanceFilter picks what [Client.Acceptance] returns. The zero value picks all, without their hardware.
type AcceptanceFilter struct {
	Racks []string
	// OmitAccepted leaves the accepted out of the items, and not out of the counts.
	OmitAccepted bool
	// Parts adds each item's Hardware.
	Parts bool
}

// Acceptance returns the verdicts on all expected hardware. A rack that holds no entry is refused.
func (c *Client) Acceptance(ctx context.Context, filter AcceptanceFilter) (*Acceptance, error) {
	query := url.Values{
		"rack":          filter.Racks,
		"omit_accepted": {strconv.FormatBool(filter.OmitAccepted)},
		"parts":         {strconv.FormatBool(filter.Parts)},
	}
	a := &Acceptance{Items: []Assessment{}}
	if err := c.exchange(ctx, http.MethodGet, "/acceptance", query, nil, a.decode); err != nil {
		return nil, err
	}
	return a, nil
}

// decode takes one item at a time, since the text of a large site's parts is too much to hold beside them.
func (a *Acceptance) decode(d *json.Decoder) error {
	if err := expect(d, '{'); err != nil {
		return err
	}
	fields := map[json.Token]any{"at": &a.At, "counts": &a.Counts, "all_accepted": &a.AllAccepted}
	for d.More() {
		key, err := d.Token()
		switch field, known := fields[key]; {
		case err != nil:
		case key == "items":
			err = a.decodeItems(d)
		case known:
			err = d.Decode(field)
		default:
			err = d.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
	}
	return expect(d, '}')
}

func (a *Acceptance) decodeItems(d *json.Decoder) error {
	if err := expect(d, '['); err != nil {
		return err
	}
	shared := map[string]string{}
	for d.More() {
		var item Assessment
		if err := d.Decode(&item); err != nil {
			return err
		}
		item.compact(shared)
		a.Items = append(a.Items, item)
	}
	return expect(d, ']')
}

// compact drops the lists' spare room, and has like machines share the text that they have in common.
func (h *Hardware) compact(shared map[string]string) {
	share := func(texts ...*string) {
		for _, text := range texts {
			if _, seen := shared[*text]; !seen {
				shared[*text] = *text
			}
			*text = shared[*text]
		}
	}
	h.Components, h.Firmware = slices.Clone(h.Components), slices.Clone(h.Firmware)
	for i := range h.Components {
		p := &h.Components[i]
		share(&p.Location, &p.Manufacturer, &p.Model, &p.PartNumber, &p.Firmware)
	}
	for i := range h.Firmware {
		f := &h.Firmware[i]
		share(&f.ID, &f.Name, &f.Version)
	}
}

func expect(d *json.Decoder, want json.Delim) error {
	got, err := d.Token()
	if err == nil && got != want {
		return errors.New("it lacks a " + want.String())
	}
	return err
}

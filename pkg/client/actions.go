package client

import "github.com/muster/muster/pkg/inventory"

// Result says what a request did.
type Result struct {
	MACs    []inventory.MAC `json:"macs" nullable:"false" doc:"The BMCs concerned."`
	Message string          `json:"message"`
}

// MendSelection picks the BMCs for an action. They must match the filter and, if there are keys, be named by one.
type MendSelection struct {
	Filter

	Keys []string `json:"keys,omitempty" maxItems:"250" doc:"MACs, addresses, serials, names or ids. With keys there is only one page."`
}

// Mended is what one page of an action on a selection did, or would do.
type Mended struct {
	Result

	Items  []MendedItem `json:"items" nullable:"false" doc:"All that were selected, as they stood before."`
	DryRun bool         `json:"dry_run"`
	Next   string       `json:"next" doc:"Pass it back as ?cursor= for the rest. Empty on the last page."`
}

// MendedItem is one selected BMC.
type MendedItem struct {
	Endpoint

	Refusal string `json:"refusal,omitempty" doc:"Why it was passed over."`
}

// Selection picks ready hosts, switches and shelves. A machine must match every filter that
// is given; a DPU that matches stands for its host.
type Selection struct {
	Keys   []string          `json:"keys,omitempty" doc:"MACs, addresses, serials, names or ids."`
	Racks  []string          `json:"racks,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	Reason Reason            `json:"reason,omitempty" doc:"A reason or alert, such as firmware_outdated."`
	All    bool              `json:"all,omitempty" doc:"Required when there is no filter."`
}

// Reprocessed lists the machines that were, or would be, taken back.
type Reprocessed struct {
	Machines []Machine  `json:"machines" nullable:"false"`
	NotReady []Endpoint `json:"not_ready" nullable:"false" doc:"Those that match, but are not ready. They get what the settings ask for without being reprocessed."`
	DryRun   bool       `json:"dry_run"`
}

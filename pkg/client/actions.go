package client

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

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

// Action is something that can be done to one BMC, or to a selection. Its value is the route for a selection.
type Action string

// The actions. Those on a machine include a host's DPUs.
const (
	Refresh           Action = "endpoints/refresh"
	ClearError        Action = "endpoints/clear-error"
	AcceptCertificate Action = "endpoints/accept-certificate"
	FlashEnded        Action = "endpoints/flash-ended"
	DeleteEndpoint    Action = "endpoints/delete"
	PauseMachine      Action = "machines/pause"
	ResumeMachine     Action = "machines/resume"
	DeleteMachine     Action = "machines/delete"
	// DeleteMachineAndEndpoints also forgets the machine's BMCs, and frees their addresses.
	DeleteMachineAndEndpoints Action = "machines/delete?endpoints=true"
)

func (a Action) route() (collection, verb string, query url.Values) {
	path, rawQuery, _ := strings.Cut(string(a), "?")
	collection, verb, _ = strings.Cut(path, "/")
	query, _ = url.ParseQuery(rawQuery) // The queries of the constants are valid.
	return "/" + collection, verb, query
}

// Apply does an action to the BMC that a key names.
func (c *Client) Apply(ctx context.Context, action Action, key string) (*Result, error) {
	collection, verb, query := action.route()
	if verb == "delete" {
		return call[Result](ctx, c, http.MethodDelete, collection+"/"+escape(key), query, nil)
	}
	return post[Result](ctx, c, collection+"/"+escape(key)+"/"+verb, query, nil)
}

// ApplyToSelection does an action to a whole selection, with any number of keys. Each page is one
// transaction, so with an error the result is not nil: it says what had been done by then.
func (c *Client) ApplyToSelection(ctx context.Context, action Action, sel MendSelection, dryRun bool) (*Mended, error) {
	const keysPerRequest = 250
	chunks := [][]string{nil}
	if len(sel.Keys) > 0 {
		chunks = slices.Collect(slices.Chunk(sel.Keys, keysPerRequest))
	}
	collection, verb, query := action.route()
	query.Set("dry_run", strconv.FormatBool(dryRun))

	all := &Mended{Result: Result{MACs: []inventory.MAC{}}, Items: []MendedItem{}, DryRun: dryRun}
	// A host is repeated on each page that has one of its DPUs.
	listed, concerned := map[inventory.MAC]bool{}, map[inventory.MAC]bool{}
	for len(chunks) > 0 {
		page, err := post[Mended](ctx, c, collection+"/"+verb, query, MendSelection{sel.Filter, chunks[0]})
		if err != nil {
			return all, err
		}
		for _, item := range page.Items {
			if !listed[item.MAC] {
				listed[item.MAC] = true
				all.Items = append(all.Items, item)
			}
		}
		for _, mac := range page.MACs {
			if !concerned[mac] {
				concerned[mac] = true
				all.MACs = append(all.MACs, mac)
			}
		}
		all.Message = page.Message
		query.Set("cursor", page.Next)
		if page.Next == "" {
			chunks = chunks[1:]
		}
	}
	return all, nil
}

// Reprocess takes ready machines through preingestion and init again.
func (c *Client) Reprocess(ctx context.Context, sel Selection, dryRun bool) (*Reprocessed, error) {
	return post[Reprocessed](ctx, c, "/machines/reprocess", flag("dry_run", dryRun), sel)
}

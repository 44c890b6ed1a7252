package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// ImportRequest is a file and how to import it. Only this form takes a shared login, which a URL must not hold.
type ImportRequest struct {
	Name     string   `json:"name,omitempty" doc:"The file's name, for messages."`
	Content  []byte   `json:"content" doc:"The file: JSON, CSV, TSV or XLSX."`
	Replace  bool     `json:"replace,omitempty" doc:"Remove the entries that the file leaves out, of the kinds that it lists, and clear what it does not mention."`
	Confirm  string   `json:"confirm,omitempty" doc:"For a replace that removes anything: the confirmation from a dry run, or any."`
	DryRun   bool     `json:"dry_run,omitempty"`
	Kind     string   `json:"kind,omitempty" doc:"The kind of the entries that do not tell theirs."`
	Columns  []string `json:"columns,omitempty" doc:"What columns hold, each as HEADING=KEY."`
	Sheets   []string `json:"sheets,omitempty" doc:"The sheets to read; by default, all that are visible."`
	Encoding string   `json:"encoding,omitempty" doc:"The code page of text that is not Unicode."`
	Username string   `json:"username,omitempty" doc:"For the entries that have none."`
	Password *string  `json:"password,omitempty" doc:"For the entries that have none."`
}

// ConfirmAny confirms whatever a replace removes.
const ConfirmAny = "any"

// Imported says what an import did, or would do.
type Imported struct {
	Added          []inventory.MAC `json:"added" nullable:"false"`
	Changed        []inventory.MAC `json:"changed" nullable:"false"`
	Removed        []inventory.MAC `json:"removed" nullable:"false"`
	ChangedRacks   []string        `json:"changed_racks,omitempty" doc:"The racks of expected_racks that are added or changed."`
	RemovedRacks   []string        `json:"removed_racks,omitempty"`
	Pending        []string        `json:"pending,omitempty" doc:"The keys of the file's entries that have no MAC yet."`
	RemovedPending []string        `json:"removed_pending,omitempty" doc:"The keys of the removed entries that had no MAC."`
	Unchanged      int             `json:"unchanged"`
	DryRun         bool            `json:"dry_run"`
	Warnings       []string        `json:"warnings" nullable:"false"`
	Entries        []EntryChange   `json:"entries,omitempty" doc:"In a dry run, each entry that would be added, changed or removed."`
	Confirmation   string          `json:"confirmation,omitempty" doc:"Pass it back as confirm, to remove exactly these entries and racks."`
}

// Removals counts what is removed, in words.
func (r *Imported) Removals() string {
	var parts []string
	count := func(n int, one, many string) {
		if n == 1 {
			parts = append(parts, "1 "+one)
		} else if n > 1 {
			parts = append(parts, strconv.Itoa(n)+" "+many)
		}
	}
	count(len(r.Removed)+len(r.RemovedPending), "entry", "entries")
	count(len(r.RemovedRacks), "rack", "racks")
	return strings.Join(parts, " and ")
}

// Edit holds values for one entry, as typed. A nil one stays as it is, and an empty one is cleared.
type Edit struct {
	MAC               *string   `json:"bmc_mac,omitempty"`
	Kind              *string   `json:"kind,omitempty" doc:"host, switch or power_shelf."`
	Serial            *string   `json:"serial,omitempty"`
	Username          *string   `json:"username,omitempty"`
	Password          *string   `json:"password,omitempty"`
	IP                *string   `json:"bmc_ip,omitempty" doc:"The address to reserve."`
	Name              *string   `json:"name,omitempty"`
	Rack              *string   `json:"rack,omitempty"`
	Slot              *string   `json:"slot,omitempty"`
	SKU               *string   `json:"sku,omitempty"`
	SwitchPort        *string   `json:"switch_port,omitempty"`
	DPUPolicy         *string   `json:"dpu_policy,omitempty"`
	DPUCount          *string   `json:"dpu_count,omitempty"`
	DPUSerials        *[]string `json:"fallback_dpu_serials,omitempty"`
	RetainCredentials *bool     `json:"retain_credentials,omitempty"`
}

// EditedEntry says what a request did to one entry.
type EditedEntry struct {
	EntryChange

	Warnings []string `json:"warnings" nullable:"false"`
}

// EntryChange says what happens to one entry. It never holds a login.
type EntryChange struct {
	Action EntryAction    `json:"action" enum:"add,change,remove"`
	MAC    inventory.MAC  `json:"bmc_mac"`
	Kind   inventory.Kind `json:"kind"`
	Serial string         `json:"serial"`
	Rack   string         `json:"rack,omitempty"`
	Slot   string         `json:"slot,omitempty"`
	Fields []FieldChange  `json:"fields,omitempty" doc:"For a change, what differs."`
}

// EntryAction is what happens to an entry.
type EntryAction string

// The actions.
const (
	ActionAdd    EntryAction = "add"
	ActionChange EntryAction = "change"
	ActionRemove EntryAction = "remove"
)

// FieldChange is one difference between two versions of an entry.
type FieldChange struct {
	Field string `json:"field"`
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
	// Secret covers usernames too, as a sheet may have the two columns the wrong way round.
	Secret bool `json:"secret,omitempty" doc:"It is part of a login, so from and to are left out."`
}

// Import adds and changes entries from a file, all or none.
func (c *Client) Import(ctx context.Context, request ImportRequest) (*Imported, error) {
	if request.Username != "" || request.Password != nil || len(request.Content) == 0 {
		return post[Imported](ctx, c, "/expected/import", nil, request)
	}
	// Without a login, the file can be the body, which spares both sides its base64.
	query := url.Values{
		"name": {request.Name}, "kind": {request.Kind}, "encoding": {request.Encoding}, "confirm": {request.Confirm},
		"replace": {strconv.FormatBool(request.Replace)}, "dry_run": {strconv.FormatBool(request.DryRun)},
		"column": request.Columns, "sheet": request.Sheets,
	}
	return post[Imported](ctx, c, "/expected", query, request.Content)
}

// ImportFile is Import with no options. The name is used in messages.
func (c *Client) ImportFile(ctx context.Context, name string, content []byte) (*Imported, error) {
	return c.Import(ctx, ImportRequest{Name: name, Content: content})
}

// Entries lists the expected inventory, without logins.
func (c *Client) Entries(ctx context.Context) iter.Seq2[inventory.Expected, error] {
	return list[inventory.Expected](ctx, c, "/expected", nil)
}

// Entry returns one entry, without its login.
func (c *Client) Entry(ctx context.Context, key string) (*inventory.Expected, error) {
	return get[inventory.Expected](ctx, c, "/expected/entries/"+escape(key), nil)
}

// AddEntry adds one entry.
func (c *Client) AddEntry(ctx context.Context, values Edit) (*EditedEntry, error) {
	return post[EditedEntry](ctx, c, "/expected/entries", nil, values)
}

// SetEntry changes some values of one entry.
func (c *Client) SetEntry(ctx context.Context, key string, values Edit) (*EditedEntry, error) {
	return call[EditedEntry](ctx, c, http.MethodPatch, "/expected/entries/"+escape(key), nil, values)
}

// RemoveEntry removes one entry. Its machine stays.
func (c *Client) RemoveEntry(ctx context.Context, key string) (*EditedEntry, error) {
	return call[EditedEntry](ctx, c, http.MethodDelete, "/expected/entries/"+escape(key), nil, nil)
}

package client

import (
	"context"
	"iter"
	"net/url"

	"github.com/muster/muster/pkg/inventory"
)

// PlanPage is one page of the plan.
type PlanPage struct {
	Page[Planned]

	Notes []string `json:"notes" nullable:"false" doc:"Settings that match nothing. Only the first page has them."`
	// Canaries and ConcurrencyLimit are what an estimate of the flashes' time needs of the settings.
	Canaries         int `json:"canaries" doc:"How many BMCs get a new image at once."`
	ConcurrencyLimit int `json:"concurrency_limit" doc:"The limit on flashes at once, site-wide, or 0 for none."`
}

// Planned is one change that the settings would make to one BMC's hardware.
type Planned struct {
	MAC     inventory.MAC    `json:"mac"`
	Kind    inventory.Kind   `json:"kind"`
	Serial  inventory.Serial `json:"serial"`
	Rack    string           `json:"rack,omitempty"`
	When    string           `json:"when" enum:"now,on_resume,on_reprocess,once_claimed,once_awaited"`
	What    string           `json:"what" enum:"password,clock,firmware,dpu_mode,bios,network_boot,power"`
	Detail  string           `json:"detail"`
	Rollout string           `json:"rollout,omitempty" doc:"The id of the image, for a flash."`
}

// Rollout is how one firmware image has fared.
type Rollout struct {
	ID             string   `json:"id"`
	Description    string   `json:"description"`
	Successes      int32    `json:"successes" doc:"Flashes that are done, with the new version read back."`
	Running        int64    `json:"running" doc:"BMCs that are being flashed with it."`
	Waiting        int64    `json:"waiting" doc:"BMCs that have yet to get it, some after other images."`
	Failed         int64    `json:"failed" doc:"BMCs that are blocked on it, or late with it."`
	Allowance      int      `json:"allowance" doc:"How many BMCs may have it at once now."`
	TypicalSeconds float64  `json:"typical_seconds,omitempty" doc:"How long a recent flash took, with its restart."`
	SecondsLeft    *float64 `json:"seconds_left,omitempty" doc:"For the waves that remain, if nothing else holds them."`
	Failures       int32    `json:"failures" doc:"BMCs that failed it since the last success."`
	LastError      string   `json:"last_error,omitempty"`
	Stopped        bool     `json:"stopped"`
}

// Finished reports whether no BMC has yet to run the image.
func (r Rollout) Finished() bool { return r.Running+r.Waiting+r.Failed == 0 }

// Plan returns every change that the service's settings would make to hardware, joined into one page.
func (c *Client) Plan(ctx context.Context) (*PlanPage, error) {
	all := &PlanPage{Page: Page[Planned]{Items: []Planned{}}, Notes: []string{}}
	query := url.Values{"limit": {pageSize}}
	for {
		page, err := get[PlanPage](ctx, c, "/plan", query)
		if err != nil {
			return nil, err
		}
		all.Items = append(all.Items, page.Items...)
		all.Notes = append(all.Notes, page.Notes...)
		all.Canaries, all.ConcurrencyLimit = page.Canaries, page.ConcurrencyLimit
		if page.Next == "" {
			return all, nil
		}
		query.Set("cursor", page.Next)
	}
}

// PauseChanges holds every change to hardware.
func (c *Client) PauseChanges(ctx context.Context) (*Result, error) {
	return post[Result](ctx, c, "/changes/pause", nil, nil)
}

// ResumeChanges lets changes to hardware go on.
func (c *Client) ResumeChanges(ctx context.Context) (*Result, error) {
	return post[Result](ctx, c, "/changes/resume", nil, nil)
}

// Rollouts lists how each firmware image has fared.
func (c *Client) Rollouts(ctx context.Context) iter.Seq2[Rollout, error] {
	return list[Rollout](ctx, c, "/rollouts", nil)
}

// ResumeRollout lets a stopped image go to more BMCs.
func (c *Client) ResumeRollout(ctx context.Context, id string) (*Result, error) {
	return post[Result](ctx, c, "/rollouts/"+escape(id)+"/resume", nil, nil)
}

package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/initializer"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/preingest"
)

// notAwaited holds a factory-fresh DPU's password until a host within [changes] waits for a DPU.
const notAwaited rules.Permission = "not_awaited"

var whens = map[rules.Permission]string{
	rules.Allowed: "now", rules.Paused: "on_resume", rules.Ready: "on_reprocess",
	rules.HostUnknown: "once_claimed", notAwaited: "once_awaited",
}

// Plan lists what the settings would do, by the stored reports. A page covers up to limit
// endpoints, so it may be empty and still have a next. The first page also names the settings that match nothing.
func (s Reader) Plan(ctx context.Context, cursor string, limit int) (client.PlanPage, error) {
	plan := client.PlanPage{Notes: []string{}}
	plan.Items = []client.Planned{}
	plan.Canaries, plan.ConcurrencyLimit = s.Config.Firmware.FailureLimit, s.Config.Firmware.ConcurrencyLimit
	after, err := macCursor(cursor)
	if cursor == "" {
		plan.Notes, err = s.unmatchedSettings(ctx)
	}
	if err != nil || !s.Config.ChangesHardware() {
		return plan, err
	}
	macs, err := s.Store.EndpointPage(ctx, after, int32(limit))
	if err != nil {
		return plan, err
	}
	plan.Next = NextCursor(macs, limit)
	in, err := s.loadPlanInputs(ctx, macs)
	if err != nil {
		return plan, err
	}
	for _, mac := range macs {
		changes, err := in.changes(mac)
		if err != nil {
			return plan, err
		}
		plan.Items = append(plan.Items, changes...)
	}
	return plan, nil
}

type planInputs struct {
	access       map[inventory.MAC]*bmc.Access
	reported     map[inventory.MAC]*change.BMC
	pairings     map[inventory.MAC]*record.Pairing
	preingestion map[inventory.MAC]*db.Progress
	// awaited says that a host within [changes] waits for a DPU.
	paused, awaited bool
}

func (s Reader) loadPlanInputs(ctx context.Context, macs []inventory.MAC) (in planInputs, err error) {
	q := s.Store.Queries
	in.reported, err = change.Load(ctx, s.Env, q, macs)
	if err != nil {
		return in, err
	}
	// A BMC with no report may still be due a new password.
	unread := slices.DeleteFunc(slices.Clone(macs), func(mac inventory.MAC) bool { return in.reported[mac] != nil })
	in.access, err = bmc.Load(ctx, s.Env, q, unread)
	if err != nil {
		return in, err
	}
	for mac, b := range in.reported {
		in.access[mac] = b.Access
	}
	in.pairings, err = store.Pairings(ctx, q, macs)
	if err != nil {
		return in, err
	}
	in.preingestion, err = store.ProgressIn(ctx, q, macs, inventory.PhasePreingestion)
	if err != nil {
		return in, err
	}
	in.awaited, _, err = bmc.FindWaitingHost(ctx, q, s.Config)
	if err != nil {
		return in, err
	}
	if err := bmc.FindListers(ctx, q, in.access); err != nil {
		return in, err
	}
	in.paused, err = store.ChangesPaused(ctx, q)
	return in, err
}

func (in planInputs) changes(mac inventory.MAC) (list []client.Planned, _ error) {
	a := in.access[mac]
	item := client.Planned{MAC: mac, Kind: a.Endpoint.Kind, Serial: a.Endpoint.Serial}
	owner := cmp.Or(a.Entry, a.Host)
	if owner != nil {
		item.Kind, item.Rack = cmp.Or(item.Kind, owner.Kind), owner.Rack
	}
	add := func(p rules.Permission, changes ...rules.Change) {
		for _, planned := range changes {
			item.What, item.Detail, item.When = planned.What, planned.Detail, whens[p]
			item.Rollout = planned.Rollout
			list = append(list, item)
		}
	}
	planned, permission, err := in.password(a)
	if planned != nil {
		add(permission, *planned)
	}
	s := in.reported[mac]
	if s == nil || s.Permission() == rules.OutOfScope {
		return list, err
	}
	permission = s.Permission()
	if p := in.preingestion[mac]; p != nil && p.State == reason.StateDone {
		permission = rules.Ready
	}
	add(permission, preingest.Plan(&s.Target)...)
	if p := in.pairings[mac]; p != nil && s.Config.Changes.SetDPUMode && len(p.WrongMode) > 0 {
		for _, c := range p.WrongMode {
			detail := fmt.Sprintf("put DPU %s in %s mode", c.BMCMAC, c.Want)
			add(s.Permission(), rules.Change{What: "dpu_mode", Detail: detail})
		}
		add(s.Permission(), rules.Change{What: "power", Detail: "power-cycle once, for its DPUs' modes"})
	}
	add(s.Permission(), initializer.Plan(&s.Target)...)
	return list, err
}

// password plans a rotation, which needs no report and applies to ready machines too.
func (in planInputs) password(a *bmc.Access) (*rules.Change, rules.Permission, error) {
	permission := rules.Allowed
	if in.paused {
		permission = rules.Paused
	}
	// The plan shows what would happen after a resume, so it works on copies that are not paused.
	logins := a.Logins
	for _, entry := range []**inventory.Expected{&logins.Entry, &logins.Host, &logins.Lister} {
		if *entry != nil && (*entry).Paused {
			resumed := **entry
			resumed.Paused = false
			*entry, permission = &resumed, rules.Paused
		}
	}
	var current inventory.Login
	if a.Entry != nil {
		current = a.Entry.Login
	}
	proven, err := logins.Proven()
	if proven != nil {
		current = proven.Login
	}
	// A DPU that has taken its factory login and shown no report is demanding a new password.
	target := logins.Target(current, proven != nil && a.Endpoint.ExploredAt == nil)
	if target == nil || a.State.Misdirected {
		return nil, "", err
	}
	planned := &rules.Change{What: "password", Detail: fmt.Sprintf("change to the %s password", target.Source)}
	if a.Ownerless() {
		planned.Detail += "; a factory-fresh DPU shows no serial before, so its host may be outside [changes]"
		if permission == rules.Allowed && !in.awaited {
			permission = notAwaited
		}
	}
	return planned, permission, err
}

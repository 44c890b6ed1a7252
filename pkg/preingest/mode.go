package preingest

import (
	"context"
	"errors"
	"slices"
	"time"

	hardware "github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Which cards are in the wrong mode is known only once a host's DPUs are all found, so the
// host's pairing names them. Each such DPU is asked for its mode; when all have been, the
// host is power-cycled, once for them all.

// cycle is a host's power cycle.
type cycle struct {
	Power hardware.Sequence `json:"power,omitzero"`
	Since time.Time         `json:"since"`
}

func (c *cycle) underWay() bool { return c != nil && len(c.Power.Actions) > 0 }

func (b *batch) loadPairings(ctx context.Context, visits []*visit) (err error) {
	var hosts []inventory.MAC
	for _, v := range visits {
		if owner := v.Owner(); owner != nil && v.Passed && v.Config.Changes.SetDPUMode {
			hosts = append(hosts, owner.BMCMAC)
		}
	}
	if len(hosts) > 0 {
		b.pairings, err = store.Pairings(ctx, b.tx.Queries, hosts)
	}
	return err
}

func (b *batch) mode(ctx context.Context, v *visit) (bool, error) {
	var p *record.Pairing
	if owner := v.Owner(); owner != nil && !v.ReadOnly() {
		p = b.pairings[owner.BMCMAC]
	}
	switch {
	case p == nil || p.Outcome.IsDone():
		v.State.ModeSet, v.State.Cycle, v.State.CardsFresh = "", nil, time.Time{}
		return false, nil
	case v.Report.Kind == inventory.KindDPU:
		return b.setMode(v, p.WrongMode), nil
	case len(p.WrongMode) == 0:
		return false, nil
	case v.State.Cycle != nil:
		b.awaitMode(v, p.WrongMode)
		return true, nil
	}
	return b.startCycle(ctx, v, p.WrongMode)
}

func (b *batch) setMode(v *visit, wrong []record.ModeChange) bool {
	i := slices.IndexFunc(wrong, func(c record.ModeChange) bool { return c.BMCMAC == v.MAC })
	switch {
	case i < 0:
		return false
	case v.State.ModeSet == wrong[i].Want:
		b.tx.Schedule(phase, v.Host.BMCMAC, v.Config.SiteExplorer.RetryInterval.Duration)
	case v.Permitted("set its mode"):
		want := wrong[i].Want
		v.Talk(reason.Outcome{}, func(ctx context.Context, s *session) error {
			// Asking twice does no harm, so an unknown outcome is simply tried again.
			err := s.Write(ctx, hardware.Write{
				Enabled: s.Config.Changes.SetDPUMode, What: "set_dpu_mode", Detail: "to " + string(want),
				Send: func(c *redfish.Client) error { return c.SetDPUMode(ctx, s.Report, want) },
			})
			switch {
			case err == nil:
				s.State.ModeSet = want
			case hardware.TurnedDown(err):
				s.State.Failed = new(reason.DPUModeUnchanged.Blocked("the DPU refuses %s mode: %v", want, err))
			case !errors.Is(err, hardware.ErrForbidden):
				return err
			}
			return nil
		})
	}
	return true
}

func (b *batch) startCycle(ctx context.Context, v *visit, wrong []record.ModeChange) (bool, error) {
	if set, err := b.cardsSet(ctx, v, wrong); err != nil || !set || !v.Permitted("power-cycle it") {
		return true, err
	}
	// The cause may pass while the host waits in line.
	if held, err := b.holdBoth(ctx, v); err != nil || !held {
		return true, err
	}
	v.State.Cycle = &cycle{hardware.Sequence{Actions: []hardware.Action{hardware.PowerOff, hardware.Drain, hardware.PowerOn}}, b.tx.Now}
	return b.continueCycle(ctx, v)
}

// cardsSet reports whether a power cycle is all that the cards lack. It wakes those that lack more; they wake the host in turn.
func (b *batch) cardsSet(ctx context.Context, v *visit, wrong []record.ModeChange) (bool, error) {
	var macs []inventory.MAC
	for _, c := range wrong {
		macs = append(macs, c.BMCMAC)
	}
	cards, err := hardware.Load(ctx, b.env, b.tx.Queries, macs)
	if err != nil {
		return false, err
	}
	states, err := hardware.States[state](ctx, b.tx.Queries, phase, macs)
	if err != nil {
		return false, err
	}
	set := 0
	for _, c := range wrong {
		switch card, fresh := cards[c.BMCMAC], v.State.CardsFresh; {
		case card == nil || card.Report.DPU == nil || card.Endpoint.ExploredAt == nil: // the pairing is about to change
		case card.Permission() == hardware.Ready:
			v.State.Failed = new(reason.DPUModeUnchanged.Blocked("DPU %s is a ready machine, and so is not put in %s mode until you delete that machine", c.BMCMAC, c.Want))
			v.Retry(reason.Outcome{}, 0)
		case card.Endpoint.ExploredAt.Before(fresh):
			b.tx.Schedule(inventory.PhaseExploration, c.BMCMAC, 0)
		case !fresh.IsZero() && card.Report.DPU.Mode == c.Want: // likewise
		case states[c.BMCMAC].ModeSet != c.Want:
			b.tx.Schedule(phase, c.BMCMAC, 0)
		default:
			set++
		}
	}
	return set == len(wrong), nil
}

// continueCycle finishes a power cycle whatever has become of its cause, so that the host is not left off.
func (b *batch) continueCycle(ctx context.Context, v *visit) (bool, error) {
	c := v.State.Cycle
	if !c.underWay() || v.State.Failed != nil {
		return false, nil
	}
	if suspended, err := v.Suspended(ctx, b.tx, &c.Power, "finish its power cycle"); err != nil || suspended {
		return true, err
	}
	if held, err := b.holdBoth(ctx, v); err != nil || !held {
		return true, err
	}
	v.Talk(reason.ChangingDPUMode.Pending("power-cycling the host"), func(ctx context.Context, s *session) error {
		settings := s.Config.Firmware
		done, err := s.Advance(ctx, &c.Power, s.Config.Changes.SetDPUMode, "to change the mode of its DPUs")
		switch {
		case errors.Is(err, hardware.ErrForbidden):
			s.State.Cycle, err = nil, nil
		case done:
			c.Since = s.Now()
		case (err == nil || hardware.Fault(err) && s.Failing()) && s.Now().Sub(c.Power.Since) > settings.ResetTimeout.Duration+s.Config.Changes.SettleTime.Duration:
			s.State.Failed = new(reason.DPUModeUnchanged.Blocked("the host's power cycle is stuck at %s", c.Power.Actions[0]))
			err = nil
		case err == nil:
			s.Retry(reason.ChangingDPUMode.Pending("power-cycling the host"), hardware.Poll(c.Power.Since, s.Now(), settings.RunInterval.Duration))
		}
		return err
	})
	return true, nil
}

// awaitMode has the cards probed until they show their new mode.
func (b *batch) awaitMode(v *visit, wrong []record.ModeChange) {
	since, settings := v.State.Cycle.Since, v.Config.Firmware
	if b.tx.Now.Sub(since) > settings.ResetTimeout.Duration {
		v.State.Failed = new(reason.DPUModeUnchanged.Blocked("DPU %s is still not in %s mode, %s after a power cycle",
			wrong[0].BMCMAC, wrong[0].Want, settings.ResetTimeout.Duration))
		v.Retry(reason.Outcome{}, 0)
		return
	}
	wait := hardware.Poll(since, b.tx.Now, settings.RunInterval.Duration)
	for _, c := range wrong {
		b.tx.Schedule(inventory.PhaseExploration, c.BMCMAC, wait)
	}
	v.Retry(reason.Outcome{}, settings.RunInterval.Duration)
}

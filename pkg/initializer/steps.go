package initializer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/muster/muster/internal/bmc"
	hardware "github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// step is how far a machine's init has come.
type step string

const (
	stepConfigure step = ""
	stepPower     step = "power"
	stepVerify    step = "verify"
	stepDHCP      step = "dhcp"
)

// state is what is stored while a machine is in mid-init.
type state struct {
	Step  step      `json:"step,omitempty"`
	Since time.Time `json:"since,omitzero"`
	Late  bool      `json:"late,omitempty"`
	// Failed stands until an operator clears it.
	Failed *reason.Outcome `json:"failed,omitempty"`

	// Staged says that some setting waits for a restart, and BootStaged that the boot order is among them.
	Staged     bool              `json:"staged,omitempty"`
	BootStaged bool              `json:"boot_staged,omitempty"`
	Power      hardware.Sequence `json:"power,omitzero"`
	Resends    int               `json:"resends,omitempty"`
	// Rebooted is when Muster's last restart began. A lease from before it says nothing.
	Rebooted time.Time `json:"rebooted,omitzero"`
}

// stuck reports whether clear-error should start the init again. Late alone would miss a BMC that cannot be read.
func (s state) stuck(now time.Time, timeout time.Duration) bool {
	return s.Failed != nil || s.Late || (s.Step == stepVerify || s.Step == stepDHCP) && now.Sub(s.Since) > timeout
}

// maxResends bounds how often verify leads back to configure, and so to another restart.
const maxResends = 4

// controller takes one machine to its goal.
type controller struct {
	*visit

	goal    goal
	bootMAC inventory.MAC
}

func (c *controller) to(next step) { c.State.Step, c.State.Since, c.State.Late = next, c.Now(), false }

// wait sets the next look. Past the step's deadline the machine counts as blocked, but is still watched.
func (c *controller) wait(why reason.Reason, what string) {
	settings, outcome := c.Config.Init, why.Pending("%s", what)
	if c.State.Late = c.Now().Sub(c.State.Since) > settings.StepTimeout.Duration; c.State.Late {
		outcome = reason.InitLate.Blocked("for more than %s: %s", settings.StepTimeout.Duration, what)
	}
	c.Retry(outcome, hardware.Poll(c.State.Since, c.Now(), settings.PollInterval.Duration))
}

// decide starts the machine's next step, and reports whether none is left.
func (c *controller) decide(ctx context.Context, tx *store.Tx) (bool, error) {
	g := c.goal
	switch {
	case c.State.Failed != nil:
		c.Stand(*c.State.Failed)
	case c.bootMAC.IsZero() && (g.networkBoot || g.dhcp):
		c.Stand(reason.BootMACUnknown.Blocked("init needs the host's boot port, and none is known"))
	case c.State.Step == stepConfigure && !g.writes(), c.State.Step == stepDHCP:
		return c.awaitDHCP(ctx, tx)
	case c.State.Step == stepConfigure:
		leased, err := c.leased(ctx, tx)
		if err == nil && c.Permitted("configure it") {
			c.talk(reason.Configuring.Pending("reading and staging its settings"), func(ctx context.Context, s *session) error {
				return c.configure(ctx, s, g.dhcp && !leased)
			})
		}
		return false, err
	case c.State.Step == stepPower:
		return false, c.switchPower(ctx, tx)
	default:
		c.talk(c.verifying(), c.verify)
	}
	return false, nil
}

// switchPower carries on with the power step, once the machine's claim is free and nothing is paused.
func (c *controller) switchPower(ctx context.Context, tx *store.Tx) error {
	suspended, err := c.Suspended(ctx, tx, &c.State.Power, "switch its power")
	if err != nil || suspended {
		return err
	}
	held, err := c.HoldHost(ctx, tx)
	if held {
		c.talk(reason.Booting.Pending("switching its power"), c.power)
	}
	return err
}

// talk starts the init afresh if a change turns out to be no longer allowed.
func (c *controller) talk(meanwhile reason.Outcome, fn func(context.Context, *session) error) {
	c.Talk(meanwhile, func(ctx context.Context, s *session) error {
		err := fn(ctx, s)
		if errors.Is(err, hardware.ErrForbidden) {
			c.State = state{}
			c.Retry(meanwhile, time.Second)
			return nil
		}
		return err
	})
}

// read returns what of the goal is not in effect.
func (c *controller) read(ctx context.Context, s *session) (bios map[string]any, unknown []string, boot redfish.BootState, _ error) {
	client, err := s.Client(ctx)
	if err != nil {
		return nil, nil, "", err
	}
	if len(c.goal.bios) > 0 {
		current, _, err := client.BIOS(ctx, c.Report)
		if err != nil {
			return nil, nil, "", err
		}
		if len(current) == 0 && c.Report.Kind == inventory.KindDPU {
			return nil, nil, "", fmt.Errorf("its BIOS shows no attributes yet: %w", &redfish.Error{Class: redfish.ClassNotReady})
		}
		bios, unknown = compareBIOS(c.goal.bios, current)
	}
	if boot = redfish.BootFirst; c.goal.networkBoot {
		boot, err = client.NetworkBoot(ctx, c.Report, c.bootMAC)
	}
	return bios, unknown, boot, err
}

// configure stages what differs. Staging twice does no harm, so after a crash it simply runs again.
func (c *controller) configure(ctx context.Context, s *session, bootAnyway bool) error {
	bios, unknown, boot, err := c.read(ctx, s)
	if err != nil {
		return err
	}
	if len(unknown) > 0 {
		c.Retry(reason.BIOSUnknown.Blocked("its BIOS has no attribute %s", strings.Join(unknown, ", ")), c.Config.SiteExplorer.MaxRetryInterval.Duration)
		return nil
	}
	// The BIOS goes first: once a Dell has a job waiting, it takes no more attributes.
	if len(bios) > 0 {
		err := s.Write(ctx, hardware.Write{
			Enabled: c.Config.Init.ApplyBIOS, What: "set_bios", Detail: names(bios),
			Send: func(client *redfish.Client) error { return client.SetBIOS(ctx, c.Report, bios) },
		})
		if err != nil {
			return err
		}
	}
	c.State.BootStaged = boot == redfish.BootOther || boot == redfish.BootPending
	if c.State.BootStaged {
		err := s.Write(ctx, hardware.Write{
			Enabled: c.Config.Init.NetworkBoot, What: "set_network_boot", Detail: "from " + c.bootMAC.String(),
			Send: func(client *redfish.Client) error { return client.SetNetworkBoot(ctx, c.Report, c.bootMAC) },
		})
		if err != nil {
			return err
		}
	}
	c.State.Staged = len(bios) > 0 || c.State.BootStaged
	if !c.Config.Init.Power {
		c.to(stepVerify)
		return nil
	}
	reboot := c.State.Staged || bootAnyway
	if c.State.Power = (hardware.Sequence{Actions: powerActions(c.Report.Kind, reboot)}); reboot {
		c.State.Rebooted = c.Now()
	}
	c.to(stepPower)
	return nil
}

func (c *controller) power(ctx context.Context, s *session) error {
	done, err := s.Advance(ctx, &c.State.Power, c.Config.Init.Power, "for init")
	if done {
		if c.to(stepVerify); !c.State.Rebooted.IsZero() {
			c.wait(reason.Booting, awaitingEffect) // no machine has booted by the next moment
		}
	} else if err == nil {
		c.State.Since = c.State.Power.Since // time spent in line does not make it late
		c.wait(reason.Booting, fmt.Sprintf("%s has not taken effect", c.State.Power.Actions[0]))
	}
	return err
}

const awaitingEffect = "waiting for its settings to take effect"

func (c *controller) verifying() reason.Outcome { return reason.Booting.Pending(awaitingEffect) }

// verify reads the settings back.
func (c *controller) verify(ctx context.Context, s *session) error {
	bios, unknown, boot, err := c.read(ctx, s)
	var missing string
	switch class := bmc.ClassOf(err); {
	case class == redfish.ClassRedfish, class == redfish.ClassNotReady, class == redfish.ClassBusy:
		missing = "its settings cannot be read while it boots"
	case err != nil:
		return err
	case len(bios)+len(unknown) > 0:
		missing = "BIOS attributes are not in effect: " + cmp.Or(names(bios), strings.Join(unknown, ", "))
	case boot == redfish.BootFirst:
		c.to(stepDHCP)
		return nil
	case boot == redfish.BootNoOption:
		c.awaitBootOption()
		return nil
	case !c.State.BootStaged && c.State.Resends < maxResends:
		c.State.Resends++
		c.to(stepConfigure) // the option has appeared with this boot, and can now be put first
		return nil
	default:
		missing = "the boot port is not yet first in the boot order"
	}
	if c.wait(reason.Booting, missing); !c.Config.Init.Power {
		c.Retry(reason.RestartNeeded.Blocked("%s", missing), pace.Jitter(c.Config.Init.PollInterval.Duration))
	} else if lost := c.State.Late && c.State.Power.Unsure && c.State.Resends < maxResends; lost || c.State.Rebooted.IsZero() && c.State.Staged {
		// The restart may never have arrived, or init.power was turned on since the settings were staged.
		c.State.Resends++
		c.to(stepConfigure)
		c.Retry(c.verifying(), 0)
	}
	return nil
}

// awaitBootOption gives a booting host time to list its ports.
func (c *controller) awaitBootOption() {
	what := fmt.Sprintf("no boot option belongs to %s", c.bootMAC)
	if c.wait(reason.Booting, what); c.State.Late || !c.Config.Init.Power {
		c.State.Failed = new(reason.NoBootOption.Blocked("%s", what))
		c.Stand(*c.State.Failed)
	}
}

// leased reports whether the boot port has taken a lease since Muster last restarted the host.
func (c *controller) leased(ctx context.Context, tx *store.Tx) (bool, error) {
	if !c.goal.dhcp {
		return false, nil
	}
	addresses, err := tx.AddressesOf(ctx, []inventory.MAC{c.bootMAC})
	return len(addresses) > 0 && addresses[0].LeasedAt != nil && !addresses[0].LeasedAt.Before(c.State.Rebooted), err
}

func (c *controller) awaitDHCP(ctx context.Context, tx *store.Tx) (bool, error) {
	leased, err := c.leased(ctx, tx)
	if err != nil || leased || !c.goal.dhcp {
		return err == nil, err
	}
	if c.State.Step != stepDHCP {
		c.to(stepDHCP)
	}
	c.wait(reason.AwaitingBootDHCP, fmt.Sprintf("no DHCP request has come from %s", c.bootMAC))
	return false, nil
}

package initializer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/model/reason"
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

// steps has the rule that starts each step. A rule reports whether the machine has no step left.
var steps = map[step]func(*machine) bool{
	stepConfigure: (*machine).startConfigure, // afterStaging leads to power, or to verify if init.power is off
	stepPower:     (*machine).startPower,     // afterPower leads to verify
	stepVerify:    (*machine).startVerify,    // verify leads to dhcp, or back to configure
	stepDHCP:      (*machine).awaitDHCP,
}

// state is what is stored while a machine is in mid-init.
type state struct {
	Step  step      `json:"step,omitempty"`
	Since time.Time `json:"since,omitzero"`
	Late  bool      `json:"late,omitempty"`
	// Failed stays until an operator clears it.
	Failed *reason.Outcome `json:"failed,omitempty"`

	// Staged says that some setting waits for a restart, and BootStaged that the boot order is among them.
	Staged     bool `json:"staged,omitempty"`
	BootStaged bool `json:"boot_staged,omitempty"`
	// Unseen says that a staged setting did not show beforehand, so that its showing proves a restart.
	Unseen bool `json:"unseen,omitempty"`
	// SharedJob says that the attributes and the boot order were left to one job.
	SharedJob bool `json:"shared_job,omitempty"`
	// Deferred says that the BMC takes the rest of the settings only after the restart.
	Deferred bool           `json:"deferred,omitempty"`
	Power    rules.Sequence `json:"power,omitzero"`
	Resends  int            `json:"resends,omitempty"`
	// Rebooted is when Muster's last restart began. A lease from before it says nothing.
	Rebooted time.Time `json:"rebooted,omitzero"`
	// BootMAC is the boot port, for the looks that do not load the machine. After verify, it is the port that was verified.
	BootMAC inventory.MAC `json:"boot_mac,omitzero"`
}

func (s state) SwitchedOff() bool { return s.Power.SwitchedOff }

// maxResends bounds how often verify leads back to configure, and so to another restart.
const maxResends = 4

const awaitingEffect = "waiting for its settings to take effect"

func (m *machine) to(next step) { m.State.Step, m.State.Since, m.State.Late = next, m.Now, false }

func (m *machine) overdue() bool {
	return m.Now.Sub(m.State.Since) > m.Config.Init.StepTimeout.Duration
}

// wait sets the next look. Past the step's deadline the machine counts as blocked, but is still watched.
func (m *machine) wait(why reason.Reason, what string) {
	m.State.Late = m.overdue()
	m.Retry(m.pendingOrLate(why, what), m.poll())
}

// watch is wait for the power and verify steps, whose next conversation is the same again.
func (m *machine) watch(what string) {
	m.State.Late, m.State.BootMAC = m.overdue(), m.bootMAC
	if !m.State.Late && !m.State.Rebooted.IsZero() {
		what = awaitingEffect // one text for all of a restart that is on time, since each new one is a write
	}
	m.LookAgain(m.pendingOrLate(reason.Booting, what), m.State.Since, m.Config.Init.PollInterval.Duration, m.lull())
}

func (m *machine) pendingOrLate(why reason.Reason, what string) reason.Outcome {
	if m.overdue() {
		return reason.InitLate.Blocked("for more than %s: %s", m.Config.Init.StepTimeout.Duration, what)
	}
	return why.Pending("%s", what)
}

func (m *machine) poll() time.Duration {
	return m.Poll(m.State.Since, m.Config.Init.PollInterval.Duration)
}

// endConversation starts the init afresh if a write turns out to be no longer allowed.
func (m *machine) endConversation(err error) error {
	if !errors.Is(err, rules.ErrForbidden) {
		return err
	}
	m.State = state{}
	m.Retry(m.Outcome, time.Second)
	return nil
}

// startConfigure has what differs staged. Staging twice does no harm, so after a crash it simply runs again.
func (m *machine) startConfigure() bool {
	if !m.goal.writes() {
		return m.awaitDHCP()
	}
	if m.Permission() != rules.Allowed {
		m.Postpone("configure it")
		return false
	}
	if m.Config.Init.Power {
		m.ClaimInterlock() // so that the same conversation can go on to the restart
	}
	m.Talk(reason.Configuring.Pending("reading and staging its settings"))
	return false
}

// awaitPOST holds a host's settings back until its self-test is over, and reports whether it does.
// Until then the BMC may list too few boot options, or refuse a change.
func (m *machine) awaitPOST(power redfish.PowerStatus) bool {
	if m.State.Since.IsZero() {
		m.State.Since = m.Now
	}
	if !power.InPOST || m.overdue() {
		return false
	}
	m.wait(reason.HostStarting, "its settings are staged once its self-test is over")
	return true
}

// blockUnknown blocks a machine whose BIOS lacks a wanted attribute.
func (m *machine) blockUnknown(read reading) {
	blocked := reason.BIOSUnknown.Blocked("its BIOS has no attribute %s", strings.Join(read.unknown, ", "))
	m.Retry(blocked, m.Config.SiteExplorer.MaxRetryInterval.Duration)
}

// sharesJob reports whether one job, and so one restart, is to apply the attributes and the boot order.
// That is tried once. Whatever it leaves undone gets a job of its own.
func (m *machine) sharesJob(read reading) bool {
	return redfish.NeedsSettingsJob(m.Report) && len(read.differing) > 0 && read.bootDiffers() && m.State.Resends == 0
}

// jobWrite makes sure that a job applies the attributes that were staged without one. It sends nothing if a job waits.
func (m *machine) jobWrite(read reading) rules.Write {
	const detail = "a job for the staged attributes, unless the boot order has made one"
	return rules.Write{Action: rules.SetBIOS, BIOS: read.differing, Enabled: m.Config.Init.ApplyBIOS, Detail: detail}
}

// settingWrites stages what differs. The BIOS goes first: once a Dell has a job waiting, it takes no more attributes.
func (m *machine) settingWrites(read reading) (writes []rules.Write) {
	if len(read.differing) > 0 {
		writes = append(writes, rules.Write{
			Action: rules.SetBIOS, BIOS: read.differing, WithoutJob: m.sharesJob(read),
			Enabled: m.Config.Init.ApplyBIOS, Detail: names(read.differing),
		})
	}
	if read.bootDiffers() {
		writes = append(writes, rules.Write{
			Action: rules.SetNetworkBoot, BootMAC: m.bootMAC,
			Enabled: m.Config.Init.NetworkBoot, Detail: "from " + m.bootMAC.String(),
		})
	}
	return writes
}

// stagingFailed deals with a BMC that is too busy for a setting. A Dell holds one pending job at a time,
// so it takes a second change only after a restart has applied the first.
func (m *machine) stagingFailed(read reading, err error) error {
	e, ok := errors.AsType[*redfish.Error](err)
	switch {
	case !ok || e.Class != redfish.ClassBusy:
		return err
	case m.State.Deferred && (!m.overdue() || !e.AwaitsRestart):
		m.wait(reason.Booting, "the BMC has yet to apply the first of its settings: "+e.Error())
	case !e.AwaitsRestart || m.State.Resends >= maxResends:
		return err
	case !m.Config.Init.Power:
		m.Retry(reason.RestartNeeded.Blocked("%v", err), pace.Jitter(m.Config.Init.PollInterval.Duration))
	default:
		m.afterStaging(read)
		m.State.Deferred = true
	}
	return nil
}

func (m *machine) afterStaging(read reading) {
	m.State.BootStaged, m.State.Deferred, m.State.Unseen = read.bootDiffers(), false, false
	m.State.SharedJob = m.sharesJob(read)
	m.State.Staged = len(read.differing) > 0 || m.State.BootStaged
	if !m.Config.Init.Power {
		m.to(stepVerify)
		return
	}
	var actions []rules.Action
	if m.State.Staged || m.goal.dhcp && !m.leased() {
		actions, m.State.Rebooted = rules.Reboot(m.Report.Kind), m.Now
	} else if m.Report.Kind == inventory.KindHost {
		actions = []rules.Action{rules.PowerOn} // nothing needs a restart, but the host must be on
	}
	m.State.Power = rules.Sequence{Actions: actions}
	m.to(stepPower)
}

// startPower carries on with the power step, once the machine's claim is free and nothing is paused.
func (m *machine) startPower() bool {
	if m.Suspended(&m.State.Power) {
		m.Suspend(&m.State.Power, "switch its power")
	} else {
		m.ClaimInterlock()
		m.Talk(reason.Booting.Pending("switching its power"))
	}
	return false
}

// restartShows reports whether the effect of the restart that was asked for can be seen.
func (m *machine) restartShows(read reading) bool {
	return m.leased() || m.State.Unseen && m.inEffect(read)
}

// inEffect reports whether all that was staged shows.
func (m *machine) inEffect(read reading) bool {
	return len(read.differing)+len(read.unknown) == 0 && (read.boot == redfish.BootFirst || !m.State.BootStaged)
}

func (m *machine) afterPower(done bool, err error) error {
	switch {
	case done:
		m.to(stepVerify)
		m.KeepSlots = false
		if !m.State.Rebooted.IsZero() {
			m.watch(awaitingEffect) // no machine has booted by the next moment
		}
	case err == nil:
		m.State.Since = m.State.Power.Since // time spent in a queue does not make it late
		m.watch(fmt.Sprintf("%s has not taken effect", m.State.Power.Actions[0]))
	}
	return err
}

func (m *machine) startVerify() bool {
	m.Talk(reason.Booting.Pending(awaitingEffect))
	return false
}

// stillBoots reports whether the self-test alone decides a look at a restarted host, whatever its settings show.
func (m *machine) stillBoots(power redfish.PowerStatus) bool {
	return power.InPOST && !m.overdue() && m.Config.Init.Power && !m.State.Rebooted.IsZero() && !m.State.Deferred
}

// verify judges the settings as they were read back, or the failure to read them.
func (m *machine) verify(read reading, err error) error {
	switch class := redfish.ClassOf(err); {
	case class == redfish.ClassRedfish, class == redfish.ClassNotReady, class == redfish.ClassBusy:
		m.awaitEffect("its settings cannot be read while it boots")
	case err != nil:
		return err
	case m.State.Deferred:
		m.State.Resends++
		m.to(stepConfigure)
	case len(read.differing)+len(read.unknown) > 0:
		which := cmp.Or(names(read.differing), strings.Join(read.unknown, ", "))
		m.awaitEffect("BIOS attributes are not in effect: " + which)
	case read.inPOST && !m.overdue():
		m.watch(awaitingEffect) // an iDRAC shows new values while its job still runs
	case read.boot == redfish.BootFirst:
		m.State.BootMAC = m.bootMAC
		m.to(stepDHCP)
	case read.boot == redfish.BootNoOption:
		m.awaitBootOption()
	case (!m.State.BootStaged || m.State.SharedJob) && m.State.Resends < maxResends:
		m.State.Resends++
		m.to(stepConfigure) // the attributes have changed the options with this boot
	default:
		m.awaitEffect("the boot port is not yet first in the boot order")
	}
	return nil
}

func (m *machine) awaitEffect(missing string) {
	m.watch(missing)
	restartLost := m.State.Late && m.State.Power.Unsure && m.State.Resends < maxResends
	neverRestarted := m.State.Staged && m.State.Rebooted.IsZero() // init.power was turned on after the staging
	jobFellShort := m.State.Late && m.State.SharedJob && m.State.Resends == 0
	switch {
	case !m.Config.Init.Power:
		m.Retry(reason.RestartNeeded.Blocked("%s", missing), pace.Jitter(m.Config.Init.PollInterval.Duration))
	case restartLost, neverRestarted, jobFellShort:
		m.State.Resends++
		m.to(stepConfigure)
		m.Retry(reason.Booting.Pending(awaitingEffect), 0)
	}
}

// awaitBootOption gives a booting host time to list its ports.
func (m *machine) awaitBootOption() {
	what := fmt.Sprintf("no boot option belongs to %s", m.bootMAC)
	m.watch(what)
	if m.State.Late || !m.Config.Init.Power {
		m.State.Failed = new(reason.NoBootOption.Blocked("%s", what))
		m.SetOutcome(*m.State.Failed)
	}
}

// needsLease reports whether the visit may call leased. A cleared machine may go back to configure.
func (m *machine) needsLease() bool {
	return m.goal.dhcp && (m.State.Step != stepVerify || m.Cleared)
}

// leased reports whether the boot port has taken a lease since Muster last restarted the host.
func (m *machine) leased() bool { return m.leasedAt != nil && !m.leasedAt.Before(m.State.Rebooted) }

func (m *machine) awaitDHCP() bool {
	if !m.goal.dhcp || m.leased() {
		return true
	}
	if m.State.Step != stepDHCP {
		m.to(stepDHCP)
	}
	m.wait(reason.AwaitingBootDHCP, fmt.Sprintf("no DHCP request has come from %s", m.bootMAC))
	return false
}

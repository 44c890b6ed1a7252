package redfish

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// PowerAction is a change to a system's power.
type PowerAction string

// The power actions. The first three wait for no operating system, unless the BMC offers nothing else.
const (
	PowerOn      PowerAction = "on"
	PowerOff     PowerAction = "off"
	PowerRestart PowerAction = "restart"
	// PowerShutdown and PowerGracefulRestart ask the operating system, and never force it.
	PowerShutdown        PowerAction = "shutdown"
	PowerGracefulRestart PowerAction = "graceful_restart"
	// PowerACCycle cuts standby power too, and so restarts the BMC. The caller switches the host off first.
	PowerACCycle PowerAction = "ac_cycle"
)

const systemReset = "ComputerSystem.Reset"

// Each list of ResetType values is in order of preference.
var (
	systemResets = map[PowerAction][]string{
		PowerOn:              {"On", "ForceOn"},
		PowerOff:             {"ForceOff", "Off", "GracefulShutdown"},
		PowerRestart:         {"ForceRestart", "PowerCycle", "GracefulRestart"},
		PowerShutdown:        {"GracefulShutdown", "Off"}, // a Cray EX has Off beside ForceOff
		PowerGracefulRestart: {"GracefulRestart"},
	}
	controllerResets = []string{"GracefulRestart", "ForceRestart"}
)

// Power reads the system's power. It is "" while that is changing.
func (c *Client) Power(ctx context.Context, r *inventory.Report) (inventory.PowerState, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	s, err := c.getPath(ctx, "system", r.SystemPath)
	if err != nil {
		return "", err
	}
	defer s.release()
	return s.body().get("PowerState").power(), nil
}

// PowerStatus is one reading of a system's power, and of how far it has started.
type PowerStatus struct {
	State inventory.PowerState
	// InPOST and PastPOST are both false where the BMC does not say, and while the system is off.
	InPOST, PastPOST bool
	// LastReset changes with each restart of the system, though on an iLO only once POST is over, and on
	// OpenBMC only if the power went off. It is "" where the BMC does not show it.
	LastReset string
	// Offers are the actions that this BMC can do.
	Offers []PowerAction
}

// PowerStatus reads the system's power, and what can be done to it.
func (c *Client) PowerStatus(ctx context.Context, r *inventory.Report) (PowerStatus, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	s, err := c.getPath(ctx, "system", r.SystemPath)
	if err != nil {
		return PowerStatus{}, err
	}
	system := s.body()
	status := PowerStatus{State: system.get("PowerState").power(), LastReset: lastReset(system)}
	if status.State != inventory.PowerOff {
		inPOST, pastPOST := postState(system)
		status.InPOST, status.PastPOST = inPOST, pastPOST && !inPOST
	}
	if !takesPowerActions(r) {
		return status, nil
	}
	offer, err := c.readResets(ctx, link(r.SystemPath), system, systemReset)
	if err != nil {
		return PowerStatus{}, err
	}
	for action, wanted := range systemResets {
		if offer.pick(wanted) != "" && !mayHang(r, action) {
			status.Offers = append(status.Offers, action)
		}
	}
	cycle, err := c.findACCycle(ctx, r, system, offer)
	if err != nil {
		return PowerStatus{}, err
	}
	if cycle.target != "" {
		status.Offers = append(status.Offers, PowerACCycle)
	}
	slices.Sort(status.Offers)
	return status, nil
}

// lastReset leaves out the start of 1970, which is how OpenBMC says that it does not know.
func lastReset(system node) string {
	if at := system.get("LastResetTime").text(); at != "" && !strings.HasPrefix(at, "1970-01-01T00:00:00") {
		return at
	}
	return vendorText(system, func(v Vendor) []keyPath { return v.lastResetAt })
}

func takesPowerActions(r *inventory.Report) bool {
	return r.Kind == inventory.KindHost || r.Kind == inventory.KindDPU
}

// mayHang also holds back a graceful restart, since a caller would force one that the host ignores.
func mayHang(r *inventory.Report, action PowerAction) bool {
	check := driverOf(r).mayHangOnRestart
	return (action == PowerRestart || action == PowerGracefulRestart) && check != nil && check(r)
}

// SetPower acts on a host or a DPU, never on a switch or a shelf. It sends nothing if
// the system is already on, or off, as asked. Restarting one that is off turns it on.
// A dry run shows the action's own request, whatever the state of the system.
func (c *Client) SetPower(ctx context.Context, r *inventory.Report, action PowerAction) error {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	if !takesPowerActions(r) {
		return failure(ClassRedfish, "only hosts and DPUs take power actions, and this is a %q", r.Kind)
	}
	if systemResets[action] == nil && action != PowerACCycle {
		return failure(ClassRedfish, "%q is not a power action", action)
	}
	s, err := c.getPath(ctx, "system", r.SystemPath)
	if err != nil {
		return err
	}
	switch state := s.body().get("PowerState").power(); {
	case action == PowerACCycle:
		return c.cycleAC(ctx, r, s.body())
	case c.config.DryRun != nil:
	case state == inventory.PowerOn && action == PowerOn,
		state == inventory.PowerOff && (action == PowerOff || action == PowerShutdown):
		return nil
	case state == inventory.PowerOff:
		action = PowerOn
	}
	if mayHang(r, action) {
		return failure(ClassRedfish, "this model may hang in a restart, so it must be switched off and on")
	}
	return c.reset(ctx, link(r.SystemPath), s.body(), systemReset, systemResets[action], "")
}

// acCycle is the request that cuts a machine's standby power. It is zero where the BMC has none.
type acCycle struct {
	target    link
	resetType string
}

// advertisedACCycle returns the cycle that a vendor's action offers, if the BMC lists the action.
func advertisedACCycle(entry node, resetType string) acCycle {
	allowed := action{entry: entry}.allowed("ResetType")
	if len(allowed) > 0 && !slices.Contains(allowed, resetType) {
		return acCycle{}
	}
	return acCycle{entry.get("target").link(), resetType}
}

// chassisACCycle returns the cycle that one of a chassis's OEM actions offers.
func (c *Client) chassisACCycle(ctx context.Context, chassisID, name, resetType string) (acCycle, error) {
	all, err := c.service(ctx, "Chassis", func(r *Root) link { return r.chassis })
	if err != nil {
		return acCycle{}, err
	}
	chassis, err := c.getIfReadable(ctx, all.child(chassisID))
	if err != nil {
		return acCycle{}, err
	}
	return advertisedACCycle(chassis.body().get("Actions", "Oem", name), resetType), nil
}

// findACCycle prefers the standard's reset type to the vendor's action. A DPU has its power from its host.
func (c *Client) findACCycle(ctx context.Context, r *inventory.Report, system node, offer resets) (acCycle, error) {
	find := driverOf(r).acCycle
	switch {
	case r.Kind != inventory.KindHost:
	case slices.Contains(offer.allowed, "FullPowerCycle"):
		return acCycle{offer.target, "FullPowerCycle"}, nil
	case find != nil:
		return find(ctx, c, r, system)
	}
	return acCycle{}, nil
}

func (c *Client) cycleAC(ctx context.Context, r *inventory.Report, system node) error {
	offer, err := c.readResets(ctx, link(r.SystemPath), system, systemReset)
	if err != nil {
		return err
	}
	cycle, err := c.findACCycle(ctx, r, system, offer)
	switch {
	case err != nil:
		return err
	case cycle.target == "":
		return failure(ClassRedfish, "the BMC offers no AC cycle, so only a PDU can cut this machine's standby power")
	case system.get("PowerState").power() != inventory.PowerOff && c.config.DryRun == nil:
		// An iLO would accept the request, and cut the power whenever the host is next switched off.
		return failure(ClassRedfish, "the host must be off before an AC cycle")
	}
	_, err = c.change(ctx, http.MethodPost, cycle.target, "", properties{"ResetType": cycle.resetType})
	return err
}

// ResetBMC restarts the BMC, which leaves the host running.
func (c *Client) ResetBMC(ctx context.Context, r *inventory.Report) error {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	m, err := c.getPath(ctx, "manager", r.ManagerPath)
	if err != nil {
		return err
	}
	return c.reset(ctx, link(r.ManagerPath), m.body(), "Manager.Reset", controllerResets, driverOf(r).resetIfMatch)
}

// ResetRootOfTrust restarts the ERoT chip that guards the BMC, so that it runs new firmware.
func (c *Client) ResetRootOfTrust(ctx context.Context, r *inventory.Report) error {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	all, err := c.service(ctx, "Chassis", func(r *Root) link { return r.chassis })
	if err != nil {
		return err
	}
	members, err := chassisShape.listPlain(ctx, c, all)
	if err != nil {
		return err
	}
	members = slices.DeleteFunc(members, func(m member[chassis]) bool { return !guardsBMC(m.link.id()) })
	if len(members) == 0 {
		return failure(ClassRedfish, "the BMC lists no ERoT chassis of its own")
	}
	erot := members[0].link
	var resource node
	if r.Kind != inventory.KindDPU { // on a BlueField the read can hang
		reply, err := c.get(ctx, erot)
		if err != nil {
			return err
		}
		resource = reply.body()
	}
	return c.reset(ctx, erot, resource, "Chassis.Reset", controllerResets, "")
}

// resets is a resource's reset action. Its list of reset types is empty when the BMC does not say.
type resets struct {
	target  link
	allowed []string
}

func (c *Client) readResets(ctx context.Context, l link, resource node, name string) (resets, error) {
	a, err := c.readAction(ctx, resource.get("Actions", "#"+name), "ResetType")
	return resets{actionTarget(l, resource, name), a.allowed("ResetType")}, err
}

// pick returns the first of the wanted reset types that is allowed, or "".
func (r resets) pick(wanted []string) string {
	for _, resetType := range wanted {
		if len(r.allowed) == 0 || slices.Contains(r.allowed, resetType) {
			return resetType
		}
	}
	return ""
}

// reset posts the first of the wanted reset types that the resource allows.
func (c *Client) reset(ctx context.Context, l link, resource node, name string, wanted []string, ifMatch string) error {
	offer, err := c.readResets(ctx, l, resource, name)
	if err != nil {
		return err
	}
	resetType := offer.pick(wanted)
	if resetType == "" {
		return failure(ClassRedfish, "%s allows none of %s, only %s",
			l, strings.Join(wanted, ", "), strings.Join(offer.allowed, ", "))
	}
	_, err = c.change(ctx, http.MethodPost, offer.target, ifMatch, properties{"ResetType": resetType})
	return err
}

package redfish

import (
	"cmp"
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

// Each list of ResetType values is in order of preference.
var (
	systemResets = map[PowerAction][]string{
		PowerOn:              {"On", "ForceOn"},
		PowerOff:             {"ForceOff", "Off", "GracefulShutdown"},
		PowerRestart:         {"ForceRestart", "PowerCycle", "GracefulRestart"},
		PowerShutdown:        {"GracefulShutdown"},
		PowerGracefulRestart: {"GracefulRestart"},
		PowerACCycle:         {"FullPowerCycle"},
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
	// LastReset changes with each restart of the system. It is "" where the BMC does not show it.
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
	status := PowerStatus{State: system.get("PowerState").power(), LastReset: system.get("LastResetTime").text()}
	if status.State != inventory.PowerOff {
		inPOST, pastPOST := postState(system)
		status.InPOST, status.PastPOST = inPOST, pastPOST && !inPOST
	}
	allowed, err := c.allowedResets(ctx, system.get("Actions", "#ComputerSystem.Reset"))
	if err != nil {
		return PowerStatus{}, err
	}
	for action, wanted := range systemResets {
		assumed := len(allowed) == 0 && action != PowerACCycle
		if assumed || slices.ContainsFunc(wanted, func(t string) bool { return slices.Contains(allowed, t) }) {
			status.Offers = append(status.Offers, action)
		}
	}
	slices.Sort(status.Offers)
	return status, nil
}

// SetPower acts on a host or a DPU, never on a switch or a shelf. It sends nothing if
// the system is already on, or off, as asked. Restarting one that is off turns it on.
func (c *Client) SetPower(ctx context.Context, r *inventory.Report, action PowerAction) error {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	if r.Kind != inventory.KindHost && r.Kind != inventory.KindDPU {
		return failure(ClassRedfish, "only hosts and DPUs take power actions, and this is a %q", r.Kind)
	}
	if systemResets[action] == nil {
		return failure(ClassRedfish, "%q is not a power action", action)
	}
	s, err := c.getPath(ctx, "system", r.SystemPath)
	if err != nil {
		return err
	}
	switch state := s.body().get("PowerState").power(); {
	case action == PowerACCycle:
	case state == inventory.PowerOn && action == PowerOn,
		state == inventory.PowerOff && (action == PowerOff || action == PowerShutdown):
		return nil
	case state == inventory.PowerOff:
		action = PowerOn
	}
	return c.reset(ctx, link(r.SystemPath), s.body(), "ComputerSystem.Reset", systemResets[action])
}

// ResetBMC restarts the BMC, which leaves the host running.
func (c *Client) ResetBMC(ctx context.Context, r *inventory.Report) error {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	m, err := c.getPath(ctx, "manager", r.ManagerPath)
	if err != nil {
		return err
	}
	return c.reset(ctx, link(r.ManagerPath), m.body(), "Manager.Reset", controllerResets)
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
	return c.reset(ctx, erot, resource, "Chassis.Reset", controllerResets)
}

// reset posts the first of the wanted reset types that the resource allows.
func (c *Client) reset(ctx context.Context, l link, resource node, name string, wanted []string) error {
	allowed, err := c.allowedResets(ctx, resource.get("Actions", "#"+name))
	if err != nil {
		return err
	}
	i := slices.IndexFunc(wanted, func(t string) bool { return len(allowed) == 0 || slices.Contains(allowed, t) })
	if i < 0 {
		return failure(ClassRedfish, "%s allows none of %s, only %s",
			l, strings.Join(wanted, ", "), strings.Join(allowed, ", "))
	}
	_, err = c.change(ctx, http.MethodPost, actionTarget(l, resource, name), "", properties{"ResetType": wanted[i]})
	return err
}

// allowedResets is empty when the BMC does not say.
func (c *Client) allowedResets(ctx context.Context, action node) ([]string, error) {
	values := action.get("ResetType@Redfish.AllowableValues")
	if l := action.get("@Redfish.ActionInfo").link(); values.isEmpty() && l != "" {
		info, err := c.getIfReadable(ctx, l)
		if err != nil {
			return nil, err
		}
		for parameter := range info.body().get("Parameters").items() {
			if parameter.get("Name").text() == "ResetType" {
				values = parameter.get("AllowableValues")
			}
		}
	}
	return values.texts(maxValues), nil
}

// actionTarget returns the advertised target, or else the path that the standard fixes.
func actionTarget(l link, resource node, name string) link {
	return cmp.Or(resource.get("Actions", "#"+name, "target").link(), l.child("Actions/"+name))
}

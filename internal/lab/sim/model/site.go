package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

const Tasks = Root + "/TaskService/Tasks"

// Site is a BMC's compiled resources, and where it takes writes. It never changes.
type Site struct {
	Expand tree.Support
	// Sessions and Account are the paths of the session collection and of the user's own account.
	Sessions, Account string
	// System and Manager are the paths of the host's own system and of the BMC itself.
	System, Manager string
	// Routes maps the paths that take a write to what it means.
	Routes map[string]Route
	// SystemReset is the route of the system's own reset action.
	SystemReset Route

	// BIOS and BootOrder are the factory's settings.
	BIOS      map[string]any
	BootOrder []string
	// BootPorts maps each IPv4 network boot option to its port's MAC.
	BootPorts map[string]tree.Slot
	// OverrideTargets are the values that BootSourceOverrideTarget takes.
	OverrideTargets []string
	// BootSettings is set where the boot order is written to a settings resource, not to the system.
	BootSettings bool

	// Parts are those of a sound machine, whether or not this site shows them.
	Parts []*Part

	resources map[string]*tree.Resource
	// anyCase is set for an iLO, whose links differ in case from its paths.
	anyCase bool
}

// Resource returns nil for a path that does not exist.
func (s *Site) Resource(path string) *tree.Resource {
	r := s.resources[path]
	if r == nil && s.anyCase {
		r = s.resources[strings.ToLower(path)]
	}
	return r
}

// newSite puts slots where the bodies show state. It follows links to find them, so it works for captures too.
func newSite(m *Model, d docs, shape Shape) *Site {
	s := &Site{
		Sessions: cmp.Or(target(d[Root], "Links", "Sessions"), Root+"/SessionService/Sessions"),
		System:   d.system(), Manager: d.manager(),
		Routes:    map[string]Route{},
		resources: make(map[string]*tree.Resource, len(d)),
		anyCase:   text(d[Root], "Vendor") == "HPE",
	}
	s.bindExpand(d, shape.NoExpand)
	s.bindAccount(d, m.Username)
	s.bindManager(d)
	if system := d.system(); system != "" && m.Kind != inventory.KindPowerShelf {
		s.bindSystem(d, system)
		s.bindBIOS(d, system)
		s.bindBoot(d, system)
	}
	s.bindActions(d)
	if m.bind != nil {
		m.bind(s, d)
	}
	s.Parts = d.takeParts(s.System)
	if shape.Unlisted {
		d.hideDevices(s.System, s.Parts)
	}

	for uri, body := range d {
		r := tree.Compile(body)
		if refusal := body["error"]; refusal != nil {
			r.Status = http.StatusNotFound // a guess, since captures do not keep the status
			if strings.Contains(fmt.Sprint(refusal), "InternalError") {
				r.Status = http.StatusInternalServerError
			}
		}
		s.resources[uri] = r
		if lower := strings.ToLower(uri); s.anyCase && d[lower] == nil {
			s.resources[lower] = r
		}
	}
	return s
}

// replace sets a property only where the BMC has it.
func replace(o object, key string, value any) {
	if _, ok := o[key]; ok {
		o[key] = value
	}
}

func (s *Site) bindExpand(d docs, off bool) {
	query := child(d[Root], "ProtocolFeaturesSupported", "ExpandQuery")
	if off {
		for _, key := range []string{"ExpandAll", "NoLinks", "Links", "Levels"} {
			replace(query, key, false)
		}
		delete(query, "MaxLevels")
	}
	s.Expand.Offers = map[tree.Expand]bool{
		tree.ExpandAll:         query["ExpandAll"] == true,
		tree.ExpandSubordinate: query["NoLinks"] == true, tree.ExpandRelated: query["Links"] == true,
	}
	if query["Levels"] == true {
		levels, _ := json.Number(fmt.Sprint(query["MaxLevels"])).Int64()
		s.Expand.MaxLevels = max(1, int(levels))
	}
}

func (s *Site) bindAccount(d docs, username string) {
	if service := d[d.accountService()]; service != nil {
		service["MinPasswordLength"], service["MaxPasswordLength"] = tree.MinPassword.Slot(), tree.MaxPassword.Slot()
	}
	for _, uri := range d.members(d.accounts()) {
		if text(d[uri], "UserName") == username {
			s.Account = uri
		}
	}
	if s.Account == "" {
		s.Account = accounts + "/" + username
		d.account(username, username)
	}
	d[s.Account]["PasswordChangeRequired"] = tree.MustChangePassword.Slot()
	d[s.Account]["@odata.etag"] = tree.AccountETag.Text()
	s.Routes[s.Account] = Route{Write: PatchAccount}
}

func (s *Site) bindManager(d docs) {
	manager := d.manager()
	if manager == "" {
		return
	}
	for _, uri := range d.members(managers) {
		replace(d[uri], "DateTime", tree.Now.Text())
	}
	replace(d[manager], "LastResetTime", tree.ManagerResetTime.Text())
	s.Routes[manager] = Route{Write: PatchManager}
	if uri := target(d[manager], "NetworkProtocol"); d[uri] != nil {
		d[uri]["NTP"] = tree.NTP.Slot()
		s.Routes[uri] = Route{Write: PatchNetworkProtocol}
	}
}

func (s *Site) bindSystem(d docs, system string) {
	replace(d[system], "PowerState", tree.Power.Text())
	replace(d[chassis+"/"+path.Base(system)], "PowerState", tree.Power.Text())
	replace(d[system], "LastResetTime", tree.SystemResetTime.Text())
	replace(child(d[system], "BootProgress"), "LastState", tree.BootProgress.Text())
	if oem := d[system+"/Oem/Nvidia"]; text(oem, "Mode") != "" {
		oem["Mode"] = tree.Mode.Text()
	}
}

func (s *Site) bindBIOS(d docs, system string) {
	bios := d[target(d[system], "Bios")]
	s.BIOS = child(bios, "Attributes")
	if s.BIOS == nil {
		return
	}
	for name, value := range s.BIOS {
		s.BIOS[name] = Attribute(value)
	}
	bios["Attributes"] = tree.BIOS.Slot()
	if uri := target(bios, "@Redfish.Settings", "SettingsObject"); d[uri] != nil {
		d[uri]["Attributes"] = tree.PendingBIOS.Slot()
		s.Routes[uri] = Route{Write: PatchBIOS}
	}
}

// Attribute turns a decoded whole number into an int64, and leaves any other value alone.
func Attribute(value any) any {
	if number, ok := value.(json.Number); ok {
		if n, err := number.Int64(); err == nil {
			return n
		}
	}
	return value
}

func (s *Site) bindBoot(d docs, system string) {
	boot := child(d[system], "Boot")
	if boot == nil {
		return
	}
	s.BootOrder, s.BootPorts = texts(boot, "BootOrder"), map[string]tree.Slot{}
	for _, uri := range d.members(target(boot, "BootOptions")) {
		if port, ok := bootPort(d, system, d[uri]); ok {
			s.BootPorts[text(d[uri], "BootOptionReference")] = port
		}
	}
	s.OverrideTargets = slices.Concat([]string{"None"}, texts(boot, "BootSourceOverrideTarget@Redfish.AllowableValues"))
	if len(s.OverrideTargets) == 1 {
		s.OverrideTargets = OverrideTargets()
	}
	replace(boot, "BootOrder", tree.BootOrder.Slot())
	replace(boot, "BootSourceOverrideTarget", tree.OverrideTarget.Text())
	replace(boot, "BootSourceOverrideEnabled", tree.OverrideEnabled.Text())
	s.Routes[system] = Route{Write: PatchSystem}
	if uri := target(d[system], "@Redfish.Settings", "SettingsObject"); d[uri] != nil {
		d[uri]["Boot"] = object{
			"BootOrder":                tree.PendingBootOrder.Slot(),
			"BootSourceOverrideTarget": tree.OverrideTarget.Text(), "BootSourceOverrideEnabled": tree.OverrideEnabled.Text(),
		}
		s.Routes[uri], s.BootSettings = Route{Write: PatchSystemSettings}, true
	}
}

// bootPort finds an option's port by the MAC in its device path, or else by its name.
func bootPort(d docs, system string, option object) (tree.Slot, bool) {
	devicePath := text(option, "UefiDevicePath")
	if _, rest, ok := strings.Cut(devicePath, "MAC("); ok {
		_, port, _, found := tree.Cut(rest)
		return port, found && !strings.Contains(rest, "IPv6")
	}
	for _, uri := range d.ports(system) {
		name := text(d[uri], "Description")
		if name != "" && strings.HasSuffix(text(option, "DisplayName"), ": "+name) {
			_, port, _, found := tree.Cut(text(d[uri], "MACAddress"))
			return port, found
		}
	}
	return tree.Slot{}, false
}

// Write is a change that a BMC can be asked for.
type Write uint8

// The writes. Those up to PatchBIOS are PATCHes, and the rest POSTs.
const (
	PatchAccount Write = iota + 1
	PatchManager
	PatchNetworkProtocol
	PatchSystem
	PatchSystemSettings
	PatchBIOS
	ResetSystem
	ResetManager
	ResetRootOfTrust
	CycleAC
	SetMode
	PushImage
	PushMultipart
	PullImage
)

// Method returns the HTTP method that the write takes, or "" for the zero Write.
func (w Write) Method() string {
	switch {
	case w == 0:
		return ""
	case w <= PatchBIOS:
		return http.MethodPatch
	}
	return http.MethodPost
}

// Route is what a write to one path means.
type Route struct {
	Write Write
	// ResetTypes are those that a reset advertises; none means that it does not say.
	ResetTypes []string
}

// Allows reports whether a reset takes the type.
func (r Route) Allows(resetType string) bool {
	return len(r.ResetTypes) == 0 || slices.Contains(r.ResetTypes, resetType)
}

func (s *Site) bindActions(d docs) {
	add := func(uri, name string, write Write) {
		action := child(d[uri], "Actions", name)
		if action == nil {
			action = child(d[uri], "Actions", "Oem", name)
		}
		if text(action, "target") == "" {
			return
		}
		types := texts(action, "ResetType@Redfish.AllowableValues")
		for _, p := range list(d[tree.Key(text(action, "@Redfish.ActionInfo"))], "Parameters") {
			if parameter, _ := p.(object); text(parameter, "Name") == "ResetType" {
				types = texts(parameter, "AllowableValues")
			}
		}
		s.Routes[tree.Key(text(action, "target"))] = Route{write, types}
	}
	add(d.system(), "#ComputerSystem.Reset", ResetSystem)
	s.SystemReset = s.Routes[tree.Key(text(child(d[s.System], "Actions", "#ComputerSystem.Reset"), "target"))]
	add(d.system()+"/Oem/Nvidia", "#Mode.Set", SetMode)
	add(d.manager(), "#Manager.Reset", ResetManager)
	add(updates, "#UpdateService.SimpleUpdate", PullImage)
	for _, uri := range d.members(chassis) {
		add(uri, "#NvidiaChassis.AuxPowerReset", CycleAC)
		// Resetting a root of trust restarts the BMC; resetting any other chassis acts on the power.
		if strings.Contains(path.Base(uri), "RoT") {
			add(uri, "#Chassis.Reset", ResetRootOfTrust)
		} else {
			add(uri, "#Chassis.Reset", ResetSystem)
		}
	}
	for key, write := range map[string]Write{"HttpPushUri": PushImage, "MultipartHttpPushUri": PushMultipart} {
		if uri := text(d[updates], key); uri != "" {
			s.Routes[tree.Key(uri)] = Route{Write: write}
		}
	}
}

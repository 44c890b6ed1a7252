package model

import (
	"net/http"
	"path"
	"strings"

	"github.com/muster/muster/internal/lab/sim/tree"
)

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
	SetMode
	CreateJob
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

func (s *Site) bindActions(d docs) {
	add := func(uri, name string, write Write) {
		action := child(d[uri], "Actions", name)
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
	add(d.system()+"/Oem/Nvidia", "#Mode.Set", SetMode)
	add(d.manager(), "#Manager.Reset", ResetManager)
	add(updates, "#UpdateService.SimpleUpdate", PullImage)
	for _, uri := range d.members(chassis) {
		// Resetting a root of trust restarts the BMC; resetting any other chassis acts on the power.
		if strings.Contains(path.Base(uri), "RoT") {
			add(uri, "#Chassis.Reset", ResetManager)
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

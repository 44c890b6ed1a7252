package sim_test

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/lab/sim/model"
)

const (
	updateService = root + "/UpdateService"
	simpleUpdate  = updateService + "/Actions/UpdateService.SimpleUpdate"
	// These are the paths of an XCC, an iLO and a Supermicro alike.
	system1  = root + "/Systems/1"
	manager1 = root + "/Managers/1"

	someTime = `{"DateTime":"2001-06-15T12:00:00Z"}`
)

// machine returns a BMC of the model with old firmware and a wrong clock. Its client
// uses each connection once, since these BMCs restart and an iLO hangs up.
func machine(t *testing.T, name string, opts sim.Options) (*sim.BMC, *client) {
	t.Helper()
	opts.Models, opts.OldFirmware, opts.WrongClocks = []string{name}, 1, 1
	s := newSite(t, opts)
	b := s.ofModel(name)
	c := s.client(b)
	c.header.Set("Connection", "close")
	return b, c
}

// exchange is a request, and the status and the message that it must get. The message has no registry.
type exchange struct {
	method, path, body string
	status             int
	message            string
}

func (c *client) exchange(exchanges []exchange) {
	c.t.Helper()
	for _, e := range exchanges {
		r := c.want(e.status, e.method, e.path, []byte(e.body))
		equal(c.t, e.method+" "+e.path+" "+e.body, r.message(), e.message)
	}
}

// message returns the id of the reply's error, without its registry.
func (r reply) message() string {
	return strings.TrimPrefix(path.Ext(text(r.body, "error", "@Message.ExtendedInfo", "0", "MessageId")), ".")
}

// sendForm posts names and values in turn. A value that is a []byte is sent as a file.
func (c *client) sendForm(status int, uri string, parts ...any) reply {
	c.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(parts); i += 2 {
		name := parts[i].(string)
		switch value := parts[i+1].(type) {
		case string:
			ok(c.t, form.WriteField(name, value))
		case []byte:
			file, err := form.CreateFormFile(name, "image.bin")
			ok(c.t, err)
			_, err = file.Write(value)
			ok(c.t, err)
		}
	}
	ok(c.t, form.Close())
	return c.want(status, "POST", uri, body.Bytes(), "Content-Type", form.FormDataContentType())
}

func currentImage(b *sim.BMC, component string) []byte {
	firmware, _ := model.Named(b.Model()).Component(component)
	return sim.Image(b.Model(), component, firmware.Current)
}

func runsCurrent(b *sim.BMC, component string) bool {
	firmware, _ := model.Named(b.Model()).Component(component)
	return b.Firmware()[component] == firmware.Current
}

// serveImage returns the URL of a component's current image.
func serveImage(t *testing.T, b *sim.BMC, component string) string {
	t.Helper()
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(currentImage(b, component))
	}))
	t.Cleanup(files.Close)
	return files.URL + "/image.bin"
}

// restartHost takes any status of success, since an iLO's is not the others'.
func (c *client) restartHost(system string) {
	c.t.Helper()
	r, err := c.try("POST", system+"/Actions/ComputerSystem.Reset", object{"ResetType": "ForceRestart"})
	if err != nil || r.status >= http.StatusMultipleChoices {
		c.t.Fatalf("restart: status %d, error %v", r.status, err)
	}
}

// bootOption returns the reference of the first option whose name and device path have each of the parts.
func (c *client) bootOption(system string, parts ...string) string {
	c.t.Helper()
	for _, option := range items(c.get(system+"/BootOptions?$expand=."), "Members") {
		description, matches := text(option, "DisplayName")+text(option, "UefiDevicePath"), true
		for _, part := range parts {
			matches = matches && strings.Contains(description, part)
		}
		if matches {
			return text(option, "BootOptionReference")
		}
	}
	c.t.Fatalf("no boot option has %v", parts)
	return ""
}

func bootFirst(option string) string { return `{"Boot":{"BootOrder":["` + option + `"]}}` }

func TestOnlyAnACCycleStartsACPLDsImage(t *testing.T) {
	t.Parallel()
	const toCPLD = `{"Targets":["` + firmwares + `/CPLD_Motherboard"]}`
	for _, tt := range []struct{ model, parameters, action, resetType string }{
		{"sr670v2", `{}`, "LenovoComputerSystem.SystemReset", "ACPowerCycle"},
		{"sys821ge", toCPLD, "OemSystemExtensions.Reset", "ACCycle"},
	} {
		b, c := machine(t, tt.model, sim.Options{})
		c.pushCurrent(202, b, "cpldmb", tt.parameters)
		c.reset(system1, "ComputerSystem", "ForceOff")
		c.reset(system1, "ComputerSystem", "On")
		c.reset(manager1, "Manager", "GracefulRestart")
		c.want(400, "POST", system1+"/Actions/Oem/"+tt.action, object{"ResetType": "PowerCycle"})
		equal(t, tt.model+" before", runsCurrent(b, "cpldmb"), false)
		c.want(204, "POST", system1+"/Actions/Oem/"+tt.action, object{"ResetType": tt.resetType})
		equal(t, tt.model+" after", runsCurrent(b, "cpldmb"), true)
	}
}

func TestEveryHostHeedsLockdownExpiryAndSessionOnlyLogins(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Mixed: 1})
	for _, b := range s.Hosts() {
		c := s.client(b)
		c.header.Set("Connection", "close")
		manager := c.first("Managers")
		login := text(c.get(root), "Links", "Sessions", "@odata.id")

		b.SetFaults(sim.Faults{SessionsOnly: true, Lockdown: true})
		c.want(401, "GET", manager, nil)
		session := c.want(201, "POST", login, object{"UserName": c.username, "Password": c.password})
		c.username = ""
		c.header.Set("X-Auth-Token", session.header.Get("X-Auth-Token"))
		locked, expired := exchange{"PATCH", manager, someTime, 403, "InsufficientPrivilege"}, "PasswordChangeRequired"
		if b.ServiceTag != "" {
			locked.status, locked.message = 400, "SYS406"
		}
		c.exchange([]exchange{locked})

		if b.Model() == "r750" {
			expired = "SWC1908"
		}
		b.ExpirePassword()
		c.exchange([]exchange{{"GET", manager, "", 403, expired}})
	}
}

package sim_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/poll"
)

const (
	nvidiaSystem  = root + "/Systems/System_0"
	nvidiaManager = root + "/Managers/BMC_0"
	auxPowerReset = root + "/Chassis/BMC_0/Actions/Oem/NvidiaChassis.AuxPowerReset"
	toHGX         = `{"Targets":["/redfish/v1/Chassis/HGX_Chassis_0"]}`
)

// pushCurrent uploads the current image of a component in the standard's form.
func (c *client) pushCurrent(status int, b *sim.BMC, component, parameters string) reply {
	c.t.Helper()
	uri := text(c.get(root+"/UpdateService"), "MultipartHttpPushUri")
	return c.sendForm(status, uri, "UpdateParameters", parameters, "UpdateFile", currentImage(b, component))
}

// refusedAs checks the message of the BMC's latest refusal, without its registry.
func refusedAs(t *testing.T, b *sim.BMC, want string) {
	t.Helper()
	refusals := b.Refusals()
	if len(refusals) == 0 || !strings.HasSuffix(refusals[len(refusals)-1].MessageID, "."+want) {
		t.Errorf("the refusals are %v, want %s last", refusals, want)
	}
}

func TestTrayRefusesBadUpdateParameters(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Models: []string{"gb200"}, OldFirmware: 1})
	b := s.ofModel("gb200")
	c := s.client(b)
	for parameters, id := range map[string]string{
		`{"Oem":{}}`: "PropertyUnknown",
		`{"@Redfish.OperationApplyTime":"OnReset"}`:                                   "PropertyValueNotInList",
		`{"Targets":["/redfish/v1/Chassis/BMC_0"]}`:                                   "InvalidObject",
		`{"Targets":["` + firmwares + `/UEFI"]}`:                                      "InvalidObject",
		`{"Targets":["` + firmwares + `/FW_BMC_0","` + firmwares + `/HGX_FW_BMC_0"]}`: "InvalidObject",
	} {
		c.pushCurrent(400, b, "bmc", parameters)
		refusedAs(t, b, id)
	}
	c.want(400, "POST", root+"/UpdateService/update", sim.Image("gb200", "bmc", "9"), "Content-Type", "text/plain")
	c.want(404, "POST", root+"/UpdateService/Actions/UpdateService.SimpleUpdate", object{"ImageURI": "http://127.0.0.1/a"})
	equal(t, "flashes", b.Stats().Flashes, 0)
}

func TestTrayWritesAnImageOnlyWhereItsTargetsLead(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Models: []string{"gb200"}, OldFirmware: 1})
	b := s.ofModel("gb200")
	c := s.client(b)
	outcome := func(component, parameters string) string {
		return text(c.get(text(c.pushCurrent(202, b, component, parameters).body, "@odata.id")), "TaskState")
	}
	equal(t, "UEFI without a target", outcome("uefi", `{}`), "Exception")
	equal(t, "the BMC's image for the GPU board", outcome("bmc", toHGX), "Exception")
	equal(t, "UEFI for the GPU board", outcome("uefi", toHGX), "Completed")
	equal(t, "one CPLD", outcome("cpldmb", `{"Targets":["`+firmwares+`/FW_CPLD_1"]}`), "Completed")

	c.reset(nvidiaSystem, "ComputerSystem", "ForceOff")
	c.want(204, "POST", auxPowerReset, object{"ResetType": "AuxPowerCycle"})
	versions := s.client(b).reportedVersions(regexp.MustCompile("^FW_CPLD_"))
	equal(t, "CPLDs", strings.Join(versions, " "), "0.11.3.4 0.12.1.2 0.11.3.4 0.11.3.4")
	equal(t, "the component, with one member current", b.Firmware()["cpldmb"], "0.11.3.4")
}

func TestAnImageRunsOnlyAfterWhatItNeeds(t *testing.T) {
	t.Parallel()
	type step func(*client)
	system := func(resetType string) step {
		return func(c *client) { c.reset(c.first("Systems"), "ComputerSystem", resetType) }
	}
	resetBMC := func(c *client) { c.reset(c.first("Managers"), "Manager", "GracefulRestart") }
	cycleAC := func(c *client) { c.want(204, "POST", auxPowerReset, object{"ResetType": "AuxPowerCycle"}) }
	resetRoT := func(c *client) { c.reset(root+"/Chassis/Bluefield_ERoT", "Chassis", "GracefulRestart") }
	for _, tt := range []struct {
		model, component, parameters string
		tooLittle                    []step
		enough                       step
	}{
		{"gb200", "bmc", `{}`, []step{system("PowerCycle")}, resetBMC},
		{"gb200", "uefi", toHGX, []step{resetBMC}, system("ForceRestart")},
		{"gb200", "cpldmb", `{}`, []step{resetBMC, system("PowerCycle"), system("ForceOff")}, cycleAC},
		{"gh200", "gpu", `{}`, []step{resetBMC, system("ForceRestart")}, system("PowerCycle")},
		{"nvlink-switch", "bmc", `{}`, nil, resetBMC},
		{"bluefield2", "cec", `{}`, []step{resetBMC, system("PowerCycle")}, resetRoT},
	} {
		t.Run(tt.model+" "+tt.component, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, sim.Options{Models: []string{tt.model}, OldFirmware: 1})
			b := s.ofModel(tt.model)
			firmware, _ := model.Named(tt.model).Component(tt.component)
			s.client(b).pushCurrent(202, b, tt.component, tt.parameters)
			for _, act := range tt.tooLittle {
				act(s.client(b))
			}
			equal(t, "before", b.Firmware()[tt.component], firmware.Old)
			tt.enough(s.client(b))
			equal(t, "after", b.Firmware()[tt.component], firmware.Current)
		})
	}
}

func TestNVIDIASkipsTheRunningImageUnlessForced(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Models: []string{"nvlink-switch"}, FlashTime: time.Hour})
	b := s.ofModel("nvlink-switch")
	s.client(b).pushCurrent(202, b, "bmc", `{}`)
	equal(t, "flashing", b.Flashing(), false)
	s.client(b).pushCurrent(202, b, "bmc", `{"ForceUpdate":true}`)
	equal(t, "flashing when forced", b.Flashing(), true)
	s.client(b).pushCurrent(400, b, "bmc", `{}`)
	refusedAs(t, b, "UpdateInProgress")
}

func TestShelfIsUnavailableDuringAFlashAndThenRestarts(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Models: []string{"power-shelf"}, FlashTime: time.Hour})
	b := s.ofModel("power-shelf")
	s.client(b).push(202, sim.Image("power-shelf", "bmc", "r9"))
	s.client(b).push(503, sim.Image("power-shelf", "bmc", "r9"))
	b.FinishFlash()
	equal(t, "version", b.Firmware()["bmc"], "r9")
}

func TestOpenBMCRefusesTheTimeWhileNTPIsOn(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"gb200", "gh200", "nvlink-switch", "power-shelf", "bluefield3"} {
		s := newSite(t, sim.Options{Models: []string{name}, WrongClocks: 1})
		b := s.ofModel(name)
		c := s.client(b)
		manager, now := c.first("Managers"), object{"DateTime": time.Now().Format(time.RFC3339)}
		c.want(400, "PATCH", manager, now)
		refusedAs(t, b, "PropertyValueConflict")
		c.want(204, "PATCH", manager+"/NetworkProtocol", object{"NTP": object{"ProtocolEnabled": false}})
		c.want(204, "PATCH", manager, now)
		equal(t, name+"'s clock is right", b.ClockSkew().Abs() < time.Hour/2, true)
	}
}

func TestNVIDIAManagerStaysAwayAfterAShutdown(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Models: []string{"gh200"}})
	b := s.ofModel("gh200")
	s.client(b).reset(nvidiaManager, "Manager", "GracefulShutdown")
	equal(t, "answers", s.client(b).answers(), false)
}

func TestGH200sStandingOverrideWinsOverTheOrder(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Models: []string{"gh200"}})
	b := s.ofModel("gh200")
	c := s.client(b)
	var ref string
	for _, option := range items(c.get(nvidiaSystem+"/BootOptions?$expand=."), "Members") {
		if strings.Contains(text(option, "DisplayName"), "HTTPv4 (MAC:"+bare(b.BootMAC)) {
			ref = text(option, "BootOptionReference")
		}
	}
	bootWith := func(boot object) bool {
		c.want(204, "PATCH", nvidiaSystem+"/Settings", object{"Boot": boot})
		c.reset(nvidiaSystem, "ComputerSystem", "ForceRestart")
		return b.BootsFromNetwork()
	}
	equal(t, "with the port first", bootWith(object{"BootOrder": []string{ref}}), false)
	c.want(400, "PATCH", nvidiaSystem+"/Settings", object{"Boot": object{"BootSourceOverrideTarget": "UefiHttp"}})
	equal(t, "without the override", bootWith(object{"BootSourceOverrideEnabled": "Disabled"}), true)
	equal(t, "its entry names its DPU", bytes.Contains(s.Inventory(), []byte(b.DPUs[0].Serial)), true)
}

func TestBlueFieldFetchesABFBOnlyThroughRShim(t *testing.T) {
	t.Parallel()
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(sim.Image("bluefield3", "bfb", "DOCA_3"))
	}))
	defer files.Close()
	s := newSite(t, sim.Options{Hosts: 1, DPUs: 1})
	b := s.ofModel("bluefield3")
	c := s.client(b)
	const target = "redfish/v1/UpdateService/FirmwareInventory/DPU_OS"
	location := strings.TrimPrefix(files.URL, "http://") + "//os.bfb"
	pull := func(status int, uri string, targets ...string) string {
		action := object{"TransferProtocol": "HTTP", "ImageURI": uri, "Targets": targets}
		return text(c.want(status, "POST", root+"/UpdateService/Actions/UpdateService.SimpleUpdate", action).body, "@odata.id")
	}
	pull(404, location, target)
	c.want(204, "PATCH", root+"/Managers/Bluefield_BMC/Oem/Nvidia", object{"BmcRShim": object{"BmcRShimEnabled": true}})
	equal(t, "RShim", at(c.get(root+"/Managers/Bluefield_BMC/Oem/Nvidia"), "BmcRShim", "BmcRShimEnabled"), any(true))
	pull(400, location)
	pull(400, location, "/"+target)
	pull(400, location, "redfish/v1/UpdateService/FirmwareInventory/BMC_Firmware")
	equal(t, "with the scheme twice", text(c.get(pull(202, "http://"+location, target)), "TaskState"), "Exception")

	pull(202, location, target)
	poll.Until(t, "the installation ends", func() bool { return !b.Flashing() && !b.Booting() })
	equal(t, "OS", text(c.get(firmwares+"/DPU_OS"), "Version"), "DOCA_3")

	b.SetOldFirmware()
	pull(400, location, target)
	refusedAs(t, b, "ActionParameterNotSupported")
}

func TestBlueField2HasItsModeInTheBIOS(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Models: []string{"bluefield2"}, WrongMode: 1})
	host, b := s.Hosts()[0], s.ofModel("bluefield2")
	c := s.client(b)
	c.want(404, "POST", dpuSystem+"/Oem/Nvidia/Actions/Mode.Set", object{"Mode": "DpuMode"})
	c.want(400, "PATCH", dpuSystem+"/Bios/Settings", object{"Attributes": object{"NicMode": "Other"}})
	c.want(204, "PATCH", dpuSystem+"/Bios/Settings", object{"Attributes": object{"NicMode": "DpuMode"}})
	c.reset(dpuSystem, "ComputerSystem", "ForceRestart")
	equal(t, "after its own restart", text(c.get(dpuSystem+"/Bios"), "Attributes", "NicMode"), "NicMode")

	b.SetOldFirmware()
	equal(t, "on old firmware", text(c.want(500, "GET", dpuSystem+"/Bios", nil).body, "Attributes", "NicMode"), "NicMode")
	host.SetPoweredOn(false)
	host.SetPoweredOn(true)
	equal(t, "after the host was off", b.Mode(), inventory.ModeDPU)
}

package sim_test

import (
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
)

const (
	dellUpload     = updateService + "/MultipartUpload"
	idrac          = root + "/Managers/iDRAC.Embedded.1"
	dellAttributes = idrac + "/Oem/Dell/DellAttributes/iDRAC.Embedded.1"
	dellPending    = dellSystem + "/Bios/Settings"
	dellReset      = dellSystem + "/Actions/ComputerSystem.Reset"
	dellJob        = `{"TargetSettingsURI":"` + dellPending + `"}`
	dellSRIOV      = `{"Attributes":{"SriovGlobalEnable":"Enabled"}}`
)

func TestIDRAC9Refusals(t *testing.T) {
	t.Parallel()
	b, c := machine(t, "r750", sim.Options{FlashTime: time.Hour})
	c.exchange([]exchange{
		{"POST", dellReset, `{"ResetType":"On"}`, 409, "PSU501"},
		{"PATCH", dellPending, `{"Attributes":{"AcPwrRcvryDelay":"Immediate","AcPwrRcvryUserDelay":90}}`, 400, "SYS410"},
		{"PATCH", dellAttributes, `{"Attributes":{"NTPConfigGroup.1.NTPEnable":"Enabled"}}`, 200, ""},
		{"PATCH", idrac, someTime, 400, "PropertyNotWritable"},
		{"PATCH", dellAttributes, `{"Attributes":{"Lockdown.1.SystemLockdown":"Enabled"}}`, 200, ""},
		{"PATCH", dellPending, dellSRIOV, 400, "SYS406"},
		{"PATCH", dellAttributes, `{"Attributes":{"Lockdown.1.SystemLockdown":"Disabled"}}`, 200, ""},
		{"POST", dellReset, `{"ResetType":"ForceOff"}`, 204, ""},
		{"POST", dellReset, `{"ResetType":"GracefulRestart"}`, 409, "PSU502"},
	})
	for parameters, want := range map[string]string{
		`{"Targets":[]}`: "PropertyMissing",
		`{"Targets":["` + dellSystem + `"],"Oem":{}}`:     "PropertyValueNotInList",
		`{"@Redfish.OperationApplyTime":"Soon","Oem":{}}`: "PropertyValueNotInList",
	} {
		equal(t, parameters, c.pushCurrent(400, b, "bmc", parameters).message(), want)
	}
	c.pushCurrent(202, b, "bmc", `{"Oem":{}}`)
	equal(t, "busy", c.pushCurrent(503, b, "uefi", `{"Oem":{}}`).message(), "SYS518")
}

func TestIDRACHasOneConfigurationJobAtATime(t *testing.T) {
	t.Parallel()
	for name, port := range map[string]string{"r750": "NIC in Slot 5", "r630": "Integrated NIC 1 Port 1"} {
		b, c := machine(t, name, sim.Options{})
		order := bootFirst(c.bootOption(dellSystem, port))
		c.exchange([]exchange{
			{"PATCH", dellPending, dellSRIOV, 200, ""},
			{"POST", idrac + "/Jobs", dellJob, 200, ""},
			{"PATCH", dellSystem, order, 400, "SYS011"},
			{"POST", idrac + "/Jobs", dellJob, 400, "SYS011"},
			{"POST", dellReset, `{"ResetType":"ForceRestart"}`, 204, ""},
			// The order's own job takes the pending attributes with it.
			{"PATCH", dellPending, `{"Attributes":{"TpmSecurity":"On"}}`, 200, ""},
			{"PATCH", dellSystem, order, 200, ""},
			{"PATCH", dellPending, dellSRIOV, 400, "SYS011"},
			{"POST", dellReset, `{"ResetType":"ForceRestart"}`, 204, ""},
		})
		equal(t, name+"'s attributes", b.BIOS()["SriovGlobalEnable"] == "Enabled" && b.BIOS()["TpmSecurity"] == "On", true)
		equal(t, name+" boots from the network", b.BootsFromNetwork(), true)
	}
}

func TestIDRAC9WritesABIOSImageAtTheNextBoot(t *testing.T) {
	t.Parallel()
	const start = updateService + "/Actions/UpdateService.StartUpdate"
	b, c := machine(t, "r750", sim.Options{})
	c.want(400, "POST", start, object{})
	c.pushCurrent(202, b, "uefi", `{"@Redfish.OperationApplyTime":"OnStartUpdateRequest","Oem":{}}`)
	c.restartHost(dellSystem)
	task := c.want(202, "POST", start, object{}).header.Get("Location")
	equal(t, "job", text(c.get(task), "Oem", "Dell", "JobState"), "Scheduled")
	equal(t, "flashes", b.Stats().Flashes, 1)
	second := c.pushCurrent(202, b, "uefi", `{"@Redfish.OperationApplyTime":"OnReset","Oem":{}}`).header.Get("Location")
	equal(t, "a second job", text(c.get(second), "Oem", "Dell", "JobState"), "Failed")
	equal(t, "before the boot", runsCurrent(b, "uefi"), false)
	c.restartHost(dellSystem)
	equal(t, "after the boot", runsCurrent(b, "uefi"), true)
}

func TestIDRAC9CyclesACThroughItsBIOS(t *testing.T) {
	t.Parallel()
	b, c := machine(t, "r750", sim.Options{})
	c.exchange([]exchange{
		{"POST", dellReset, `{"ResetType":"FullPowerCycle"}`, 400, "PropertyValueNotInList"},
		{"PATCH", dellPending, `{"Attributes":{"PowerCycleRequest":"FullPowerCycle"}}`, 200, ""},
		{"POST", idrac + "/Jobs", dellJob, 200, ""},
		{"POST", dellReset, `{"ResetType":"PowerCycle"}`, 204, ""},
	})
	equal(t, "AC cycles", b.Stats().ACCycles, 1)
	equal(t, "on", b.PoweredOn(), true)
}

func TestIDRAC9TakesADemandedPasswordOnlyAsAnAttribute(t *testing.T) {
	t.Parallel()
	const account = root + "/AccountService/Accounts/2"
	_, c := machine(t, "r750", sim.Options{FactoryPasswords: true})
	c.exchange([]exchange{
		{"GET", account, "", 403, "SWC1908"},
		{"PATCH", account, `{"Password":"Another-password-1"}`, 403, "SWC1908"},
		{"PATCH", dellAttributes, `{"Attributes":{"Users.2.Password":"Another-password-1"}}`, 200, ""},
	})
	c.password = "Another-password-1"
	c.get(account)
}

func TestIDRAC8TakesNTPInAProfileAndAnImageInTwoSteps(t *testing.T) {
	t.Parallel()
	b, c := machine(t, "r630", sim.Options{})
	c.exchange([]exchange{
		{"PATCH", idrac, someTime, 400, "PropertyNotWritable"},
		{"PATCH", idrac + "/NetworkProtocol", `{"NTP":{"ProtocolEnabled":true}}`, 400, "PropertyNotWritable"},
		{"PATCH", dellAttributes, `{"Attributes":{"NTPConfigGroup.1.NTPEnable":"Enabled"}}`, 404, "ResourceMissingAtURI"},
	})
	c.want(202, "POST", idrac+"/Actions/Oem/EID_674_Manager.ImportSystemConfiguration", object{
		"ShareParameters": object{"Target": "IDRAC"},
		"ImportBuffer": `<SystemConfiguration><Component FQDD="iDRAC.Embedded.1">
			<Attribute Name="NTPConfigGroup.1#NTPEnable">Enabled</Attribute>
			<Attribute Name="NTPConfigGroup.1#NTP1">127.0.0.1</Attribute></Component></SystemConfiguration>`,
	})
	equal(t, "skew", b.ClockSkew(), 0)

	c.sendForm(428, firmwares, "file", currentImage(b, "bmc"))
	c.header.Set("If-Match", c.want(200, "GET", firmwares, nil).header.Get("ETag"))
	available := c.sendForm(201, firmwares, "file", currentImage(b, "bmc")).header.Get("Location")
	c.sendForm(412, firmwares, "file", currentImage(b, "bmc"))
	equal(t, "after the upload", runsCurrent(b, "bmc"), false)
	c.want(202, "POST", simpleUpdate, object{"ImageURI": available})
	equal(t, "after SimpleUpdate", runsCurrent(b, "bmc"), true)
}

package redfish_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

func newHostOf(t *testing.T, vendor string) *bmc {
	b := newHost(t)
	b.set("", "Vendor", vendor)
	return b
}

func bmcImage() redfish.Image {
	return redfish.Image{Component: "bmc", Name: "x.bin", File: strings.NewReader("image"), Size: 5}
}

func errorWith(id, text string) string {
	return fmt.Sprintf(`{"error":{"@Message.ExtendedInfo":[{"MessageId":%q,"Message":%q}]}}`, id, text)
}

func TestBusyAndLockdownAreToldFromABadWrite(t *testing.T) {
	b := newHost(t)
	b.edit("/UpdateService", func(o object) { o["MultipartHttpPushUri"], o["HttpPushUri"] = "/multi", "/plain" })
	c, r := b.loggedIn(), b.explore()
	for _, want := range []struct {
		status int
		body   string
		class  redfish.Class
	}{
		{409, "", redfish.ClassBusy},
		{400, `{"error":{"message":"An update is in progress."}}`, redfish.ClassBusy},
		{500, errorWith("IDRAC.2.7.SYS518", ""), redfish.ClassBusy},
		{400, errorWith("iLO.2.14.InvalidOperationForSystemState", ""), redfish.ClassBusy},
		{405, errorWith("SMC.1.0.OemFirmwareAlreadyInUpdateMode", ""), redfish.ClassBusy},
		{403, errorWith("IDRAC.2.8.SYS406", "System Lockdown mode is enabled."), redfish.ClassLockdown},
		{503, errorWith("Oem.1.0.X", "The system is in lockdown."), redfish.ClassLockdown},
		{400, errorWith("Base.1.8.PropertyUnknown", "The property LockdownMode is unknown."), redfish.ClassRedfish},
		{400, errorWith("Update.1.0.VerificationFailed", "The image is not signed."), redfish.ClassRedfish},
	} {
		b.on("POST /multi", answer(want.status, want.body))
		b.on("POST /Systems/s/Actions/ComputerSystem.Reset", answer(want.status, want.body))
		_, err := c.Flash(t.Context(), r, bmcImage())
		equal(t, "upload refused", classed(t, err, want.class).Refused(), true)
		equal(t, "reset refused", classed(t, c.SetPower(t.Context(), r, redfish.PowerOff), want.class).Refused(), true)
		equal(t, "requests", len(b.sent()), 2)
	}
}

func TestALockdownIsFoundWhereARefusalDoesNotNameIt(t *testing.T) {
	for vendor, lock := range map[string]func(*bmc){
		"Dell": func(b *bmc) {
			b.set("/Managers/bmc/Attributes", "Attributes", object{"Lockdown.1.SystemLockdown": "Enabled"})
		},
		"Supermicro": func(b *bmc) { b.set("/Managers/bmc/Oem/Supermicro/SysLockdown", "SysLockdownEnabled", true) },
	} {
		b := newHostOf(t, vendor)
		b.on("POST /Managers/bmc/Actions/Manager.Reset", answer(400, ""))
		b.add("/TaskService/Tasks/1", object{"TaskState": "Exception"})
		c, r := b.loggedIn(), b.explore()
		wantClass(t, c.ResetBMC(t.Context(), r), redfish.ClassRedfish)
		lock(b)
		wantClass(t, c.ResetBMC(t.Context(), r), redfish.ClassLockdown)
		task, err := c.Task(t.Context(), v1+"/TaskService/Tasks/1")
		must(t, err)
		equal(t, "obstacle", task.Obstacle, redfish.ClassLockdown)
	}
}

func TestAFailedTaskSaysWhetherTheBMCWasBusy(t *testing.T) {
	b := newHost(t)
	c := b.loggedIn()
	for messages, want := range map[string]redfish.Class{
		`{"Severity":"Critical","Resolution":"Wait for background copy operation to complete."},{"Message":"Aborted"}`: redfish.ClassBusy,
		`{"Message":"A job for the device is already present."}`:                                                       redfish.ClassBusy,
		`{"Message":"An update is in progress."},{"Severity":"Critical","Message":"Bad signature."}`:                   "",
		`{"MessageId":"Update.1.0.UpdateInProgress"}`:                                                                  "",
	} {
		b.on("GET /task", answer(200, `{"TaskState":"Exception","Messages":[`+messages+`]}`))
		task, err := c.Task(t.Context(), v1+"/task")
		must(t, err)
		equal(t, messages, task.Obstacle, want)
	}
}

func TestAnIDRACsJobStandsInForItsPurgedTask(t *testing.T) {
	b := newHostOf(t, "Dell")
	b.add("/Managers/iDRAC.Embedded.1/Jobs/JID_1", object{"JobState": "Failed", "Message": "Bad package."})
	c := b.loggedIn()
	for id, want := range map[string]redfish.Task{
		"JID_1": {State: redfish.TaskFailed, Message: "Bad package."},
		"JID_2": {State: redfish.TaskGone},
	} {
		task, err := c.Task(t.Context(), v1+"/TaskService/Tasks/"+id)
		must(t, err)
		equal(t, id, task, want)
	}
}

func TestAnIDRAC8InstallsWhatWasUploaded(t *testing.T) {
	const listing, install = "/UpdateService/FirmwareInventory", "/UpdateService/Actions/Oem/DellUpdateService.Install"
	b := newHostOf(t, "Dell")
	b.set("/UpdateService", "HttpPushUri", v1+listing)
	b.set(listing, "@odata.etag", `"7"`)
	b.on("POST "+listing, inTurn(answer(201, "", "Location", v1+listing+"/Available-1-2"), answer(500, "")))
	b.on("POST "+install, answer(202, "", "Location", v1+"/TaskService/Tasks/JID_1"))
	c, r := b.loggedIn(), b.explore()
	task, err := c.Flash(t.Context(), r, bmcImage())
	must(t, err)
	equal(t, "task", task, v1+"/TaskService/Tasks/JID_1")
	equal(t, "condition", b.changes()[0].header.Get("If-Match"), `"7"`)
	equal(t, "install", b.changes()[1].body, `{"InstallUpon":"Now","SoftwareIdentityURIs":["`+v1+listing+`/Available-1-2"]}`)

	_, err = c.Flash(t.Context(), r, bmcImage())
	equal(t, "a failed upload flashes nothing", refused(t, err), true)
}

func TestAnILOUploadBorrowsASession(t *testing.T) {
	const sessions = "/SessionService/Sessions"
	b := newHostOf(t, "HPE")
	b.set("", "Links", object{"Sessions": ref(sessions)})
	b.set("/UpdateService", "HttpPushUri", "/cgi-bin/uploadFile")
	b.on("*", func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost && r.URL.Path == v1+sessions {
			return answer(201, `{"Key":"t0ken"}`, "X-Auth-Token", "t0ken", "Location", v1+sessions+"/1")(w, r)
		}
		return r.Header.Get("X-Auth-Token") == "t0ken" && answer(200, "")(w, r)
	})
	var transcript string
	r := b.explore()
	c := b.loggedIn(func(config *redfish.Config) {
		config.OnExchange = func(e redfish.Exchange) { transcript += fmt.Sprintln(e) }
	})
	_, err := c.Flash(t.Context(), r, bmcImage())
	must(t, err)
	changes := b.changes()
	equal(t, "requests", len(changes), 3)
	upload := changes[1]
	equal(t, "cookie", upload.header.Get("Cookie"), "sessionKey=t0ken")
	fields := fieldsOf(t, upload.header.Get("Content-Type"), upload.body)
	equal(t, "fields", []string{fields[0], fields[2]}, []string{"sessionKey=t0ken", "file=image"})
	equal(t, "logout", changes[2].method+" "+changes[2].path, "DELETE "+sessions+"/1")
	_, err = c.Power(t.Context(), r)
	must(t, err)
	equal(t, "login", c.LoginState(), redfish.LoginAccepted)

	equal(t, "upload in the transcript", strings.Contains(transcript, "(the 5 bytes of x.bin)"), true)
	for _, secret := range []string{"t0ken", string(goodLogin.Password)} {
		equal(t, secret+" in the transcript", strings.Contains(transcript, secret), false)
	}
}

func TestATranscriptHidesWhatIsNamedLikeASecret(t *testing.T) {
	b := newHost(t)
	b.on("GET /x", answer(200, `{"SNMPCommunity": "a\"b","ImageURI":"http://h/x?sig=1","Name":"kept"}`))
	var last redfish.Exchange
	c := b.loggedIn(func(config *redfish.Config) { config.OnExchange = func(e redfish.Exchange) { last = e } })
	_, err := c.Read(t.Context(), v1+"/x")
	must(t, err)
	equal(t, "exchange", last, redfish.Exchange{
		Request: redfish.Request{Method: "GET", Path: v1 + "/x"}, Status: 200,
		Body: `{"SNMPCommunity": "***","ImageURI":"http://h/x?***","Name":"kept"}`,
	})
}

func TestABFBWaitsForRShim(t *testing.T) {
	const oem = "/Managers/bmc/Oem/Nvidia"
	b := newDPU(t, "BlueField-2")
	b.set("/UpdateService", "Actions", object{"#UpdateService.SimpleUpdate": object{"target": v1 + "/pull"}})
	b.set(oem, "BmcRShim", object{"BmcRShimEnabled": false})
	c, r := b.loggedIn(), b.explore()
	_, err := c.Flash(t.Context(), r, fetched("os.bfb", "uefi"))
	equal(t, "refused", classed(t, err, redfish.ClassBusy).Refused(), true)
	equal(t, "changes", b.sent(), []string{"PATCH " + oem + ` {"BmcRShim":{"BmcRShimEnabled":true}}`})

	b.set(oem, "BmcRShim", object{"BmcRShimEnabled": true})
	_, err = c.Flash(t.Context(), r, fetched("os.bfb", "uefi"))
	must(t, err)
	equal(t, "changes", b.sent(), []string{`POST /pull {"ImageURI":"127.0.0.9//os.bfb",` +
		`"Targets":["redfish/v1/UpdateService/FirmwareInventory/DPU_OS"],"TransferProtocol":"HTTP"}`})
}

func TestOnlyAHostThatIsOffGetsAnACCycle(t *testing.T) {
	b := newHostOf(t, "Dell")
	b.set("/Chassis/c", "Actions", object{"Oem": object{"#DellOemChassis.ExtendedReset": object{"target": v1 + "/ac"}}})
	c, r := b.loggedIn(), b.explore()
	equal(t, "refused while on", refused(t, c.SetPower(t.Context(), r, redfish.PowerACCycle)), true)
	b.set("/Systems/s", "PowerState", "Off")
	must(t, c.SetPower(t.Context(), r, redfish.PowerShutdown))
	must(t, c.SetPower(t.Context(), r, redfish.PowerACCycle))
	equal(t, "changes", b.sent(), []string{`POST /ac {"ResetType":"PowerCycle"}`})
}

func TestAGracefulActionNeverForces(t *testing.T) {
	b := newHost(t)
	b.set("/Systems/s", "Actions", object{"#ComputerSystem.Reset": object{
		"ResetType@Redfish.AllowableValues": []string{"On", "ForceOff", "ForceRestart"},
	}})
	c, r := b.loggedIn(), b.explore()
	equal(t, "shutdown refused", refused(t, c.SetPower(t.Context(), r, redfish.PowerShutdown)), true)
	equal(t, "restart refused", refused(t, c.SetPower(t.Context(), r, redfish.PowerGracefulRestart)), true)
	equal(t, "changes", b.sent(), nil)
}

func TestAnUnreadMemberMayHaveTheWantedName(t *testing.T) {
	const members = "/UpdateService/FirmwareInventory/"
	b := newHost(t)
	b.add(members+"1", object{"Name": "Power Supply", "Version": "1.0"})
	b.add(members+"2", object{"Name": "Power Supply", "Version": "0.9"})
	b.add(members+"3", object{"Name": "Software Inventory", "Version": "2.0"})
	b.on("GET "+members+"2", answer(500, ""))
	c := b.loggedIn()
	read, err := c.FirmwareMatching(t.Context(), regexp.MustCompile("^BMC$").MatchString)
	must(t, err)
	equal(t, "firmware", read.Firmware, []inventory.Firmware{
		{ID: "1", Version: "1.0", Name: "Power Supply"}, {ID: "3", Version: "2.0"}, {ID: "BMC", Version: "3.1"},
	})
	_, err = c.FirmwareMatching(t.Context(), regexp.MustCompile("^Power Supply$").MatchString)
	wantClass(t, err, redfish.ClassRedfish)
}

func TestTheScopeOfAFlashFollowsTheDriver(t *testing.T) {
	parts := []string{"A", "B"}
	for vendor, want := range map[string]redfish.FlashScope{
		"Dell":       {Parts: parts, AwaitsBoot: true},
		"AMI":        {Parts: parts[:1]},
		"Supermicro": {Parts: parts[:1], StopsSystem: true},
	} {
		equal(t, vendor, redfish.ScopeOf(&inventory.Report{Vendor: vendor}, pushed("cpld", parts...)), want)
	}
}

func TestAModelThatHangsInARestartIsOfferedNone(t *testing.T) {
	b := newHostOf(t, "Lenovo")
	b.set("/Systems/s", "SKU", "7D9RCTOLWW")
	c, r := b.loggedIn(), b.explore()
	status, err := c.PowerStatus(t.Context(), r)
	must(t, err)
	equal(t, "offers", status.Offers, []redfish.PowerAction{redfish.PowerOff, redfish.PowerOn, redfish.PowerShutdown})
	equal(t, "refused", refused(t, c.SetPower(t.Context(), r, redfish.PowerRestart)), true)
	equal(t, "changes", b.sent(), nil)
}

func TestEachFormOfAPushWithoutACapture(t *testing.T) {
	for vendor, want := range map[string]string{
		"LITE-ON": `{}`,
		"OpenBMC": `{"@Redfish.OperationApplyTime":"Immediate","Targets":["` + v1 + `/Managers/bmc"]}`,
		"Acme":    `{"@Redfish.OperationApplyTime":"Immediate","Targets":[]}`,
	} {
		b := newHostOf(t, vendor)
		b.set("/UpdateService", "MultipartHttpPushUri", "/multi")
		_, err := b.loggedIn().Flash(t.Context(), b.explore(), bmcImage())
		must(t, err)
		push := b.changes()[0]
		equal(t, vendor, fieldsOf(t, push.header.Get("Content-Type"), push.body)[0], "UpdateParameters="+want)
	}
}

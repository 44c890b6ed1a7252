package redfish_test

import (
	"bytes"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// sent returns the changes that have arrived since it was last called.
func (b *bmc) sent() (lines []string) {
	for _, s := range b.changes() {
		lines = append(lines, s.method+" "+s.path+" "+s.body)
	}
	b.with(func() { b.log = nil })
	return lines
}

func TestPatchFindsThePreconditionThatTheBMCTakes(t *testing.T) {
	const account = "/AccountService/Accounts/7"
	for name, c := range map[string]struct {
		// etags are what successive reads show, and accepts is the If-Match that works.
		etags   [2]string
		accepts string
		want    []string
	}{
		"as given":       {[2]string{`W/"a"`, `W/"a"`}, `W/"a"`, []string{`W/"a"`}},
		"stale":          {[2]string{`W/"a"`, `W/"b"`}, `W/"b"`, []string{`W/"a"`, `W/"b"`}},
		"own is refused": {[2]string{`W/"a"`, `W/"a"`}, "*", []string{`W/"a"`, "*"}},
		"none is shown":  {[2]string{}, "*", []string{"", "*"}},
		"wants none":     {[2]string{`"a"`, `"a"`}, "", []string{`"a"`, "*", ""}},
		"nothing works":  {[2]string{`"a"`, `"b"`}, "never", []string{`"a"`, `"b"`, "*", ""}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newHost(t)
			b.set(account, "@odata.etag", c.etags[0])
			b.on("PATCH "+account, func(w http.ResponseWriter, r *http.Request) bool {
				b.set(account, "@odata.etag", c.etags[1])
				switch r.Header.Get("If-Match") {
				case c.accepts:
					return false
				case "":
					return answer(428, "")(w, r)
				}
				return answer(412, "")(w, r)
			})
			if err := b.loggedIn().ChangePassword(t.Context(), newPassword); c.accepts == "never" {
				equal(t, "refused", classed(t, err, redfish.ClassRedfish).Refused(), true)
			} else {
				must(t, err)
			}
			var got []string
			for _, s := range b.changes() {
				got = append(got, s.header.Get("If-Match"))
			}
			equal(t, "conditions", got, c.want)
		})
	}
}

func TestPostIsSentOnceAndSaysIfRefused(t *testing.T) {
	for name, c := range map[string]struct {
		answer  route
		refused bool
	}{
		"400": {answer(400, ""), true}, "501": {answer(501, ""), true}, "503": {answer(503, ""), true},
		"500": {answer(500, ""), false}, "hang-up": {hangUp, false}, "307": {answer(307, "", "Location", v1+"/x"), false},
	} {
		t.Run(name, func(t *testing.T) {
			b := newHost(t)
			b.on("POST /Managers/bmc/Actions/Manager.Reset", c.answer)
			equal(t, "refused", refused(t, b.loggedIn().ResetBMC(t.Context(), b.explore())), c.refused)
			equal(t, "posts", len(b.changes()), 1)
		})
	}
}

func TestSetPower(t *testing.T) {
	b := newHost(t)
	b.set("/Systems/s", "Actions", object{"#ComputerSystem.Reset": object{
		"target": v1 + "/kick", "ResetType@Redfish.AllowableValues": []string{"ForceOn", "PowerCycle", "Nmi"},
	}})
	c, r := b.loggedIn(), b.explore()
	must(t, c.SetPower(t.Context(), r, redfish.PowerOn))
	must(t, c.SetPower(t.Context(), r, redfish.PowerRestart))
	equal(t, "refusal of what is not allowed", refused(t, c.SetPower(t.Context(), r, redfish.PowerOff)), true)
	b.set("/Systems/s", "PowerState", "Off")
	state, err := c.Power(t.Context(), r)
	must(t, err)
	equal(t, "state", state, inventory.PowerOff)
	must(t, c.SetPower(t.Context(), r, redfish.PowerRestart))
	for _, r.Kind = range []inventory.Kind{inventory.KindSwitch, inventory.KindPowerShelf} {
		equal(t, "refusal by kind", refused(t, c.SetPower(t.Context(), r, redfish.PowerOn)), true)
	}
	equal(t, "changes", b.sent(), []string{`POST /kick {"ResetType":"PowerCycle"}`, `POST /kick {"ResetType":"ForceOn"}`})
}

func TestUpload(t *testing.T) {
	b := newHost(t)
	b.edit("/UpdateService", func(o object) { o["MultipartHttpPushUri"], o["HttpPushUri"] = "/multi", "/plain" })
	b.on("POST /multi", inTurn(
		answer(202, `{"@odata.id":"/redfish/v1/TaskService/Tasks/4"}`, "Location", "/monitor/4"), answer(405, "")))
	b.on("POST /plain", answer(202, "", "Location", b.server.URL+"/monitor/5"))
	image := bytes.Repeat([]byte("image\r\n--"), 30_000)
	c := b.loggedIn()

	task, err := c.Upload(t.Context(), `dir/b"mc.bin`, bytes.NewReader(image), int64(len(image)))
	must(t, err)
	equal(t, "task", task, v1+"/TaskService/Tasks/4")
	post := b.changes()[0]
	equal(t, "length", post.header.Get("Content-Length"), strconv.Itoa(len(post.body)))
	_, parameters, err := mime.ParseMediaType(post.header.Get("Content-Type"))
	must(t, err)
	form, err := multipart.NewReader(strings.NewReader(post.body), parameters["boundary"]).ReadForm(1 << 20)
	must(t, err)
	equal(t, "parameters", decode(t, []byte(form.Value["UpdateParameters"][0]))["@Redfish.OperationApplyTime"], "Immediate")
	equal(t, "name", form.File["UpdateFile"][0].Filename, "b_mc.bin")
	file, err := form.File["UpdateFile"][0].Open()
	must(t, err)
	got, err := io.ReadAll(file)
	must(t, err)
	equal(t, "image intact", bytes.Equal(got, image), true)

	task, err = c.Upload(t.Context(), "bmc.bin", bytes.NewReader(image), int64(len(image)))
	must(t, err)
	equal(t, "task of the plain push", task, "/monitor/5")
	equal(t, "plain image intact", b.changes()[2].body == string(image), true)

	_, err = c.Upload(t.Context(), "short.bin", strings.NewReader("abc"), 4)
	wantClass(t, err, redfish.ClassRedfish)
}

func TestSimpleUpdate(t *testing.T) {
	b := newHost(t)
	b.set("/UpdateService", "Actions", object{"#UpdateService.SimpleUpdate": object{"target": v1 + "/pull"}})
	b.on("POST /pull", answer(202, "", "Location", v1+"/TaskService/Tasks/9"))
	task, err := b.loggedIn().SimpleUpdate(t.Context(), "http://127.0.0.9/os.bfb")
	must(t, err)
	equal(t, "task", task, v1+"/TaskService/Tasks/9")
	equal(t, "changes", b.sent(), []string{`POST /pull {"ImageURI":"127.0.0.9//os.bfb",` +
		`"Targets":["redfish/v1/UpdateService/FirmwareInventory/DPU_OS"],"TransferProtocol":"HTTP"}`})
}

func TestTaskOutcomes(t *testing.T) {
	b := newHost(t)
	c := b.loggedIn()
	for _, want := range []struct {
		answer route
		task   redfish.Task
	}{
		{answer(200, `{"TaskState":"Pending","Messages":[{"Message":"a"},{"Message":"b"}]}`), redfish.Task{State: redfish.TaskRunning, Message: "b"}},
		{answer(202, ""), redfish.Task{State: redfish.TaskRunning}},
		{answer(204, ""), redfish.Task{State: redfish.TaskSucceeded}},
		{answer(200, `{"TaskState":"Completed","TaskStatus":"OK"}`), redfish.Task{State: redfish.TaskSucceeded}},
		{answer(200, `{"TaskState":"Killed"}`), redfish.Task{State: redfish.TaskFailed}},
		{
			answer(200, `{"TaskState":"Completed","TaskStatus":"Critical","Messages":[{"Message":"bad","Severity":"Critical"},{"Message":"done"}]}`),
			redfish.Task{State: redfish.TaskDoubtful, Message: "bad"},
		},
		{answer(404, ""), redfish.Task{State: redfish.TaskGone}},
	} {
		b.on("GET /task", want.answer)
		got, err := c.Task(t.Context(), v1+"/task")
		must(t, err)
		equal(t, "task", got, want.task)
	}
}

func TestRunningTask(t *testing.T) {
	b := newHost(t)
	c := b.loggedIn()
	for _, step := range []struct{ id, state, want string }{
		{"11", "Completed", ""}, {"9", "Running", v1 + "/TaskService/Tasks/9"}, {"10", "New", v1 + "/TaskService/Tasks/10"},
	} {
		b.add("/TaskService/Tasks/"+step.id, object{"TaskState": step.state})
		got, err := c.RunningTask(t.Context())
		must(t, err)
		equal(t, "task", got, step.want)
	}
}

func TestFirmwareIsWholeOrAnError(t *testing.T) {
	b := newHost(t)
	b.set("/UpdateService", "FirmwareInventory", ref("/Elsewhere"))
	b.on("GET /UpdateService/FirmwareInventory", answer(404, ""))
	b.add("/Elsewhere/BIOS", object{"Version": "2 "})
	c := b.loggedIn()
	got, err := c.Firmware(t.Context())
	must(t, err)
	equal(t, "firmware", got, []inventory.Firmware{{ID: "BIOS", Version: "2"}})
	b.on("GET /Elsewhere/BIOS", answer(500, ""))
	_, err = c.Firmware(t.Context())
	wantClass(t, err, redfish.ClassRedfish)
}

func TestBIOS(t *testing.T) {
	b := newHost(t)
	b.set("/Systems/s/Bios", "@Redfish.Settings", object{"SettingsObject": ref("/next")})
	b.set("/next", "Attributes", object{"Turbo": "On", "Cores": 4, "Secret": nil})
	c, r := b.loggedIn(), b.explore()
	current, pending, err := c.BIOS(t.Context(), r)
	must(t, err)
	equal(t, "current", current, object{"Turbo": "On", "Cores": int64(8), "Quiet": false})
	equal(t, "pending", pending, object{"Cores": int64(4)})

	must(t, c.SetBIOS(t.Context(), r, object{"Turbo": "On", "Cores": int64(4)}))
	must(t, c.SetBIOS(t.Context(), r, object{"Turbo": "On", "Cores": int64(8), "Quiet": true}))
	equal(t, "changes", b.sent(), []string{`PATCH /next {"Attributes":{"Cores":8,"Quiet":true}}`})

	b.on("PATCH /next", inTurn(
		answer(200, `{"error":{"@Message.ExtendedInfo":[{"MessageId":"iLO.2.15.SystemResetRequired","Severity":"Warning"}]}}`),
		answer(200, `{"@Message.ExtendedInfo":[{"MessageId":"Base.1.8.PropertyUnknown"}]}`)))
	must(t, c.SetBIOS(t.Context(), r, object{"Quiet": true}))
	equal(t, "refusal of a change taken in part", refused(t, c.SetBIOS(t.Context(), r, object{"Quiet": true, "Typo": true})), false)
}

func TestDPUModeThroughTheBIOS(t *testing.T) {
	b := newDPU(t, "Bluefield 2 SmartNIC Main Card")
	must(t, b.loggedIn().SetDPUMode(t.Context(), b.explore(), inventory.ModeDPU))
	equal(t, "changes", b.sent(), []string{`PATCH /Systems/Bluefield/Bios {"Attributes":{"NicMode":"DpuMode"}}`})
}

func TestNetworkBoot(t *testing.T) {
	const device = "PciRoot(0x1)/Pci(0x2,0x0)"
	for name, option := range map[string]object{
		"MAC in the path": {"UefiDevicePath": "Pci(0x9,0x0)/MAC(00005E005311,0x1)"},
		"MAC in the name": {"DisplayName": "PXE - 00-00-5e-00-53-11"},
		"NIC's id":        {"DisplayName": "PXE: NIC.Slot.2-1"},
		"NIC's path":      {"UefiDevicePath": device + "/IPv4(0.0.0.0)"},
		"related item":    {"RelatedItem": []any{ref("/Systems/s/EthernetInterfaces/NIC.Slot.2-1")}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newHost(t)
			order := func(path string, entries ...string) {
				b.set(path, "Boot", object{"BootOrder": entries, "BootOptions": ref("/Options")})
			}
			order("/Systems/s", "disk", "near", "net")
			b.set("/Systems/s", "@Redfish.Settings", object{"SettingsObject": ref("/next")})
			b.add("/Systems/s/NICs/NIC.Slot.2-1", object{"MACAddress": "00:00:5e:00:53:11", "UefiDevicePath": device})
			b.add("/Options/near", object{"DisplayName": "PXE: NIC.Slot.2-10", "UefiDevicePath": device + "0"})
			b.add("/Options/net", option)
			c, r, port := b.loggedIn(), b.explore(), mac(t, "00:00:5e:00:53:11")

			wantBoot(t, c, r, mac(t, "00:00:5e:00:53:10"), redfish.BootNoOption)
			wantBoot(t, c, r, port, redfish.BootOther)
			must(t, c.SetNetworkBoot(t.Context(), r, port))
			order("/next", "net", "disk", "near")
			wantBoot(t, c, r, port, redfish.BootPending)
			must(t, c.SetNetworkBoot(t.Context(), r, port))
			order("/Systems/s", "net", "disk", "near")
			wantBoot(t, c, r, port, redfish.BootFirst)
			equal(t, "changes", b.sent(), []string{`PATCH /next {"Boot":{"BootOrder":["net","disk","near"]}}`})
		})
	}
}

func wantBoot(t *testing.T, c *redfish.Client, r *inventory.Report, port inventory.MAC, want redfish.BootState) {
	t.Helper()
	got, err := c.NetworkBoot(t.Context(), r, port)
	must(t, err)
	equal(t, "boot state", got, want)
}

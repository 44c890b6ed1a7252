package redfish_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

var bothDPUs = []string{"CARD-0001", "CARD-0002"}

func TestUnknownVendorIsReadByTheStandard(t *testing.T) {
	card := func(id string) inventory.Device {
		return inventory.Device{ID: id, Serial: "CARD-000" + id, PartNumber: "900-9D3B6-00CV", Chassis: "c"}
	}
	port := mac(t, "00:00:5e:00:53:10")
	equal(t, "report", newHost(t).explore(), &inventory.Report{
		Kind: inventory.KindHost, Vendor: "Acme", Model: "A1", Power: inventory.PowerOn,
		SystemID: "s", SystemPath: v1 + "/Systems/s", Serial: "HOST-0001", ChassisID: "c", ChassisSerial: "CASE-0001",
		ManagerID: "bmc", ManagerPath: v1 + "/Managers/bmc", BMCMAC: mac(t, "00:00:5e:00:53:01"), BMCFirmware: "3.1",
		HostMACs: []inventory.MAC{port}, NICs: []inventory.NIC{{ID: "1", MAC: port, LinkUp: true}},
		DPUs: []inventory.Device{card("1"), card("2")}, PCIeDevices: []inventory.Device{card("1"), card("2")},
		ChassisDevices: []inventory.Device{card("1")},
		Firmware:       []inventory.Firmware{{ID: "BMC", Version: "3.1"}}, Warnings: []string{},
	})
}

func TestClockSkewMindsTheZone(t *testing.T) {
	shown := time.Date(2019, 12, 31, 22, 0, 0, 0, time.UTC).Unix()
	before := time.Now().Unix()
	report, err := newHost(t).tryExplore()
	must(t, err)
	if readAt := shown - *report.ClockSkewSeconds; readAt < before || readAt > time.Now().Unix() {
		t.Errorf("skew = %d s", *report.ClockSkewSeconds)
	}
}

func TestSlowFirmwareInventoryCostsOnlyAWarning(t *testing.T) {
	b := newHost(t)
	b.on("GET /UpdateService/FirmwareInventory", hang)
	report := b.explore(func(c *redfish.Config) { c.FirmwareTimeout = 20 * time.Millisecond })
	equal(t, "incomplete", report.FirmwareIncomplete, true)
	equal(t, "warnings", len(report.Warnings), 1)
	equal(t, "DPUs", serials(report.DPUs), bothDPUs)
}

func TestFirmwareOutlastsTheRequestTimeout(t *testing.T) {
	const timeout = time.Second
	t.Parallel()
	b := newHost(t)
	b.on("GET /UpdateService/FirmwareInventory", func(http.ResponseWriter, *http.Request) bool {
		time.Sleep(timeout * 3 / 2)
		return false
	})
	equal(t, "entries", len(b.explore(func(c *redfish.Config) { c.RequestTimeout = timeout }).Firmware), 1)
	equal(t, "reads", b.reads("/UpdateService/FirmwareInventory"), 1)
}

func TestDPUGetsItsPFMACDespiteASlowFirmwareInventory(t *testing.T) {
	b := newDPU(t, "Bluefield 2 SmartNIC Main Card")
	b.on("GET /UpdateService/FirmwareInventory", hang)
	report := b.explore(func(c *redfish.Config) { c.FirmwareTimeout = 20 * time.Millisecond })
	equal(t, "PF MAC", report.DPU.PFMAC, mac(t, "00:00:5e:00:53:20"))
}

func TestExpandedMemberThatLacksFieldsIsReadAgain(t *testing.T) {
	b := newHost(t)
	want := b.explore()
	b.with(func() {
		b.inline = func(member object) any {
			if member["SerialNumber"] == "CARD-0002" {
				delete(member, "SerialNumber")
			}
			return member
		}
	})
	equal(t, "report", b.explore(), want)
	equal(t, "reads of the whole member", b.reads("/Chassis/c/PCIe/1"), 0)
	equal(t, "reads of the thin member", b.reads("/Chassis/c/PCIe/2"), 1)
}

func TestBrokenExpandIsGivenUp(t *testing.T) {
	for name, broken := range map[string]route{
		"400":        answer(400, ""),
		"501":        answer(501, ""),
		"cut short":  answer(200, `{"Members":[{"@odata.id":"/redfish/v1/Cha`),
		"no members": answer(200, `{"Members@odata.count":1,"Members":[]}`),
		"no links":   answer(200, `{"Members":[{"Name":"x"}]}`),
		"hang-up":    hangUp,
	} {
		t.Run(name, func(t *testing.T) {
			b := newHost(t)
			want := b.explore()
			b.with(func() { b.log = nil })
			b.on("*", func(w http.ResponseWriter, r *http.Request) bool { return r.URL.RawQuery != "" && broken(w, r) })
			equal(t, "report", b.explore(), want)
			equal(t, "later tries", len(b.requests(func(s seen) bool { return s.query != "" && s.path != "/Chassis" })), 0)
		})
	}
}

func TestPagesAndShuffledMembers(t *testing.T) {
	b := newHost(t)
	want := b.explore()
	b.edit("/Chassis/c/PCIe", func(o object) {
		o["Members"], o["Members@odata.nextLink"] = []any{ref("/Chassis/c/PCIe/2")}, v1+"/more?skip=1"
	})
	b.set("/more", "Members", []any{ref("/Chassis/c/PCIe/1/"), ref("/Chassis/c/PCIe/2")})
	equal(t, "report", b.explore(), want)

	b.set("/more", "Members@odata.nextLink", v1+"/more?skip=1")
	equal(t, "incomplete after a circle", b.explore().DevicesIncomplete, true)
}

func TestBootingDPUIsNotReady(t *testing.T) {
	for name, bios := range map[string]route{
		"empty": answer(200, `{"Attributes":{}}`), "null": answer(200, `{"Attributes":null}`), "absent": answer(404, ""),
	} {
		t.Run(name, func(t *testing.T) {
			b := newDPU(t, "Bluefield 3 SmartNIC Main Card")
			b.on("GET /Systems/Bluefield/Bios", inTurn(bios))
			_, err := b.tryExplore()
			wantClass(t, err, redfish.ClassNotReady)
			equal(t, "mode once booted", b.explore().DPU.Mode, inventory.ModeNIC)
		})
	}
}

func TestDPUWithoutAModeIsStillReported(t *testing.T) {
	b := newDPU(t, "Bluefield 2 SmartNIC Main Card")
	b.set("/Systems/Bluefield/Bios", "Attributes", object{"Other": 1})
	equal(t, "details", *b.explore().DPU, inventory.DPUDetails{Generation: 2, PFMAC: mac(t, "00:00:5e:00:53:20")})
}

func TestFailedReadIsAWarningAndMayHideADPU(t *testing.T) {
	for path, incomplete := range map[string]bool{
		"/Chassis/c/PCIe": true, "/Chassis/c/PCIe/2": true, "/Chassis/c": true,
		"/Chassis/c/Adapters": false, "/Systems/s/NICs/1": false, "/Managers/bmc": false,
		"/UpdateService/FirmwareInventory": false,
	} {
		for _, status := range []int{403, 404, 500} {
			t.Run(fmt.Sprint(status, path), func(t *testing.T) {
				b := newHost(t)
				b.on("GET "+path, answer(status, ""))
				report := b.explore()
				equal(t, "incomplete", report.DevicesIncomplete, incomplete)
				if len(report.Warnings) != 1 || !strings.Contains(report.Warnings[0], path) {
					t.Errorf("warnings = %q", report.Warnings)
				}
			})
		}
	}
}

func TestSystemAndChassisListAreRequired(t *testing.T) {
	for _, path := range []string{"/Systems/s", "/Chassis"} {
		b := newHost(t)
		b.on("GET "+path, answer(500, ""))
		_, err := b.tryExplore()
		equal(t, "status", classed(t, err, redfish.ClassRedfish).Status, 500)
	}
}

func TestBadFieldsCostOnlyThemselves(t *testing.T) {
	b := newHost(t)
	b.on("GET /Systems/s", answer(200, "\xef\xbb\xbf"+`{"Id":7,"Manufacturer":["x"],"Links":"none","Temp":NaN,"PowerState":null,`+
		`"Model":" A\u001b[1\u0000\u202e`+"\xff\n"+`\/2 ","SKU":"`+strings.Repeat("é9", 500)+`","SerialNumber":48151623,}`))
	report := b.explore()
	equal(t, "fields", []string{report.SystemID, report.Vendor, report.Serial}, []string{"7", "Acme", "48151623"})
	equal(t, "SKU", report.SKU, strings.Repeat("é9", 85))
	equal(t, "model", report.Model, "A[1/2")
}

func TestCardsWithoutSerialsAreCountedOnce(t *testing.T) {
	b := newHost(t)
	b.set("/Chassis/c/PCIe/2", "SerialNumber", "N/A")
	b.add("/Chassis/c/Adapters/2", part("Mellanox", "", "900-9D3B6-00CV", ""))
	b.add("/Chassis/c/PCIe/3", plus(part("Mellanox", "", "MBF2", "CARD-0003"), object{"Status": object{"State": "Absent"}}))
	equal(t, "DPUs", serials(b.explore().DPUs), []string{"CARD-0001", ""})
}

func TestLinksStayOnTheBMC(t *testing.T) {
	other := newHost(t)
	for _, away := range []string{other.server.URL, "//" + other.address(), "http://" + other.address()} {
		b := newHost(t)
		b.set("/Chassis/c", "PCIeDevices", object{"@odata.id": away + v1 + "/Chassis/c/PCIe"})
		b.on("GET /Systems/s/NICs", answer(307, "", "Location", away+v1+"/Systems/s/NICs"))
		report := b.explore()
		equal(t, "warnings", len(report.Warnings), 2)
		equal(t, "incomplete", report.DevicesIncomplete, true)
	}
	other.with(func() { equal(t, "connections to the other service", other.connections, 0) })

	b := newHost(t)
	b.set("/Systems/s", "EthernetInterfaces", object{"@odata.id": v1 + "/a b\r\nX: y"})
	b.on("GET /a b\r\nX: y", answer(308, "", "Location", b.server.URL+v1+"/Systems/s/NICs"))
	equal(t, "NICs behind a redirect to the BMC itself", len(b.explore().NICs), 1)
}

func TestFloodsAreCutOff(t *testing.T) {
	members := func(n int) string {
		return `{"Members":[` + strings.Repeat(`{"@odata.id":"/x"},`, n) + `]}`
	}
	for name, flood := range map[string]route{
		"endless body": func(w http.ResponseWriter, _ *http.Request) bool {
			for chunk := slices.Repeat([]byte(" "), 1<<16); ; {
				if _, err := w.Write(chunk); err != nil {
					return true
				}
			}
		},
		"headers": answer(200, "{}", "X-Filler", strings.Repeat("x", 1<<17)),
		"nesting": answer(200, strings.Repeat("[", 1000)),
		"values":  answer(200, "["+strings.Repeat("1,", 1<<20)+"1]"),
		"members": answer(200, members(2000)),
		"pages": func(w http.ResponseWriter, r *http.Request) bool {
			return answer(200, fmt.Sprintf(`{"Members":[],"Members@odata.nextLink":"%s?%sx"}`, r.URL.Path, r.URL.RawQuery))(w, r)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newHost(t)
			b.on("GET /Systems/s/NICs", flood)
			_, err := b.tryExplore()
			wantClass(t, err, redfish.ClassTooLarge)
		})
	}
}

func TestRequestsAreBudgeted(t *testing.T) {
	b := newHost(t)
	for _, collection := range []string{"/Systems/s/NICs", "/Chassis/c/PCIe", "/Chassis/c/Adapters"} {
		var members []any
		for i := range 1000 {
			members = append(members, ref(fmt.Sprint(collection, "/x", i)))
		}
		b.set(collection, "Members", members)
	}
	c := b.loggedIn()
	_, err := c.Explore(t.Context())
	wantClass(t, err, redfish.ClassTooLarge)
	equal(t, "requests", c.Requests(), 2002)
}

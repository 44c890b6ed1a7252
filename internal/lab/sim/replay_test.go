package sim_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/capturetest"
)

// label is what expected.json says of a capture.
type label struct {
	Kind          inventory.Kind
	SystemID      string `json:"system_id"`
	Serial        string
	ChassisSerial string   `json:"chassis_serial"`
	ManagerID     string   `json:"manager_id"`
	Interface     string   `json:"bmc_interface"`
	MAC           string   `json:"bmc_mac"`
	HostMACs      []string `json:"host_mac_list"`
	DPUs          []struct {
		Serial string
		URIs   []string
	} `json:"dpu_serials"`
	Expand bool
}

// walk reads what an inventory needs, without $expand, and returns the bodies by path.
func walk(fetch func(path string) []byte) map[string][]byte {
	bodies := map[string][]byte{}
	var visit func(path string)
	visit = func(path string) {
		path = strings.TrimSuffix(path, "/")
		if path == "" || bodies[path] != nil {
			return
		}
		bodies[path] = fetch(path)
		var body object
		_ = json.Unmarshal(bodies[path], &body)
		for _, member := range members(body) {
			visit(member)
		}
		for _, key := range []string{"Systems", "Managers", "Chassis", "EthernetInterfaces", "NetworkAdapters", "PCIeDevices", "UpdateService", "FirmwareInventory"} {
			visit(text(body, key, "@odata.id"))
		}
	}
	visit(root)
	return bodies
}

func (c *client) walk() map[string][]byte {
	return walk(func(path string) []byte {
		r, err := c.try("GET", path, nil)
		ok(c.t, err)
		return r.raw
	})
}

func joined(bodies map[string][]byte) string {
	var all strings.Builder
	for _, body := range bodies {
		all.Write(body)
	}
	return strings.ToLower(all.String())
}

func TestReplayOfEveryCapture(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(filepath.Join(capturetest.Dir(t), "expected.json"))
	ok(t, err)
	var labels map[string]label
	ok(t, json.Unmarshal(data, &labels))
	dpuTree := capturetest.Load(t, "bluefield3-dpu")

	for name, l := range labels {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, sim.Options{Replay: []sim.Replay{{Host: capturetest.Load(t, name), DPU: dpuTree, Count: 2}}})
			equal(t, "BMCs", len(s.BMCs()), 2*(1+len(l.DPUs)))
			b, twin := s.BMCs()[0], s.BMCs()[1+len(l.DPUs)]
			c := s.client(b)
			equal(t, "kind", b.Kind, l.Kind)
			if l.Serial != "" {
				equal(t, "serial", text(c.get(root+"/Systems/"+l.SystemID), "SerialNumber"), b.Serial)
			}
			if l.MAC != "" {
				port := c.get(root + "/Managers/" + l.ManagerID + "/EthernetInterfaces/" + url.PathEscape(l.Interface))
				equal(t, "BMC MAC", strings.ToLower(text(port, "MACAddress")), b.MAC.String())
			}

			all := joined(c.walk())
			for _, foreign := range append(l.HostMACs, l.MAC, twin.Serial, twin.MAC.String(), "\ue000") {
				if foreign != "" && strings.Contains(all, strings.ToLower(foreign)) {
					t.Errorf("the replay shows %q", foreign)
				}
			}
			for i, reported := range l.DPUs {
				for _, uri := range reported.URIs {
					equal(t, uri, text(c.get(uri), "SerialNumber"), b.DPUs[i].Serial)
				}
				equal(t, "the DPU's own serial", text(s.client(b.DPUs[i]).get(dpuSystem), "SerialNumber"), b.DPUs[i].Serial)
				equal(t, "the host lists the DPU's port", strings.Contains(all, b.DPUs[i].PFMAC.String()), len(l.HostMACs) > 0)
			}

			if l.Expand {
				equal(t, "members are expanded", text(c.get(root+"/Chassis?$expand=.($levels=1)"), "Members", "0", "Id") != "", true)
			} else {
				c.want(http.StatusNotImplemented, "GET", root+"/Chassis?$expand=.", nil)
			}
		})
	}
}

func TestReplayedDPUShowsItsPortsAndMode(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Replay: []sim.Replay{{Host: capturetest.Load(t, "bluefield3-dpu"), Count: 1}}})
	b := s.BMCs()[0]
	c := s.client(b)
	guid := strings.ReplaceAll(text(c.get(root+"/UpdateService/FirmwareInventory/DPU_SYS_IMAGE"), "Version"), ":", "")
	equal(t, "host port", guid[:6]+guid[10:], strings.ReplaceAll(b.PFMAC.String(), ":", ""))
	oob := slices.ContainsFunc(items(c.get(dpuSystem+"/BootOptions?$expand=."), "Members"), func(option any) bool {
		return strings.Contains(text(option, "DisplayName"), "OOB") && strings.Contains(text(option, "UefiDevicePath"), bare(b.OOBMAC))
	})
	equal(t, "a boot option names the OOB port", oob, true)
	b.SetMode(inventory.ModeNIC)
	equal(t, "mode", text(c.get(dpuSystem+"/Bios"), "Attributes", "NicMode"), "NicMode")
}

func bare(mac inventory.MAC) string {
	return strings.ToUpper(strings.ReplaceAll(mac.String(), ":", ""))
}

func TestReplayWithoutDPUTree(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Replay: []sim.Replay{{Host: capturetest.Load(t, "nvidia-gb200"), Count: 1}}})
	equal(t, "BMCs", len(s.BMCs()), 1)
	b := s.BMCs()[0]
	c := s.client(b)
	equal(t, "tray serial", text(c.get(root+"/Chassis/Chassis_0/Assembly"), "Assemblies", "0", "SerialNumber"), b.Serial)
	risers := func() int { return strings.Count(strings.Join(members(c.get(root+"/Chassis")), " "), "Riser") }
	equal(t, "reported DPUs", risers(), 2)
	b.SetFaults(sim.Faults{HideDPUs: 1})
	equal(t, "reported DPUs with one hidden", risers(), 1)
}

func TestModelsWeighAsMuchAsTheCaptures(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1, DPUs: 1, Racks: 1})
	for model, name := range map[string]string{
		"r750": "dell-r750-bf2", "bluefield3": "bluefield3-dpu", "gb200": "nvidia-gb200",
		"nvlink-switch": "nvidia-nvlink-switch", "power-shelf": "liteon-power-shelf",
	} {
		recorded := walk(compact(capturetest.Load(t, name)))
		simulated := s.client(s.oneOfEach()[model]).walk()
		got, want := len(joined(simulated)), len(joined(recorded))
		t.Logf("%s: %d resources and %d bytes; the capture has %d and %d", model, len(simulated), got, len(recorded), want)
		if got < want*9/10 || got > want*11/10 || len(simulated) < len(recorded)*9/10 || len(simulated) > len(recorded)*11/10 {
			t.Errorf("%s is more than a tenth off its capture", model)
		}
	}
}

func compact(tree capture.Tree) func(string) []byte {
	return func(path string) []byte {
		var out bytes.Buffer
		_ = json.Compact(&out, tree[path])
		return out.Bytes()
	}
}

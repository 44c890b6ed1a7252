package sim_test

import (
	"crypto/tls"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
)

const (
	devices   = root + "/Chassis/System.Embedded.1/PCIeDevices"
	firmwares = root + "/UpdateService/FirmwareInventory"
)

func TestExpand(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1, DPUs: 1})
	b := s.Hosts()[0]
	dell, dpu := s.client(b), s.client(b.DPUs[0])
	for query, want := range map[string][2]bool{".": {true, false}, "~": {false, true}, "*($levels=1)": {true, true}} {
		system := dell.get(dellSystem + "?$expand=" + query)
		equal(t, query, [2]bool{at(system, "Bios", "Id") != nil, at(system, "Links", "Chassis", "0", "Id") != nil}, want)
	}
	dell.want(400, "GET", devices+"?$expand=.($levels=2)", nil)
	dell.want(400, "GET", devices+"?$skip=-1", nil)
	nested := dpu.get(root + "/Managers?%24expand=.(%24levels=3)")
	equal(t, "three levels down", text(nested, "Members", "0", "EthernetInterfaces", "Members", "0", "MACAddress"), b.DPUs[0].MAC.String())

	member := func() object { return at(dell.get(devices+"?$expand=."), "Members", "0").(object) }
	b.SetFaults(sim.Faults{ThinExpand: true})
	equal(t, "properties of a thin member", len(member()), 4)
	b.SetFaults(sim.Faults{IgnoreExpand: true})
	equal(t, "properties of a link", len(member()), 1)
	b.SetFaults(sim.Faults{NoExpand: true})
	equal(t, "advertised", at(dell.get(root), "ProtocolFeaturesSupported", "ExpandQuery", "NoLinks"), any(false))
	dell.want(501, "GET", devices+"?$expand=.", nil)
}

func TestPaging(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1, DPUs: 1})
	c := s.client(s.Hosts()[0])
	want := members(c.get(devices))
	s.Hosts()[0].SetFaults(sim.Faults{PageSize: 5})
	var got []string
	pages := 0
	for next := devices + "?$expand=."; next != ""; pages++ {
		page := c.get(next)
		equal(t, "count", at(page, "Members@odata.count"), any(13.0))
		equal(t, "expanded", text(page, "Members", "0", "Manufacturer") != "", true)
		got, next = append(got, members(page)...), text(page, "Members@odata.nextLink")
	}
	if pages != 3 || !slices.Equal(got, want) {
		t.Errorf("%d pages hold %v, want 3 with %v", pages, got, want)
	}
}

func TestDellQuirks(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1, DPUs: 2})
	b := s.Hosts()[0]
	c := s.client(b)
	equal(t, "links to 14 devices", len(items(c.get(dellSystem), "PCIeDevices")), 19)
	padded, _ := at(c.get(devices+"/177-0"), "SerialNumber").(string)
	equal(t, "padded serial", strings.HasPrefix(padded, b.DPUs[0].Serial+" "), true)
	port := c.get(dellSystem + "/EthernetInterfaces/NIC.Slot.5-1")
	equal(t, "boot port", text(port, "MACAddress"), strings.ToUpper(b.BootMAC.String()))
	equal(t, "base MAC", text(s.client(b.DPUs[0]).get(dpuSystem+"/Oem/Nvidia"), "BaseMAC"), bare(b.BootMAC))
}

func TestReadFaults(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1, DPUs: 2})
	b, dpu := s.Hosts()[0], s.Hosts()[0].DPUs[0]
	c := s.client(b)

	b.SetFaults(sim.Faults{Busy: 2, Broken: map[string]int{"177-0": 500}})
	c.want(503, "GET", root, nil)
	c.want(503, "GET", root, nil)
	c.get(devices)
	c.want(500, "GET", devices+"/177-0", nil)
	c.want(500, "GET", devices+"?$expand=.", nil)

	b.SetFaults(sim.Faults{HideDPUs: 1})
	equal(t, "DPUs shown", reportedDPUs(c), dpu.Serial)
	c.reset(c.first("Managers"), "Manager", "GracefulRestart")
	equal(t, "DPUs shown after a reset", reportedDPUs(c), serials(b.DPUs...))

	b.SetFaults(sim.Faults{Flood: true})
	if _, tooLong := errors.AsType[*http.MaxBytesError](c.discard(root, 32<<20)); !tooLong {
		t.Error("the flood ended")
	}

	dpu.SetFaults(sim.Faults{BIOSMissing: true})
	c = s.client(dpu)
	equal(t, "mode", text(c.get(dpuSystem+"/Oem/Nvidia"), "Mode"), "")
	equal(t, "attributes", len(at(c.get(dpuSystem+"/Bios"), "Attributes").(object)), 0)
}

func TestFaultsThatNeverAnswer(t *testing.T) {
	t.Parallel()
	for _, proxy := range []bool{true, false} {
		s := newSite(t, sim.Options{Hosts: 1, Proxy: proxy})
		b := s.Hosts()[0]
		for _, faults := range []sim.Faults{{Hang: true}, {Latency: time.Hour}, {SlowFirmware: time.Hour}} {
			b.SetFaults(faults)
			c := s.client(b)
			c.http.Timeout = 100 * time.Millisecond
			if _, err := c.try("GET", firmwares, nil); !os.IsTimeout(err) {
				t.Errorf("%+v: got %v, want a timeout", faults, err)
			}
		}
		s.client(b).get(dellSystem)
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1})
	b := s.Hosts()[0]
	c := s.client(b)
	presented := func(suites ...uint16) string {
		conn, err := tls.Dial("tcp", strings.TrimPrefix(c.base, "https://"), &tls.Config{InsecureSkipVerify: true, CipherSuites: suites})
		if err != nil {
			return ""
		}
		defer conn.Close()
		return string(conn.ConnectionState().PeerCertificates[0].Raw)
	}
	first := presented()
	b.NewCertificate()
	second := string(b.Certificate().Raw)
	c.reset(c.first("Managers"), "Manager", "GracefulRestart")
	if first == "" || first == second || presented() != second {
		t.Error("want a new certificate, which outlasts a reset")
	}
	b.SetFaults(sim.Faults{RSAKeyExchange: true})
	if presented() != "" || presented(tls.TLS_RSA_WITH_AES_128_GCM_SHA256) == "" {
		t.Error("want a handshake with RSA key exchange, and no other")
	}
}

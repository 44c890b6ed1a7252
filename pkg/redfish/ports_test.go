package redfish_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/inventory"
)

const (
	portOne = "00:00:5e:00:53:10"
	portTwo = "00:00:5e:00:53:11"
)

// newPlainHost is a server without DPUs, with one adapter, and one interface that has link.
func newPlainHost(t testing.TB) *bmc {
	b := newHost(t)
	for _, card := range []string{"PCIe/1", "PCIe/2", "Adapters/1"} {
		b.set("/Chassis/c/"+card, "PartNumber", "MCX75")
	}
	return b
}

// portsOf describes each port that may be booted from.
func portsOf(r *inventory.Report) []string {
	var ports []string
	for _, n := range r.NICs {
		if !n.ToBMC {
			link := map[[2]bool]string{{true, false}: "up", {false, true}: "down", {false, false}: "unknown"}
			ports = append(ports, fmt.Sprint(n.MAC, " ", link[[2]bool{n.LinkUp, n.LinkDown}], " ", n.BootPlace))
		}
	}
	return ports
}

func TestPortsAreFoundOnAdapters(t *testing.T) {
	t.Parallel()
	const adapter = "/Chassis/c/Adapters/1"
	for name, fit := range map[string]func(*bmc){
		"Ports": func(b *bmc) {
			b.set(adapter, "Ports", ref("/P"))
			b.add("/P/1", object{"LinkStatus": "LinkDown", "Ethernet": object{"AssociatedMACAddresses": []any{portOne}}})
			b.add("/P/2", object{"LinkStatus": "LinkUp", "Ethernet": object{"AssociatedMACAddresses": []any{portTwo}}})
		},
		"NetworkPorts": func(b *bmc) {
			b.set(adapter, "NetworkPorts", ref("/P"))
			b.add("/P/1", object{"LinkStatus": "Down", "AssociatedNetworkAddresses": []any{portOne}})
			b.add("/P/2", object{"LinkStatus": "Up", "AssociatedNetworkAddresses": []any{portTwo}})
			b.add("/P/3", object{"ActiveLinkTechnology": "InfiniBand", "AssociatedNetworkAddresses": []any{"00005E005312"}})
		},
		"NetworkDeviceFunctions": func(b *bmc) {
			b.set(adapter, "Ports", ref("/P"))
			b.add("/P/1", object{"LinkStatus": "NoLink"})
			b.add("/P/2", object{"LinkStatus": "LinkUp"})
			b.set(adapter, "NetworkDeviceFunctions", ref("/F"))
			b.add("/F/a", object{"Ethernet": object{"MACAddress": portOne}, "PhysicalPortAssignment": ref("/P/1")})
			b.add("/F/b", object{
				"Ethernet": object{"MACAddress": "00:00:00:00:00:00", "PermanentMACAddress": portTwo},
				"Links":    object{"PhysicalNetworkPortAssignment": ref("/P/2")},
			})
		},
	} {
		for withDPUs, newBMC := range map[bool]*bmc{true: newHost(t), false: newPlainHost(t)} {
			t.Run(fmt.Sprint(name, " with DPUs ", withDPUs), func(t *testing.T) {
				b := newBMC
				fit(b)
				b.explore()
				equal(t, "reads while the system lists a port", b.reads("/P")+b.reads("/F"), 0)

				b.edit("/Systems/s/NICs", func(o object) { o["Members"], o["Members@odata.count"] = []any{}, 0 })
				r := b.explore()
				equal(t, "ports", portsOf(r), []string{portOne + " down 0", portTwo + " up 0"})
				equal(t, "host MACs", r.HostMACs, []inventory.MAC{mac(t, portOne), mac(t, portTwo)})
			})
		}
	}
}

func TestTheLinkToTheBMCIsKnownUnderAnyName(t *testing.T) {
	t.Parallel()
	const link = "/Systems/s/NICs/2"
	const usbPath = "PciRoot(0x0)/Pci(0x14,0x0)/USB(0xA,0x0)/MAC(00005E005311,0x0)"
	for name, disguise := range map[string]func(*bmc){
		"name":        func(b *bmc) { b.set(link, "Name", "iLO Virtual NIC") },
		"description": func(b *bmc) { b.set(link, "Description", "Ethernet over USB") },
		"device path": func(b *bmc) { b.set(link, "UefiDevicePath", usbPath) },
		"boot option": func(b *bmc) {
			b.set("/Systems/s", "Boot", object{"BootOrder": []any{"A"}, "BootOptions": ref("/Options")})
			b.add("/Options/A", object{"DisplayName": "PXE", "UefiDevicePath": usbPath})
		},
		"manager's host interface": func(b *bmc) {
			b.add("/Managers/bmc/HostInterfaces/1", object{"HostEthernetInterfaces": ref("/Inward")})
			b.set("/Inward", "Members", []any{ref(link)})
			b.add("/Managers/bmc/HostInterfaces/2", object{"HostEthernetInterfaces": ref("/Systems/s/NICs")})
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newPlainHost(t)
			b.set("/Systems/s/NICs/1", "LinkStatus", nil)
			b.add(link, object{"MACAddress": portTwo, "LinkStatus": "LinkUp"})
			disguise(b)
			equal(t, "ports", portsOf(b.explore()), []string{portOne + " unknown 0"})
		})
	}
}

func TestBootOrderRanksThePorts(t *testing.T) {
	t.Parallel()
	b := newPlainHost(t)
	b.set("/Systems/s", "Boot", object{"BootOrder": []any{"D", "C", "B", "A"}, "BootOptions": ref("/Options")})
	b.add("/Options/A", object{"DisplayName": "PXE", "UefiDevicePath": "Pci(0x0,0x0)/MAC(00005E005310,0x1)"})
	b.add("/Options/B", object{"DisplayName": "PXE " + strings.ToUpper(portTwo), "UefiDevicePath": ""})
	b.add("/Options/C", object{"DisplayName": "PXE (MAC:00005E005312)", "BootOptionEnabled": false})
	b.add("/Options/D", object{"DisplayName": "NVMe 241147900A8C 1"})
	b.explore()
	equal(t, "reads while one port has link", b.reads("/Options"), 0)

	b.set("/Systems/s/NICs/1", "LinkStatus", "LinkDown")
	r := b.explore()
	equal(t, "ports", portsOf(r), []string{portOne + " down 2", portTwo + " unknown 1"})
	equal(t, "host MACs", r.HostMACs, []inventory.MAC{mac(t, portOne)})

	b.on("GET /Options/B", answer(500, ""))
	equal(t, "ports with an option unread", portsOf(b.explore()), []string{portOne + " down 0"})
}

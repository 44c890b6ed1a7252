package redfish_test

import (
	"crypto/tls"
	"maps"
	"path"
	"testing"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/pkg/inventory"
)

func ref(p string) object { return object{"@odata.id": v1 + p} }

func mac(t testing.TB, s string) inventory.MAC {
	m, err := inventory.ParseMAC(s)
	must(t, err)
	return m
}

// add creates a resource and lists it in its collection, which it creates too.
func (b *bmc) add(p string, fields object) {
	b.edit(p, func(o object) {
		o["Id"] = path.Base(p)
		maps.Copy(o, fields)
	})
	b.edit(path.Dir(p), func(o object) {
		members, _ := o["Members"].([]any)
		o["Members"], o["Members@odata.count"] = append(members, ref(p)), len(members)+1
	})
}

func part(maker, model, number, serial string) object {
	return object{"Manufacturer": maker, "Model": model, "PartNumber": number, "SerialNumber": serial}
}

func plus(a, b object) object {
	maps.Copy(a, b)
	return a
}

// newService is a BMC with a manager, firmware and accounts, but no system or chassis yet.
func newService(t testing.TB, vendor, product string, options ...func(*tls.Config)) *bmc {
	b := serve(t, capture.Tree{}, options...)
	b.edit("", func(o object) {
		maps.Copy(o, object{
			"RedfishVersion": "1.15.0", "Vendor": vendor, "Product": product,
			"ProtocolFeaturesSupported": object{"ExpandQuery": object{"NoLinks": true, "Levels": true}},
			"Tasks":                     ref("/TaskService"),
		})
		for _, name := range []string{"Systems", "Chassis", "Managers", "UpdateService", "AccountService"} {
			o[name] = ref("/" + name)
		}
	})
	b.add("/Managers/bmc", object{
		"ManagerType": "BMC", "FirmwareVersion": "3.1", "DateTime": "2020-01-01T00:00:00+02:00",
		"EthernetInterfaces": ref("/Managers/bmc/NICs"), "NetworkProtocol": ref("/Managers/bmc/Protocols"),
	})
	b.add("/Managers/bmc/NICs/eth0", object{"MACAddress": "00:00:5E:00:53:01"})
	b.set("/Managers/bmc/Protocols", "NTP", object{"ProtocolEnabled": false})
	b.set("/UpdateService", "FirmwareInventory", ref("/UpdateService/FirmwareInventory"))
	b.add("/UpdateService/FirmwareInventory/BMC", object{"Version": "3.1"})
	b.set("/AccountService", "Accounts", ref("/AccountService/Accounts"))
	b.add("/AccountService/Accounts/1", object{"UserName": "guest"})
	b.add("/AccountService/Accounts/7", object{"UserName": "root", "@odata.etag": `W/"a"`})
	return b
}

// newHost is a server of an unknown make, with two DPUs.
func newHost(t testing.TB, options ...func(*tls.Config)) *bmc {
	b := newService(t, "Acme", "Acme BMC", options...)
	b.add("/Systems/s", plus(part("Acme", "A1", "", "HOST-0001"), object{
		"PowerState": "On", "Bios": ref("/Systems/s/Bios"), "EthernetInterfaces": ref("/Systems/s/NICs"),
		"Links": object{"Chassis": []any{ref("/Chassis/c")}, "ManagedBy": []any{ref("/Managers/bmc")}},
	}))
	b.set("/Systems/s/Bios", "Attributes", object{"Turbo": "On", "Cores": 8, "Quiet": false})
	b.add("/Systems/s/NICs/1", object{"MACAddress": "00:00:5E:00:53:10", "LinkStatus": "LinkUp"})
	b.add("/Chassis/c", plus(part("Acme", "A1", "", "CASE-0001"), object{
		"PCIeDevices": ref("/Chassis/c/PCIe"), "NetworkAdapters": ref("/Chassis/c/Adapters"),
	}))
	b.add("/Chassis/c/PCIe/1", part("Mellanox", "", "900-9D3B6-00CV", "CARD-0001  "))
	b.add("/Chassis/c/PCIe/2", part("Mellanox", "", "900-9D3B6-00CV", "CARD-0002"))
	b.add("/Chassis/c/Adapters/1", part("Mellanox", "", "900-9D3B6-00CV", "CARD-0001"))
	return b
}

// newDPU is a BlueField with old firmware, whose mode only its BIOS tells.
func newDPU(t testing.TB, model string) *bmc {
	b := newService(t, "Nvidia", "")
	b.add("/Systems/Bluefield", object{"SerialNumber": "CARD-0001", "Bios": ref("/Systems/Bluefield/Bios")})
	b.set("/Systems/Bluefield/Bios", "Attributes", object{"NicMode": "NicMode"})
	b.add("/Chassis/Card1", part("Nvidia", model, "MBF2H536C", "CARD-0001"))
	b.add("/UpdateService/FirmwareInventory/DPU_SYS_IMAGE", object{"Version": "0000:5e03:0000:5320"})
	return b
}

func serials(devices []inventory.Device) (all []string) {
	for _, d := range devices {
		all = append(all, d.Serial)
	}
	return all
}

package model

import (
	"fmt"
	"strings"

	"github.com/muster/muster/internal/lab/sim/tree"
)

// AMIUpdateProgress is the index of [tree.Own] for the vendor's part of the update service.
const AMIUpdateProgress = 0

// amiOwnPort is the port that a host without DPUs boots from.
const amiOwnPort = 1

// amiDocs returns what every MegaRAC BMC has. Its root names AMI, and not the maker of the machine.
func amiDocs(manager, system, enclosure, port, version string) docs {
	d := newDocs(1400, 5, object{"Vendor": "AMI", "Product": "AMI Redfish Server", "Oem": object{"Ami": object{}}})
	d.account("1", "admin")
	d.add(manager, "Manager.v1_14_0", 3000, object{
		"ManagerType": "BMC", "FirmwareVersion": version, "PowerState": "On", "Status": healthy(),
		"DateTime": "", "DateTimeLocalOffset": "+00:00", "UUID": tree.UUID.At(3).Text(),
		"EthernetInterfaces": d.collection(manager+"/EthernetInterfaces", "EthernetInterface"),
		"NetworkProtocol":    d.networkProtocol(manager),
		"Actions":            amiReset(d, manager, "Manager", "ForceRestart"),
		"Links":              object{"ManagerForServers": links(system), "ManagerInChassis": link(enclosure)},
	})
	d.managerPort(manager, port, tree.BMCMAC.Slot().In(tree.Upper).Text(), tree.Address.Text(), 1200)
	d.managerPort(manager, "usb0", tree.LocalMAC.At(0).In(tree.Upper).Text(), "", 700)
	return d
}

// amiReset returns the Actions of a resource that can be reset.
func amiReset(d docs, uri, kind string, types ...string) object {
	actions := d.describedReset(uri, kind, types...)
	child(actions, "#"+kind+".Reset")["@Redfish.OperationApplyTimeSupport"] = object{
		"SupportedValues": []string{"Immediate", "AtMaintenanceWindowStart"},
	}
	return actions
}

// amiSimpleUpdate returns the update service's Actions, with the parameters that all take and then the others.
func amiSimpleUpdate(d docs, protocols []string, others ...any) object {
	parameters := append([]any{
		parameter("ImageURI", true), parameter("TransferProtocol", true, protocols...),
		parameter("User", false), parameter("Password", false),
	}, others...)
	return object{"#UpdateService.SimpleUpdate": d.describedAction(
		updates+"/Actions/SimpleUpdate", updates+"/SimpleUpdateActionInfo", parameters...)}
}

// amiNetworkOption returns a boot option. Its protocol is "PXE" or "HTTP", and its version of IP 4 or 6.
func amiNetworkOption(name, device string, mac tree.Slot, protocol string, ip int) bootOption {
	path := device + "/MAC(" + mac.In(tree.Bare).Text() + ",0x1)/"
	if ip == 4 {
		path += "IPv4(0.0.0.0,0x0,DHCP,0.0.0.0,0.0.0.0,0.0.0.0)"
	} else {
		path += "IPv6(0000:0000:0000:0000:0000:0000:0000:0000,0x0,Static)"
	}
	if protocol == "HTTP" {
		path += "/Uri()"
	}
	return bootOption{"UEFI: " + name, path}
}

// amiBoot returns the system's Boot property. An option's id lacks the "Boot" of its reference.
func amiBoot(d docs, system string, options []bootOption) object {
	boot := d.boot(system, options)
	collection := system + "/BootOptions"
	uris := d.members(collection)
	d.collection(collection, "BootOption")
	for i, uri := range uris {
		option := d[uri]
		delete(d, uri)
		delete(option, "@odata.id")
		delete(option, "Id")
		switch path := options[i].devicePath; {
		case strings.HasSuffix(path, "/Uri()"):
			option["Alias"] = "UefiHttp"
		case strings.Contains(path, "/MAC("):
			option["Alias"] = "Pxe"
		}
		d.add(fmt.Sprintf("%s/%04X", collection, i), "BootOption.v1_0_4", 0, option)
	}
	return boot
}

package model

import (
	"fmt"
	"maps"

	"github.com/muster/muster/internal/lab/sim/tree"
)

const (
	systems   = Root + "/Systems"
	managers  = Root + "/Managers"
	chassis   = Root + "/Chassis"
	accounts  = Root + "/AccountService/Accounts"
	updates   = Root + "/UpdateService"
	firmwares = updates + "/FirmwareInventory"
)

// newDocs returns the root and the services that every model has. expandLevels is 0 without $expand.
func newDocs(size, expandLevels int, root object) docs {
	d := docs{}
	expands := expandLevels > 0
	expand := object{"ExpandAll": expands, "Levels": expands, "Links": expands, "NoLinks": expands}
	if expands {
		expand["MaxLevels"] = expandLevels
	}
	body := object{
		"Id": "RootService", "Name": "Service root", "RedfishVersion": "1.15.0", "UUID": tree.UUID.At(0).Text(),
		"Systems":  d.collection(systems, "ComputerSystem"),
		"Managers": d.collection(managers, "Manager"),
		"Chassis":  d.collection(chassis, "Chassis"),

		"AccountService": link(Root + "/AccountService"), "SessionService": link(Root + "/SessionService"),
		"UpdateService": link(updates), "Tasks": link(Root + "/TaskService"),
		"Links": object{"Sessions": link(Root + "/SessionService/Sessions")},
		"ProtocolFeaturesSupported": object{
			"ExpandQuery": expand, "ExcerptQuery": false, "FilterQuery": false, "OnlyMemberQuery": false, "SelectQuery": false,
		},
	}
	maps.Copy(body, root)
	// The root is padded outside Oem, whose keys tell clients the vendor.
	d.add(Root, "ServiceRoot.v1_15_0", 0, body)
	padded := maps.Clone(d[Root])
	delete(padded, "Oem")
	pad(padded, size)
	if extra := child(padded, "Oem"); extra != nil {
		child(d[Root], "Links")["Oem"] = extra
	}

	d.add(Root+"/SessionService", "SessionService.v1_1_8", 0, object{
		"ServiceEnabled": true, "SessionTimeout": 1800, "Sessions": link(Root + "/SessionService/Sessions"),
	})
	d.add(Root+"/TaskService", "TaskService.v1_2_0", 0, object{
		"ServiceEnabled": true, "DateTime": tree.Now.Text(), "Tasks": link(Tasks), "Status": healthy(),
	})
	d.add(Root+"/AccountService", "AccountService.v1_10_0", 1300, object{
		"ServiceEnabled": true, "AccountLockoutThreshold": 3, "Accounts": d.collection(accounts, "ManagerAccount"),
	})
	d.collection(firmwares, "SoftwareInventory")
	return d
}

func (d docs) account(id, username string) {
	d.add(accounts+"/"+id, "ManagerAccount.v1_8_0", 500, object{
		"Name": "Local user", "UserName": username, "Password": nil, "RoleId": "Administrator",
		"Enabled": username != "", "Locked": false, "PasswordChangeRequired": false, "AccountTypes": []string{"Redfish"},
	})
}

// updateService takes an empty multipart for a BMC that has only the plain push.
func (d docs) updateService(push, multipart string) {
	body := object{
		"ServiceEnabled": true, "Status": healthy(), "MaxImageSizeBytes": MaxImageSize,
		"FirmwareInventory": link(firmwares), "HttpPushUri": push,
	}
	size := 0
	if multipart != "" {
		size, body["MultipartHttpPushUri"] = 1400, multipart
		body["Actions"] = object{"#UpdateService.SimpleUpdate": object{
			"target": updates + "/Actions/UpdateService.SimpleUpdate",

			"TransferProtocol@Redfish.AllowableValues": []string{"HTTP"},
		}}
	}
	d.add(updates, "UpdateService.v1_11_0", size, body)
}

const MaxImageSize = 200 << 20

func (d docs) firmware(id, name, version string, size int) {
	d.add(firmwares+"/"+id, "SoftwareInventory.v1_4_0", size, object{
		"Name": name, "Version": version, "Updateable": true, "Status": healthy(),
	})
}

func (d docs) networkProtocol(manager string) object {
	return d.add(manager+"/NetworkProtocol", "ManagerNetworkProtocol.v1_7_0", 1000, object{
		"HTTPS": object{"Port": 443, "ProtocolEnabled": true}, "SSH": object{"Port": 22, "ProtocolEnabled": true},
		"Status": healthy(),
	})
}

// managerPort adds an interface of a BMC. An empty address is an internal link's.
func (d docs) managerPort(manager, id, mac, address string, size int) {
	addresses := []any{}
	if address != "" {
		addresses = append(addresses, object{"Address": address, "AddressOrigin": "DHCP"})
	}
	d.add(manager+"/EthernetInterfaces/"+id, "EthernetInterface.v1_6_0", size, object{
		"Name": "BMC network port", "MACAddress": mac, "InterfaceEnabled": true, "LinkStatus": "LinkUp",
		"IPv4Addresses": addresses, "IPv6Addresses": []any{}, "MTUSize": 1500, "SpeedMbps": 1000, "Status": healthy(),
	})
}

// bios adds the current and the pending settings, with made-up attributes up to count.
func (d docs) bios(system string, count int, attributes object) object {
	for i := len(attributes); i < count; i++ {
		attributes[fmt.Sprintf("PlatformOption%03d", i)] = []any{"Enabled", "Disabled", "Auto", int64(1)}[i%4]
	}
	uri := system + "/Bios"
	d.add(uri, "Bios.v1_2_0", 0, object{"Attributes": attributes, "@Redfish.Settings": settings(uri + "/Settings")})
	d.add(uri+"/Settings", "Bios.v1_2_0", 0, object{"Attributes": object{}})
	return link(uri)
}

func settings(uri string) object {
	return object{
		"@odata.type": "#Settings.v1_3_5.Settings", "SettingsObject": link(uri), "SupportedApplyTimes": []string{"OnReset"},
	}
}

func (d docs) secureBoot(system string) object {
	return d.add(system+"/SecureBoot", "SecureBoot.v1_1_0", 500,
		object{"SecureBootEnable": false, "SecureBootCurrentBoot": "Disabled"})
}

type bootOption struct{ name, devicePath string }

func diskOption(name string) bootOption {
	return bootOption{name, "HD(1,GPT," + tree.UUID.At(2).Text() + `,0x800,0x100000)/\EFI\BOOT\loader.efi`}
}

// networkOptions returns the four entries that EDK II firmware makes for a port.
func networkOptions(device string, mac tree.Slot) []bootOption {
	const v4, v6 = "IPv4(0.0.0.0)", "IPv6(0000:0000:0000:0000:0000:0000:0000:0000)"
	bare := mac.In(tree.Bare).Text()
	option := func(kind, protocol string) bootOption {
		return bootOption{"UEFI " + kind + " (MAC:" + bare + ")", device + "MAC(" + bare + ",0x1)/" + protocol}
	}
	return []bootOption{
		option("PXEv4", v4), option("PXEv6", v6), option("HTTPv4", v4+"/Uri()"), option("HTTPv6", v6+"/Uri()"),
	}
}

// boot adds the options and returns the system's Boot property, with them in that order.
func (d docs) boot(system string, options []bootOption) object {
	collection := d.collection(system+"/BootOptions", "BootOption")
	var order []string
	for i, o := range options {
		ref := fmt.Sprintf("Boot%04X", i)
		order = append(order, ref)
		d.add(system+"/BootOptions/"+ref, "BootOption.v1_0_4", 430, object{
			"BootOptionReference": ref, "BootOptionEnabled": true, "DisplayName": o.name, "UefiDevicePath": o.devicePath,
		})
	}
	return object{
		"BootOptions": collection, "BootOrder": order, "BootSourceOverrideMode": "UEFI",
		"BootSourceOverrideEnabled": "Disabled", "BootSourceOverrideTarget": "None",

		"BootSourceOverrideTarget@Redfish.AllowableValues": OverrideTargets(),
	}
}

func OverrideTargets() []string { return []string{"None", "Pxe", "UefiHttp", "Hdd", "BiosSetup"} }

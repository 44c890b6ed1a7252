package model

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/lab/sim/tree"
)

// openBMC builds what the models that run OpenBMC have in common.
type openBMC struct {
	docs
	system, manager string
}

func newOpenBMC(systemID, managerID string, rootSize, expandLevels int, root object) openBMC {
	o := openBMC{newDocs(rootSize, expandLevels, root), systems + "/" + systemID, managers + "/" + managerID}
	child(o.docs[Root], "Links")["ManagerProvidingService"] = link(o.manager)
	o.account("root", "root")
	o.updateService(updates+"/update", updates+"/update-multipart")
	delete(o.docs[updates], "Actions")
	o.docs[updates]["MultipartHttpPushUri@Redfish.OperationApplyTimeSupport"] = object{
		"SupportedValues": []string{"Immediate"},
	}
	return o
}

// systemResets are those that every OpenBMC offers. Some offer Nmi too.
var systemResets = []string{
	"On", "ForceOn", "ForceOff", "GracefulShutdown", "ForceRestart", "GracefulRestart", "PowerCycle",
}

// numbered returns the ids of n like parts.
func numbered(id string, n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = id + "_" + strconv.Itoa(i)
	}
	return ids
}

func (o openBMC) notUpdateable(ids ...string) {
	for _, id := range ids {
		o.docs[firmwares+"/"+id]["Updateable"] = false
	}
}

func (o openBMC) resetInfo(uri string, types ...string) string {
	o.add(uri, "ActionInfo.v1_1_2", 0, object{"Parameters": []any{
		object{"Name": "ResetType", "Required": true, "DataType": "String", "AllowableValues": types},
	}})
	return uri
}

// addAuxPowerReset gives a chassis NVIDIA's action for an AC cycle.
func (o openBMC) addAuxPowerReset(id string) {
	uri := chassis + "/" + id
	child(o.docs[uri], "Actions")["Oem"] = object{"#NvidiaChassis.AuxPowerReset": object{
		"target":              uri + "/Actions/Oem/NvidiaChassis.AuxPowerReset",
		"@Redfish.ActionInfo": o.resetInfo(uri+"/Oem/Nvidia/AuxPowerResetActionInfo", "AuxPowerCycle"),
	}}
}

// reset returns a Reset action whose values are listed in a resource of their own.
func (o openBMC) reset(uri, kind string, types ...string) object {
	return object{"#" + kind + ".Reset": object{
		"target": uri + "/Actions/" + kind + ".Reset", "@Redfish.ActionInfo": o.resetInfo(uri+"/ResetActionInfo", types...),
	}}
}

// addSystem links the system to the BMC's own board, as OpenBMC does, and not to the whole machine's chassis.
func (o openBMC) addSystem(board string, size int, extra object) {
	body := object{
		"SystemType": "Physical", "PowerState": "On", "Status": healthy(), "UUID": tree.UUID.At(1).Text(),
		"BootProgress": object{"LastState": "OSRunning"}, "LastResetTime": "",
		"Links": object{"Chassis": links(chassis + "/" + board), "ManagedBy": links(o.manager)},
	}
	maps.Copy(body, extra)
	if body["Actions"] == nil {
		body["Actions"] = o.reset(o.system, "ComputerSystem", slices.Concat(systemResets, []string{"Nmi"})...)
	}
	if boot := child(body, "Boot"); boot != nil {
		boot["BootSourceOverrideTarget@Redfish.AllowableValues"] = []string{
			"None", "Pxe", "Hdd", "Cd", "Diags", "BiosSetup", "Usb",
		}
		delete(boot, "BootSourceOverrideMode")
		o.add(o.system+"/Settings", "ComputerSystem.v1_17_0", 0, object{"Boot": object{}})
		body["@Redfish.Settings"] = settings(o.system + "/Settings")
	}
	o.add(o.system, "ComputerSystem.v1_17_0", size, body)
}

// addManager takes the interfaces in the order that they are listed. eth0 is the outward one.
func (o openBMC) addManager(board, version string, size int, ports ...string) {
	o.add(o.manager, "Manager.v1_14_0", size, object{
		"ManagerType": "BMC", "Model": "OpenBmc", "FirmwareVersion": version, "PowerState": "On", "Status": healthy(),
		"DateTime": "", "DateTimeLocalOffset": "+00:00", "LastResetTime": "", "UUID": tree.UUID.At(3).Text(),
		"EthernetInterfaces": o.collection(o.manager+"/EthernetInterfaces", "EthernetInterface"),
		"NetworkProtocol":    o.networkProtocol(o.manager),
		"Actions":            o.reset(o.manager, "Manager", "GracefulRestart", "ForceRestart", "GracefulShutdown"),
		"Links": object{
			"ManagerForServers": links(o.system), "ManagerForChassis": links(chassis + "/" + board),
			"ManagerInChassis": link(chassis + "/" + board),
		},
	})
	for i, id := range ports {
		switch id {
		case "eth0":
			o.managerPort(o.manager, id, tree.BMCMAC.Text(), tree.Address.Text(), 1150)
		case "can0":
			o.managerPort(o.manager, id, "00:00:00:00:00:00", "", 900)
		default:
			o.managerPort(o.manager, id, tree.LocalMAC.At(i).Text(), "", 1100)
		}
	}
}

// board is a chassis. Its empty fields are left out.
type board struct{ id, kind, maker, model, part, serial string }

func (b board) identity() object {
	body := object{"Manufacturer": b.maker, "Model": b.model, "PartNumber": b.part, "SerialNumber": b.serial}
	maps.DeleteFunc(body, func(_ string, value any) bool { return value == "" })
	return body
}

// addBoard adds a chassis with its list of PCIe devices, which OpenBMC leaves empty.
func (o openBMC) addBoard(b board, size int, extra object) {
	uri := chassis + "/" + b.id
	body := b.identity()
	maps.Copy(body, object{
		"ChassisType": b.kind, "PowerState": "On", "Status": healthy(),
		"PCIeDevices": o.collection(uri+"/PCIeDevices", "PCIeDevice"),
		"Links":       object{"ComputerSystems": links(o.system), "ManagedBy": links(o.manager)},
	})
	// The GPU board's parts come from its own controller, which offers no reset.
	if !strings.HasPrefix(b.id, "HGX_") {
		body["Actions"] = o.reset(uri, "Chassis", "PowerCycle")
	}
	maps.Copy(body, extra)
	o.add(uri, "Chassis.v1_22_0", size, body)
}

func (o openBMC) addRootOfTrust(id, serial string, size int) {
	uri := chassis + "/" + id
	o.add(uri, "Chassis.v1_22_0", size, object{
		"ChassisType": "Component", "Manufacturer": "NVIDIA", "SerialNumber": serial, "Status": healthy(),
	})
}

// adapters gives a chassis network adapters that repeat b's identity, and returns the property.
func (o openBMC) adapters(b board, size int, ids ...string) object {
	uri := chassis + "/" + b.id + "/NetworkAdapters"
	property := object{"NetworkAdapters": o.collection(uri, "NetworkAdapter")}
	for _, id := range ids {
		o.add(uri+"/"+id, "NetworkAdapter.v1_9_0", size, b.identity())
	}
	return property
}

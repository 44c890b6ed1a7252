package model

import (
	"strconv"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

const (
	shelfVendor  = "LITE-ON TECHNOLOGY CORP."
	shelfProduct = "PF-1333-7R"
)

// This is a LiteOn power shelf of a GB200 NVL72 rack.
func init() {
	register(&Model{
		Name: "power-shelf", Kind: inventory.KindPowerShelf, Vendor: shelfVendor, Product: shelfProduct,
		SerialPrefix: "613337SIM01X", Username: "root", MinPassword: 8, MaxPassword: 20, MaxSessions: 16,
		Habits: "openbmc", Capture: "liteon-power-shelf",
		Firmware: []Firmware{
			{Name: "bmc", Old: "r1.3.8", Threshold: "r1.3.10", Current: "r1.4.2", ReportedAs: "^pmc_", Needs: SelfRestart},
		},
		build: powerShelf, parts: shelfParts,
	})
}

func powerShelf(s Shape) docs {
	const shelf, power = chassis + "/powershelf", chassis + "/powershelf/PowerSubsystem"
	// The root names no vendor, and does not link to the stub of a system that exists all the same.
	o := newOpenBMC("system", "bmc", 1120, 0, nil)
	delete(o.docs[Root], "Systems")
	o.addSystem("powershelf", 1910, object{
		"PowerState": "Off", "BootProgress": object{"LastState": "None"}, "LastResetTime": "1970-01-01T00:00:00+00:00",
	})
	o.addManager("powershelf", s.BMC(), 2270, "can0", "eth0")
	o.reset(o.manager, "Manager", "GracefulRestart", "ForceRestart")
	o.updateService(updates, "")

	o.add(shelf, "Chassis.v1_22_0", 930, object{
		"ChassisType": "Shelf", "Manufacturer": shelfVendor, "Model": shelfProduct, "PartNumber": shelfProduct,
		"SerialNumber": tree.Serial.Text(), "PowerState": "On", "Status": healthy(), "PowerSubsystem": link(power),
		"Actions": o.reset(shelf, "Chassis", "PowerCycle"), "Links": object{"ManagedBy": links(o.manager)},
	})
	o.add(power, "PowerSubsystem.v1_1_0", 0, object{"PowerSupplies": o.collection(power+"/PowerSupplies", "PowerSupply")})
	for i := range 6 {
		o.add(power+"/PowerSupplies/"+strconv.Itoa(i), "PowerSupply.v1_5_0", 1320, object{
			"Manufacturer": shelfVendor, "Model": "5.5 kW supply", "SerialNumber": tree.PartSerial.At(i).Text(),
			"PowerState": true, "Status": healthy(),
		})
	}
	o.firmware("mcu", "Firmware image", "null", 290)
	o.firmware("pmc_51a0c3d7", "Firmware image", s.BMC(), 390)
	return o.docs
}

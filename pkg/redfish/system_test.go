package redfish_test

import (
	"testing"
)

func TestPowerOnSelfTestIsRecognised(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		system object
		inPOST bool
	}{
		"powering on":     {object{"PowerState": "PoweringOn"}, true},
		"starting":        {object{"Status": object{"State": "Starting"}}, true},
		"training memory": {object{"BootProgress": object{"LastState": "MemoryInitializationStarted"}}, true},
		"iLO in POST":     {object{"Oem": object{"Hpe": object{"PostState": "InPost"}}}, true},
		"iLO past it":     {object{"Oem": object{"Hpe": object{"PostState": "InPostDiscoveryComplete"}}}, false},
		"in setup":        {object{"BootProgress": object{"LastState": "SetupEntered"}}, false},
		"never says":      {object{"BootProgress": object{"LastState": "None"}}, false},
	} {
		b := newHost(t)
		b.edit("/Systems/s", func(o object) { plus(o, tt.system) })
		equal(t, name, b.explore().InPOST, tt.inPOST)
	}
}

func TestTheEndOfPOSTIsTakenOnlyFromTheBMC(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]bool{
		"hpe-dl385-gen10plus": true, "supermicro-sys821ge": true, "nvidia-gh200": true, "gigabyte-h262": false,
	} {
		equal(t, name, serveCapture(t, name).explore().PastPOST, want)
	}
}

func TestOnlyASecondHostCountsAsAnotherSystem(t *testing.T) {
	t.Parallel()
	for id, tt := range map[string]struct {
		system object
		others []string
	}{
		"t":               {object{"Bios": ref("/x"), "SystemType": "Physical"}, []string{"t"}},
		"HGX_Baseboard_0": {object{"Bios": ref("/x")}, nil},
		"GPU_Baseboard":   {object{"Bios": ref("/x")}, nil},
		"Accelerators":    {object{"SystemType": "Physical"}, nil},
		"Card":            {object{"Bios": ref("/x"), "SystemType": "DPU"}, nil},
	} {
		b := newHost(t)
		b.add("/Systems/"+id, tt.system)
		r := b.explore()
		equal(t, id+": the system", r.SystemID, "s")
		equal(t, id+": the others", r.OtherSystems, tt.others)
	}
}

func TestASecondSystemThatCannotBeReadMayBeAHost(t *testing.T) {
	t.Parallel()
	b := newHost(t)
	b.add("/Systems/t", object{})
	b.on("GET /Systems/t", answer(500, ""))
	equal(t, "the others", b.explore().OtherSystems, []string{"t"})
}

func TestAnEnclosuresSerialIsMarked(t *testing.T) {
	t.Parallel()
	b := newHost(t)
	b.add("/Chassis/e", plus(part("Acme", "E4", "", "CASE-0002"), object{"ChassisType": "Enclosure"}))
	equal(t, "with a serial of its own", b.explore().EnclosureSerial, false)
	b.set("/Systems/s", "SerialNumber", "CASE-0002")
	equal(t, "with the enclosure's", b.explore().EnclosureSerial, true)
	b.set("/Systems/s", "SerialNumber", "")
	equal(t, "with only its chassis's", b.explore().EnclosureSerial, true)
}

func TestACardThatCallsItselfABlueFieldIsADPU(t *testing.T) {
	t.Parallel()
	card := func(key, name, serial string) object {
		return plus(part("OEM", "", "P-77", serial), object{key: name})
	}
	const controller = "MT43244 BlueField-3 integrated ConnectX-7 network controller"
	for name, tt := range map[string]struct {
		path   string
		fields object
		dpus   []string
	}{
		"by model":            {"/Chassis/c/Adapters/9", card("Model", "Bluefield 5 DPU", "CARD-0009"), []string{"CARD-0009"}},
		"by description":      {"/Chassis/c/PCIe/9", card("Description", controller, "CARD-0009"), []string{"CARD-0009"}},
		"with only a name":    {"/Chassis/c/PCIe/9", object{"Name": controller}, []string{""}},
		"with features":       {"/Chassis/c/Adapters/9", card("Model", "BlueField-2 DPU, Crypto Enabled", ""), []string{""}},
		"as a chassis":        {"/Chassis/Riser", card("Model", "BlueField-3 DPU", "CARD-0009"), []string{"CARD-0009"}},
		"not a bridge in it":  {"/Chassis/c/PCIe/9", card("Name", "BlueField-3 SoC PCIe Bridge", ""), nil},
		"not an empty slot":   {"/Chassis/Riser_BlueField_3", object{"ChassisType": "Component"}, nil},
		"not a whole machine": {"/Chassis/d", plus(card("Model", "A1 BlueField", "X-0001"), object{"ChassisType": "Sled"}), nil},
	} {
		b := newPlainHost(t)
		b.add(tt.path, tt.fields)
		equal(t, name, serials(b.explore().DPUs), tt.dpus)
	}
}

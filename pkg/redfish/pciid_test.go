package redfish_test

import "testing"

func TestABlueFieldIsFoundByItsPCIID(t *testing.T) {
	t.Parallel()
	const (
		adapter  = "DevType7_NIC8"
		function = "/Chassis/DGX/PCIeDevices/00_AA_00/PCIeFunctions/DevType3_BRPA_DevIndex6F"
	)
	b := serveCapture(t, "nvidia-dgx-h100")
	equal(t, "as captured", b.explore().UnnamedDPU, adapter)
	b.set("/Systems/DGX/EthernetInterfaces/EthernetInterface4", "LinkStatus", "LinkDown")
	equal(t, "without link", b.explore().UnnamedDPU, adapter)
	b.set(function, "DeviceId", "0x1021")
	equal(t, "a ConnectX-7 in its place", b.explore().UnnamedDPU, "")
}

package redfish

var amiSettings = settingsDriver{stagedBIOS: amiStagedBIOS}

func amiStagedBIOS(root *Root, bios link) link {
	if root.Vendor == "AMI" || root.oem == "Ami" {
		return bios.child("SD")
	}
	return ""
}

package redfish

import "context"

var amiSettings = settingsDriver{stagedBIOS: amiStagedBIOS, bootSteps: amiBootSteps, readNTP: amiNTP}

// amiStaged is the child in which AMI's firmware stages a resource's settings. Older firmware
// does not link to it, and has none until something is staged.
const amiStaged = "SD"

func amiStagedBIOS(root *Root, bios link) link {
	if root.Vendor == "AMI" || root.oem == "Ami" {
		return bios.child(amiStaged)
	}
	return ""
}

func amiBootSteps(ctx context.Context, b *bootReading) ([]bootStep, error) {
	if b.staged != b.system {
		return b.standardSteps(ctx)
	}
	settings := b.settings.child(amiStaged)
	staged, err := b.client.getIfReadable(ctx, settings)
	if err != nil {
		return nil, err
	}
	if staged.body().get("Boot").exists() {
		b.settings, b.staged = settings, staged
	} else {
		b.fallback = settings
	}
	return b.standardSteps(ctx)
}

func amiNTP(ctx context.Context, m *managerReading) (ntpSettings, error) {
	settings, err := standardNTP(ctx, m)
	settings.room = 2
	return settings, err
}

package redfish

import (
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// AMI's MegaRAC firmware runs on Gigabyte and Cray XD servers and the DGX H100, among others.
func init() {
	register(Vendor{
		ID:         "ami",
		aliases:    []string{"americanmegatrends"},
		firstWords: []string{"american"},
		updateStatusAt: []keyPath{
			{"Oem", "AMIUpdateService", "UpdateInformation", "UpdateStatus"}, // Gigabyte
			{"Oem", "AMIUpdateService", "UpdateStatus"},                      // Cray XD
			{"Oem", "Ami", "UpdateStatus"},                                   // DGX H100
			{"AMIUpdateService", "UpdateInformation", "UpdateStatus"},
		},
		takesBasic:   true,
		resetIfMatch: "*",
		firmware: firmwareDriver{
			scope: amiScope, form: amiForm, checkPull: amiCheckPull, preparePull: amiPreparePull,
		},
		settings: settingsDriver{stagedBIOS: amiStaged, bootSteps: amiBootSteps, readNTP: amiNTP},
	})
}

// isForGPUTray reports whether an image is for several parts of a DGX's GPU tray, and for nothing else.
func isForGPUTray(image Image) bool {
	return len(image.Parts) > 1 && !slices.ContainsFunc(image.Parts, func(id string) bool { return !isGPUBoard(id) })
}

func amiScope(r *inventory.Report, image Image) FlashScope {
	if isForGPUTray(image) {
		return FlashScope{Parts: image.Parts}
	}
	return firstPartOnly(r, image)
}

// amiForm names one member of the firmware inventory. Without a target, a package is written wherever it fits.
func amiForm(u *update) ([]formField, error) {
	parameters := properties{}
	switch {
	case isForGPUTray(u.Image):
		parameters["Targets"] = []link{u.member("HGX_0")} // the whole tray, though the inventory does not list it
	case len(u.Parts) > 0:
		parameters["Targets"] = []link{u.member(u.Parts[0])}
	}
	fields := updateParameters(parameters)
	// A DGX's packages say what they hold. Other builds take bare images, and must be told.
	if kind := amiImageKind(u.Image, nil); kind != "" && u.service.get("Oem", "AMIUpdateService").exists() {
		fields = append(fields, jsonField("OemParameters", properties{"ImageType": kind}))
	}
	return fields, nil
}

// amiImageKind returns AMI's word for an image, or "". A part's id starts with it, as MB_CPLD1 does with MB_CPLD.
func amiImageKind(image Image, kinds []string) string {
	switch {
	case image.isForBMC():
		return "BMC"
	case image.isForBIOS():
		return "BIOS"
	}
	for _, kind := range kinds {
		if len(image.Parts) > 0 && strings.HasPrefix(image.Parts[0], kind) {
			return kind
		}
	}
	return ""
}

// amiNamesComponent is true for a Gigabyte, whose SimpleUpdate is told what the image is, and false for a DGX.
func amiNamesComponent(u *update, offer pullOffer) bool {
	return len(offer.allowed("UpdateComponent")) > 0 || u.multipartURI() == ""
}

func amiCheckPull(u *update, offer pullOffer) error {
	if !amiNamesComponent(u, offer) {
		return failure(ClassRedfish, "the image must be pushed, since only a push can name the part that it is for")
	}
	return offer.checkProtocol()
}

func amiPreparePull(_ context.Context, u *update, offer pullOffer, body properties) error {
	if !amiNamesComponent(u, offer) || u.Component == "" {
		return nil
	}
	kinds := offer.allowed("UpdateComponent")
	kind := amiImageKind(u.Image, kinds)
	if kind == "" {
		return failure(ClassRedfish, "the component %q is none of those that the BMC can flash: %s",
			u.Component, strings.Join(kinds, ", "))
	}
	body["UpdateComponent"] = kind
	return nil
}

// amiStaged is the child in which AMI's firmware stages a resource's settings. Older firmware
// does not link to it, and has none until something is staged.
const amiStaged = "SD"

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

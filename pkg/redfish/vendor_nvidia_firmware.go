package redfish

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

var nvidiaFirmware = firmwareDriver{
	scope: nvidiaScope, form: nvidiaForm, checkPull: nvidiaCheckPull, preparePull: nvidiaPreparePull,
}

// nvidiaScope allows for a BlueField restarting into the installer of a BFB.
func nvidiaScope(_ *inventory.Report, image Image) FlashScope {
	return FlashScope{Parts: image.Parts, StopsSystem: image.isBFB(), OutlastsTask: image.isBFB()}
}

var isGraceBlackwell = regexp.MustCompile(`(?i)\bGB(\d00|\b)`).MatchString

// nvidiaForm names no target on a GH200, a switch or a BlueField, where a package finds every part that it fits.
// ForceUpdate lets a GB200 take an image again that it holds but does not run yet.
func nvidiaForm(u *update) ([]formField, error) {
	if u.report.Kind != inventory.KindHost || !isGraceBlackwell(u.report.Model) {
		return updateParameters(properties{}), nil
	}
	targets, err := trayTargets(u)
	parameters := properties{"ForceUpdate": true}
	if targets != nil {
		parameters["Targets"] = targets
	}
	return updateParameters(parameters), err
}

// trayTargets says whether a GB200's BMC is to keep a package, or pass it on to the HGX board's own controller.
func trayTargets(u *update) (targets []link, _ error) {
	onBoard := func(id string) bool { return isGPUBoard(id) || id == "UEFI" }
	own := slices.DeleteFunc(slices.Clone(u.Parts), onBoard)
	switch {
	case len(own) > 0 && len(own) < len(u.Parts):
		return nil, failure(ClassRedfish, "the component %q matches both %s and parts of the HGX board, "+
			"which no one upload can reach; make it two components", u.Component, own[0])
	case len(own) < len(u.Parts), u.isForBIOS():
		return []link{u.client.root.chassis.child("HGX_Chassis_0")}, nil
	case u.isForBMC():
		return []link{}, nil // the package finds the BMC, whose chassis is refused as a target
	}
	for _, id := range own {
		targets = append(targets, u.member(id))
	}
	return targets, nil
}

// isBFB recognises a BlueField's operating system, which carries the card's UEFI and NIC firmware too.
func (i Image) isBFB() bool {
	name := i.Name
	if address, err := url.Parse(i.URL); err == nil && i.File == nil {
		name = address.Path
	}
	return equalsFold(path.Ext(name), ".bfb")
}

func nvidiaCheckPull(u *update, offer pullOffer) error {
	switch {
	case !u.isBFB():
		return failure(ClassRedfish, "the BMC fetches only a BlueField's BFB, so this image must be pushed")
	case offer.url.User != nil:
		return failure(ClassRedfish, "a BlueField cannot fetch a BFB from a URL with a login")
	}
	return offer.checkProtocol()
}

// nvidiaPreparePull writes the URI and the target as NVIDIA's own tools do: the server, a slash and then
// the whole path, and a target without its first slash.
func nvidiaPreparePull(ctx context.Context, u *update, offer pullOffer, body properties) error {
	if !u.isBFB() {
		return nil
	}
	body["ImageURI"] = offer.url.Host + "/" + offer.url.RequestURI()
	body["Targets"] = []string{strings.TrimPrefix(string(u.member("DPU_OS")), "/")}
	return enableRShim(ctx, u.client, u.report)
}

// enableRShim gives the BMC the channel through which it hands a BFB to the card.
func enableRShim(ctx context.Context, c *Client, r *inventory.Report) error {
	l := link(cmp.Or(r.ManagerPath, rootPath+"Managers/Bluefield_BMC")).child("Oem/Nvidia")
	isOff := func(oem *reply) bool { return oem.body().get("BmcRShim", "BmcRShimEnabled").isFalse() }
	oem, err := c.getIfReadable(ctx, l)
	if err != nil || !isOff(oem) {
		return err
	}
	err = c.patch(ctx, l, oem, properties{"BmcRShim": properties{"BmcRShimEnabled": true}})
	if err != nil || c.config.DryRun != nil {
		return err
	}
	oem, err = c.get(ctx, l)
	if err == nil && isOff(oem) {
		return failure(ClassBusy, "the BMC's RShim has not come up yet; if this lasts, stop rshim on the DPU's host")
	}
	return err
}

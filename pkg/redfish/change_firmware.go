package redfish

import (
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/muster/muster/pkg/inventory"
)

// Image is a firmware image, and what it is for.
type Image struct {
	// Component is its name in the configuration: bmc, uefi, cec, combinedbmcuefi, cpld, or any other.
	Component string
	// Parts are the ids of the firmware inventory's members that the component matches.
	Parts []string

	// File, if set, is pushed under Name, and yields Size bytes.
	Name string
	File io.Reader
	Size int64
	// URL is where the BMC fetches the image if File is not set.
	URL string
}

// isFor reports whether the image is for a component, by that name or by the id of its first part.
func (i Image) isFor(component, id string) bool {
	return i.Component == component || len(i.Parts) > 0 && equalsFold(i.Parts[0], id)
}

func (i Image) isForBMC() bool  { return i.isFor("bmc", "BMC") }
func (i Image) isForBIOS() bool { return i.isFor("uefi", "BIOS") }

// firmwareDriver is how one vendor's BMCs take an image. The zero value is standard Redfish.
type firmwareDriver struct {
	// scope says what one flash does, where that is more or less than writing every part.
	scope func(r *inventory.Report, image Image) FlashScope
	// form returns the fields of a multipart push that go before the image.
	form func(u *update) ([]formField, error)
	// pushPlain sends the image to HttpPushUri, where the BMC wants more there than the bare bytes.
	pushPlain func(ctx context.Context, u *update, uri link) (task string, err error)
	// checkPull returns why the BMC should not fetch the image, in place of [pullOffer.checkProtocol].
	checkPull func(u *update, offer pullOffer) error
	// preparePull adapts the standard's body of a SimpleUpdate, and the BMC too if need be.
	preparePull func(ctx context.Context, u *update, offer pullOffer, body properties) error
}

// FlashScope is what one call of [Client.Flash] does to a machine.
type FlashScope struct {
	// Parts are those of the image's parts that it writes. Some BMCs take one part at a time,
	// so the image must be flashed again for the others.
	Parts []string
	// StopsSystem says that the BMC itself switches the system off, or restarts it, to write the image.
	StopsSystem bool
	// OutlastsTask says that the task covers only the transfer, and that the installation goes on after it.
	OutlastsTask bool
	// AwaitsBoot says that the BMC is asked to keep the image until the system next boots.
	AwaitsBoot bool
}

// ScopeOf says what flashing an image would do.
func ScopeOf(r *inventory.Report, image Image) FlashScope {
	if scope := driverOf(r).firmware.scope; scope != nil {
		return scope(r, image)
	}
	return FlashScope{Parts: image.Parts}
}

// firstPartOnly is the scope on a BMC that takes a single target.
func firstPartOnly(_ *inventory.Report, image Image) FlashScope {
	return FlashScope{Parts: image.Parts[:min(1, len(image.Parts))]}
}

// update is one image on its way to one BMC.
type update struct {
	Image

	client *Client
	report *inventory.Report
	driver firmwareDriver
	// link and service are the BMC's update service.
	link    link
	service node
}

func (c *Client) newUpdate(ctx context.Context, r *inventory.Report, image Image) (*update, error) {
	l, service, err := c.updateService(ctx)
	if isMissing(err) {
		e := failure(ClassRedfish, "the BMC has no update service, so Redfish cannot flash it")
		e.Status = asError(err).Status
		return nil, e
	}
	if err != nil {
		return nil, err
	}
	return &update{image, c, r, driverOf(r).firmware, l, service}, nil
}

// member returns the link of a member of the firmware inventory.
func (u *update) member(id string) link {
	return cmp.Or(u.service.get("FirmwareInventory").link(), u.link.child("FirmwareInventory")).child(id)
}

// firstPart returns the member that a BMC with a single target is to write.
func (u *update) firstPart() (link, error) {
	if len(u.Parts) == 0 {
		return "", failure(ClassRedfish, "the BMC must be told which part an image is for, "+
			"and the component %q matches nothing in its firmware inventory", u.Component)
	}
	return u.member(u.Parts[0]), nil
}

// Flash installs an image in the way that the BMC's vendor asks for, and returns the path of the task that
// does so, or "" if the BMC names none. A push holds no image in memory, and is bounded by ctx alone.
// [ScopeOf] says which parts are written.
func (c *Client) Flash(ctx context.Context, r *inventory.Report, image Image) (task string, err error) {
	bounded, cancel := c.begin(ctx)
	defer cancel()
	u, err := c.newUpdate(bounded, r, image)
	if err != nil {
		return "", err
	}
	if image.File != nil {
		return u.push(ctx)
	}
	offer, err := u.readPullOffer(bounded)
	if err != nil {
		return "", err
	}
	if err := u.checkPull(offer); err != nil {
		return "", err
	}
	return u.pull(bounded, offer)
}

// Fetches reports whether the BMC should fetch an image from a URL. If not, the caller must download and push it.
func (c *Client) Fetches(ctx context.Context, r *inventory.Report, imageURL string) (bool, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	u, err := c.newUpdate(ctx, r, Image{URL: imageURL})
	if err != nil {
		return false, err
	}
	offer, err := u.readPullOffer(ctx)
	if err != nil {
		return false, err
	}
	return u.checkPull(offer) == nil, nil
}

// Upload pushes an image as [Client.Flash] does, for a caller that has no report and names no component.
// It fails on a BMC that must be told what the image is for.
func (c *Client) Upload(ctx context.Context, name string, image io.Reader, size int64) (task string, err error) {
	r, err := c.rootReport(ctx)
	if err != nil {
		return "", err
	}
	return c.Flash(ctx, r, Image{Name: name, File: image, Size: size})
}

// SimpleUpdate has the BMC fetch and install an image, whether or not it offers to, and returns the task as
// [Client.Upload] does. An image named *.bfb is a BlueField's operating system.
func (c *Client) SimpleUpdate(ctx context.Context, imageURL string) (task string, err error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	r, err := c.rootReport(ctx)
	if err != nil {
		return "", err
	}
	image := Image{URL: imageURL}
	if image.isBFB() {
		r.Kind = inventory.KindDPU
	}
	u, err := c.newUpdate(ctx, r, image)
	if err != nil {
		return "", err
	}
	offer, err := u.readPullOffer(ctx)
	if err != nil {
		return "", err
	}
	return u.pull(ctx, offer)
}

// rootReport is as much of a report as the service root tells: enough to pick a driver.
func (c *Client) rootReport(ctx context.Context) (*inventory.Report, error) {
	root, err := c.Root(ctx)
	if err != nil {
		return nil, err
	}
	return &inventory.Report{Vendor: root.driver().ID}, nil
}

// beforeFlash marks the failure of a step that only prepares a flash, so that [Error.Refused] is true.
func beforeFlash(err error) error {
	if err != nil {
		asError(err).unsure = false
	}
	return err
}

func (c *Client) updateService(ctx context.Context) (link, node, error) {
	l, err := c.service(ctx, "UpdateService", func(r *Root) link { return r.update })
	if err != nil {
		return "", node{}, err
	}
	r, err := c.get(ctx, l)
	if err != nil {
		return "", node{}, err
	}
	return l, r.body(), nil
}

// taskOf returns the task that a request has started, or the request's error.
// It prefers the task in the body to the Location, which may be a short-lived monitor.
func (c *Client) taskOf(r *reply, err error) (string, error) {
	if err != nil {
		return "", err
	}
	if task := c.pathOf(r.body().link()); containsFold(task, "task", "/jobs/") {
		return task, nil
	}
	// With 201 a Location may be the staged image, which is no task.
	task := c.pathOf(link(r.header.Get("Location")))
	if r.status == http.StatusAccepted || containsFold(task, "task", "/jobs/") {
		return task, nil
	}
	return "", nil
}

package redfish

import (
	"context"
	"net/http"
	"net/url"
	"strings"
)

const simpleUpdate = "UpdateService.SimpleUpdate"

// pullOffer is an image's URL, and what the BMC says of its SimpleUpdate action.
type pullOffer struct {
	action

	url *url.URL
}

func (o pullOffer) protocols() []string { return o.allowed("TransferProtocol") }

func (u *update) readPullOffer(ctx context.Context) (offer pullOffer, err error) {
	if u.File == nil {
		offer.url, err = url.Parse(u.URL)
		if err != nil || offer.url.Scheme == "" || offer.url.Host == "" {
			return offer, failure(ClassRedfish,
				"the image's URL needs a scheme and a host, as in http://192.0.2.1/bmc.bin")
		}
		password, _ := offer.url.User.Password()
		u.client.addSecret(password)
		u.client.addSecret(offer.url.User.String())
	}
	offer.action, err = u.client.readAction(ctx, u.service.get("Actions", "#"+simpleUpdate), "")
	return offer, err
}

// checkPull returns why the BMC should not be asked to fetch the image, or nil.
func (u *update) checkPull(offer pullOffer) error {
	switch {
	case !offer.exists():
		return failure(ClassRedfish, "the BMC fetches no images, so this one must be pushed")
	case u.driver.checkPull != nil:
		return u.driver.checkPull(u, offer)
	}
	return offer.checkProtocol()
}

func (o pullOffer) checkProtocol() error {
	if allowed := o.protocols(); len(allowed) > 0 && !equalsFold(o.url.Scheme, allowed...) {
		return failure(ClassRedfish, "the BMC fetches images only over %s, and the image's URL has %s",
			strings.Join(allowed, " or "), o.url.Scheme)
	}
	return nil
}

func (u *update) pull(ctx context.Context, offer pullOffer) (task string, err error) {
	body := properties{"ImageURI": u.URL, "TransferProtocol": strings.ToUpper(offer.url.Scheme)}
	if u.driver.preparePull != nil {
		if err := u.driver.preparePull(ctx, u, offer, body); err != nil {
			return "", beforeFlash(err)
		}
	}
	target := actionTarget(u.link, u.service, simpleUpdate)
	return u.client.taskOf(u.client.change(ctx, http.MethodPost, target, "", body))
}

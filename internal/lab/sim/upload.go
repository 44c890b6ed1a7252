package sim

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/muster/muster/internal/lab/sim/loopback"
)

// readUpload streams a firmware push. The plain push URI takes the bare file, or a form that holds it.
func (r *request) readUpload(standard bool) (err error) {
	parts, notMultipart := r.MultipartReader()
	if standard || notMultipart == nil {
		r.missing = "UpdateFile"
	}
	if notMultipart != nil {
		r.image, err = readImage(r.Body)
		return err
	}
	hasParameters := false
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		switch name := part.FormName(); {
		case name == "UpdateParameters":
			hasParameters = json.NewDecoder(io.LimitReader(part, maxBody)).Decode(&object{}) == nil
		case name == "UpdateFile" || !standard:
			r.image, err = readImage(part)
			if err != nil {
				return err
			}
			r.missing = ""
		}
	}
	if standard && !hasParameters {
		r.missing = "UpdateParameters"
	}
	return nil
}

func (b *BMC) pushImage(r *request) answer {
	if r.missing != "" {
		return badRequest("PropertyMissing", "The form needs a part "+r.missing+".", r.missing)
	}
	return b.beginFlash(r.path, func() { b.flash(r.image) })
}

type simpleUpdate struct {
	ImageURI, TransferProtocol string
	Targets                    []string
	When                       string `json:"@Redfish.OperationApplyTime"`
}

func (b *BMC) pullImage(r *request, action simpleUpdate) answer {
	if !strings.Contains(action.ImageURI, "://") {
		action.ImageURI = strings.ToLower(action.TransferProtocol) + "://" + action.ImageURI
	}
	source, ok := loopbackSource(action.ImageURI)
	if !ok {
		return badRequest("ActionParameterValueFormatError", "ImageURI must be an http URL on 127.0.0.0/8.",
			action.ImageURI, "ImageURI")
	}
	epoch := b.epoch
	transfer := func() {
		img, err := download(b.fleet.ctx, source, action.ImageURI)
		defer b.lock()()
		switch {
		case b.epoch != epoch:
		case err != nil:
			b.endFlash(taskException, "Critical", "The transfer failed: "+err.Error())
		default:
			b.flash(img)
		}
	}
	return b.beginFlash(r.path, func() { b.fleet.wg.Go(transfer) })
}

// loopbackSource returns the address that serves a URL. It resolves no name but localhost.
func loopbackSource(uri string) (string, bool) {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "http" {
		return "", false
	}
	addr, _ := netip.ParseAddr(u.Hostname()) // the zero address is not loopback
	if u.Hostname() == "localhost" {
		addr = loopback.Localhost()
	}
	return net.JoinHostPort(addr.String(), cmp.Or(u.Port(), "80")), isLoopback(addr)
}

// download connects to source and nowhere else: it uses no proxy and follows no redirect.
func download(ctx context.Context, source, uri string) (image, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, uri, nil)
	if err != nil {
		return image{}, err
	}
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp4", source)
		},
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return image{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return image{}, fmt.Errorf("the server answered %d", resp.StatusCode)
	}
	return readImage(resp.Body)
}

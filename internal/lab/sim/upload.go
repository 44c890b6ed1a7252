package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/internal/lab/sim/loopback"
	"github.com/muster/muster/internal/lab/sim/model"
)

// upload is what a push holds: a bare file, or a form.
type upload struct {
	// parts are the form's, in the order that they came. A bare file has none.
	parts []formPart
	image image
}

type formPart struct {
	name, filename, contentType string
	// value is nil for the part that holds the file.
	value []byte
}

// maxFormParts is more than any vendor's form has.
const maxFormParts = 16

func (u *upload) part(name string) (formPart, bool) {
	i := slices.IndexFunc(u.parts, func(p formPart) bool { return p.name == name })
	if i < 0 {
		return formPart{}, false
	}
	return u.parts[i], true
}

// pushes reports whether the body is a file or a form, which is streamed and not kept.
func (r *request) pushes() bool {
	write, kind := r.route().Write, r.Header.Get("Content-Type")
	return write == model.PushImage || write == model.PushMultipart ||
		strings.HasPrefix(kind, "multipart/") || strings.HasPrefix(kind, "application/octet-stream")
}

func readUpload(r *http.Request) (u *upload, err error) {
	u = &upload{}
	form, notMultipart := r.MultipartReader()
	if notMultipart != nil {
		u.image, err = readImage(r.Body)
		return u, err
	}
	for range maxFormParts {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			return u, nil
		}
		if err != nil {
			return nil, err
		}
		p := formPart{name: part.FormName(), filename: part.FileName(), contentType: part.Header.Get("Content-Type")}
		// Some clients give a part of JSON a file name too.
		isJSON := p.name == "UpdateParameters" || strings.HasPrefix(p.contentType, "application/json")
		if p.name == "UpdateFile" || p.filename != "" && !isJSON {
			u.image, err = readImage(part)
		} else {
			p.value, err = io.ReadAll(io.LimitReader(part, maxBody))
		}
		if err != nil {
			return nil, err
		}
		u.parts = append(u.parts, p)
	}
	return nil, errors.New("the form has too many parts")
}

// updateParameters decodes that part of a standard multipart push into v, and refuses a property that v lacks.
func (r *request) updateParameters(v any) (refusal answer, ok bool) {
	for _, name := range []string{"UpdateParameters", "UpdateFile"} {
		if _, found := r.upload.part(name); !found {
			return badRequest("PropertyMissing", "The form needs a part "+name+".", name), false
		}
	}
	parameters, _ := r.upload.part("UpdateParameters")
	return decodeJSON(parameters.value, v)
}

func (b *BMC) pushImage(r *request) answer {
	if r.route().Write == model.PushMultipart {
		if refusal, ok := r.updateParameters(&object{}); !ok {
			return refusal
		}
	}
	return b.push(r, update{})
}

// push flashes the image that the request holds. The rest of u says how.
func (b *BMC) push(r *request, u update) answer {
	u.image = r.upload.image
	return b.beginFlash(r, func() { b.vendor.install(b, u) })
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
	return b.pull(r, action.ImageURI, update{})
}

// pull fetches an image and flashes it. The rest of u says how.
func (b *BMC) pull(r *request, uri string, u update) answer {
	source, ok := loopbackSource(uri)
	if !ok {
		return badRequest("ActionParameterValueFormatError", "ImageURI must be an http URL on 127.0.0.0/8.",
			uri, "ImageURI")
	}
	epoch := b.epoch
	transfer := func() {
		img, err := download(b.fleet.ctx, source, uri)
		defer b.lock()()
		switch {
		case b.epoch != epoch:
		case err != nil:
			b.failFlash("The transfer failed: " + err.Error())
		default:
			u.image = img
			b.vendor.install(b, u)
		}
	}
	return b.beginFlash(r, func() { b.fleet.wg.Go(transfer) })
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

// pushParameters are the standard's UpdateParameters of a multipart push.
type pushParameters struct {
	Targets []string
	When    string `json:"@Redfish.OperationApplyTime"`
	Oem     object
}

package redfish

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
)

// push uses the multipart URI, else the plain one. If the BMC advertises the first but
// does not implement it, an image that is an [io.Seeker] is sent again to the second.
func (u *update) push(ctx context.Context) (task string, err error) {
	limit, _ := u.service.get("MaxImageSizeBytes").integer()
	multipart, plain := u.multipartURI(), u.service.get("HttpPushUri").link()
	switch {
	case u.Size <= 0:
		return "", failure(ClassRedfish, "the image %s is empty", u.Name)
	case multipart == "" && plain == "", u.isBFB():
		return "", u.explainNoPush(ctx)
	case limit > 0 && u.Size > int64(limit):
		return "", failure(ClassRedfish, "the image %s has %d bytes, and the BMC takes at most %d",
			u.Name, u.Size, limit)
	case multipart == "":
		return u.pushPlain(ctx, plain)
	}
	rewind := rewinder(u.File)
	task, err = u.pushMultipart(ctx, multipart)
	unsupported := isLocal(err) && hasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusUnsupportedMediaType, http.StatusNotImplemented)
	if !unsupported || plain == "" || !rewind() {
		return task, err
	}
	return u.pushPlain(ctx, plain)
}

func (u *update) multipartURI() link { return u.service.get("MultipartHttpPushUri").link() }

func (u *update) explainNoPush(ctx context.Context) error {
	offer, err := u.readPullOffer(ctx)
	if err != nil {
		return err
	}
	if !offer.exists() {
		return failure(ClassRedfish, "the BMC offers no way to take this image over Redfish")
	}
	return failure(ClassRedfish, "this image cannot be pushed to the BMC; give it a URL that the BMC can fetch over %s",
		cmp.Or(strings.Join(offer.protocols(), " or "), "HTTP"))
}

func (u *update) pushMultipart(ctx context.Context, uri link) (task string, err error) {
	fields := updateParameters(properties{"Targets": []link{}, applyTime: "Immediate"})
	if u.driver.form != nil {
		fields, err = u.driver.form(u)
	}
	if err != nil {
		return "", err
	}
	return u.client.taskOf(u.client.do(ctx, u.formRequest(uri, fields, "UpdateFile")))
}

func (u *update) pushPlain(ctx context.Context, uri link) (task string, err error) {
	if u.driver.pushPlain != nil {
		return u.driver.pushPlain(ctx, u, uri)
	}
	return u.client.taskOf(u.client.do(ctx, u.uploadRequest(uri, "application/octet-stream", "", "")))
}

// applyTime is the parameter that says when an image is to take effect.
const applyTime = "@Redfish.OperationApplyTime"

// formField is a part of a form, other than the file.
type formField struct{ name, contentType, value string }

func jsonField(name string, value properties) formField {
	encoded, _ := json.Marshal(value) // it holds only strings, integers and booleans
	return formField{name, "application/json", string(encoded)}
}

// updateParameters is the form of the standard's multipart push (DSP0266, "Multipart HTTP push updates").
func updateParameters(parameters properties) []formField {
	return []formField{jsonField("UpdateParameters", parameters)}
}

// formRequest posts the fields, and then the image under the name fileField.
func (u *update) formRequest(uri link, fields []formField, fileField string) request {
	boundary := rand.Text()
	var head strings.Builder
	for _, field := range fields {
		fmt.Fprintf(&head, "--%s\r\nContent-Disposition: form-data; name=%q\r\n", boundary, field.name)
		if field.contentType != "" {
			fmt.Fprintf(&head, "Content-Type: %s\r\n", field.contentType)
		}
		fmt.Fprintf(&head, "\r\n%s\r\n", field.value)
	}
	name := strings.NewReplacer(`"`, "_", `\`, "_").Replace(u.fileName())
	fmt.Fprintf(&head, "--%s\r\nContent-Disposition: form-data; name=%q; filename=\"%s\"\r\n"+
		"Content-Type: application/octet-stream\r\n\r\n", boundary, fileField, name)
	return u.uploadRequest(uri, "multipart/form-data; boundary="+boundary, head.String(), "\r\n--"+boundary+"--\r\n")
}

// uploadRequest streams the image between head and tail. Its length is known in advance,
// since BMCs refuse chunked uploads.
func (u *update) uploadRequest(uri link, contentType, head, tail string) request {
	return request{
		method: http.MethodPost, link: uri, patient: true, contentType: contentType,
		stream:  io.MultiReader(strings.NewReader(head), &exactReader{u.File, u.Size}, strings.NewReader(tail)),
		size:    int64(len(head)+len(tail)) + u.Size,
		outline: fmt.Sprintf("%s(the %d bytes of %s)%s", head, u.Size, u.fileName(), tail),
	}
}

func (i Image) fileName() string { return clean(path.Base(i.Name), maxTextBytes) }

// rewinder returns a function that takes r back to where it is now, if it can.
func rewinder(r io.Reader) func() bool {
	seeker, ok := r.(io.Seeker)
	if !ok {
		return func() bool { return false }
	}
	start, startErr := seeker.Seek(0, io.SeekCurrent)
	return func() bool {
		_, err := seeker.Seek(start, io.SeekStart)
		return startErr == nil && err == nil
	}
}

// exactReader yields left bytes or fails, so that a short image is never framed as a whole one.
type exactReader struct {
	reader io.Reader
	left   int64
}

func (r *exactReader) Read(p []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	n, err := r.reader.Read(p[:min(int64(len(p)), r.left)])
	r.left -= int64(n)
	if err == io.EOF && r.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

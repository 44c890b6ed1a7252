package redfish

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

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

// Flash installs an image in the way that the BMC's vendor asks for, and returns the path of
// the task that does so, or "" if the BMC names none.
func (c *Client) Flash(ctx context.Context, _ *inventory.Report, image Image) (task string, err error) {
	if image.File != nil {
		return c.Upload(ctx, image.Name, image.File, image.Size)
	}
	return c.SimpleUpdate(ctx, image.URL)
}

// Fetches reports whether the BMC can fetch an image from a URL. If not, the caller must download and push it.
func (c *Client) Fetches(ctx context.Context, _ *inventory.Report, imageURL string) (bool, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	_, service, err := c.updateService(ctx)
	if err != nil {
		return false, err
	}
	action := service.get("Actions", "#UpdateService.SimpleUpdate")
	scheme, _, _ := strings.Cut(imageURL, ":")
	allowed := action.get("TransferProtocol@Redfish.AllowableValues").texts(maxMembers)
	return action.exists() && (len(allowed) == 0 || equalsFold(scheme, allowed...)), nil
}

// Upload pushes a firmware image of the given size, without holding it in memory, and
// returns the path of the task that installs it, or "" if the BMC names none. The
// transfer is bounded by ctx alone.
//
// It uses the multipart URI, else the plain one. If the BMC advertises the first but
// does not implement it, an image that is an [io.Seeker] is sent again to the second.
func (c *Client) Upload(ctx context.Context, name string, image io.Reader, size int64) (task string, err error) {
	c.resetBudget()
	defer c.endCall()
	if size <= 0 {
		return "", failure(ClassRedfish, "the image %s is empty", name)
	}
	_, service, err := c.updateService(ctx)
	if err != nil {
		return "", err
	}
	if limit, _ := service.get("MaxImageSizeBytes").integer(); limit > 0 && size > int64(limit) {
		return "", failure(ClassRedfish, "the image %s has %d bytes, and the BMC takes at most %d", name, size, limit)
	}
	multipart, plain := service.get("MultipartHttpPushUri").link(), service.get("HttpPushUri").link()
	if multipart == "" && plain == "" {
		return "", failure(ClassRedfish, "the BMC takes no pushed images; give the image a URL instead")
	}
	req := request{method: http.MethodPost, patient: true}
	if multipart != "" {
		rewind := rewinder(image)
		req.link = multipart
		req.contentType, req.stream, req.size = multipartBody(name, image, size)
		r, err := c.do(ctx, req)
		unsupported := hasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed,
			http.StatusUnsupportedMediaType, http.StatusNotImplemented)
		if !unsupported || plain == "" || !rewind() {
			return c.taskOf(r, err)
		}
	}
	req.link, req.contentType, req.stream, req.size = plain, "application/octet-stream", image, size
	return c.taskOf(c.do(ctx, req))
}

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

// multipartBody frames an image. Its length is known in advance, since BMCs refuse chunked uploads.
func multipartBody(name string, image io.Reader, size int64) (contentType string, _ io.Reader, total int64) {
	boundary := rand.Text()
	name = strings.NewReplacer(`"`, "_", `\`, "_").Replace(clean(path.Base(name), maxTextBytes))
	head := fmt.Appendf(nil, "--%[1]s\r\n"+
		"Content-Disposition: form-data; name=\"UpdateParameters\"\r\nContent-Type: application/json\r\n\r\n"+
		`{"Targets":[],"@Redfish.OperationApplyTime":"Immediate"}`+"\r\n--%[1]s\r\n"+
		"Content-Disposition: form-data; name=\"UpdateFile\"; filename=\"%[2]s\"\r\n"+
		"Content-Type: application/octet-stream\r\n\r\n", boundary, name)
	tail := "\r\n--" + boundary + "--\r\n"
	body := io.MultiReader(bytes.NewReader(head), &exactReader{image, size}, strings.NewReader(tail))
	return "multipart/form-data; boundary=" + boundary, body, int64(len(head)+len(tail)) + size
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

// SimpleUpdate has the BMC fetch and install an image, and returns the task as
// [Client.Upload] does. An image named *.bfb is a BlueField's operating system.
func (c *Client) SimpleUpdate(ctx context.Context, imageURL string) (task string, err error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	u, err := url.Parse(imageURL)
	if err != nil || u.Scheme == "" || u.Host == "" {
		return "", failure(ClassRedfish, "the image's URL needs a scheme and a host, as in http://192.0.2.1/bmc.bin")
	}
	password, _ := u.User.Password()
	c.addSecret(password)
	c.addSecret(u.User.String())
	l, service, err := c.updateService(ctx)
	if err != nil {
		return "", err
	}
	// The advertised protocols go unchecked: a BlueField lists only SCP, and takes HTTP.
	body := properties{"ImageURI": imageURL, "TransferProtocol": strings.ToUpper(u.Scheme)}
	if targets := blueFieldTargets(l, u.Path); targets != nil {
		body["Targets"] = targets
	}
	return c.taskOf(c.change(ctx, http.MethodPost, actionTarget(l, service, "UpdateService.SimpleUpdate"), "", body))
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

// UpdateState is the state of the latest update, as a BMC's update service shows it.
type UpdateState string

// The states of an update service. The last two stay until the next update, so they may be about an earlier one.
const (
	// UpdateIdle is also the state of a service that never says.
	UpdateIdle      UpdateState = ""
	UpdateRunning   UpdateState = "running"
	UpdateSucceeded UpdateState = "succeeded"
	UpdateFailed    UpdateState = "failed"
)

// UpdateStatus is one reading of an update service.
type UpdateStatus struct {
	State UpdateState
	// Word is the BMC's own name for the state.
	Word string
}

// UpdateStatus reads the progress that iLO and AMI firmware show in the update service rather than in a task.
func (c *Client) UpdateStatus(ctx context.Context) (UpdateStatus, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	_, service, err := c.updateService(ctx)
	if err != nil && !isMissing(err) { // a missing service reads as idle
		return UpdateStatus{}, err
	}
	if isUpdating(service) {
		return UpdateStatus{State: UpdateRunning, Word: "Updating"}, nil
	}
	word := vendorText(service, func(v Vendor) []keyPath { return v.updateStatusAt })
	return UpdateStatus{State: updateState(word), Word: word}, nil
}

// updateState treats an unknown word as a running update, because waiting is always safe.
func updateState(word string) UpdateState {
	switch {
	case equalsFold(word, "", "Idle", "None", "NA", "N/A", "Ready"):
		return UpdateIdle
	case containsFold(word, "error", "fail", "abort", "cancel"):
		return UpdateFailed
	case equalsFold(word, "Complete", "Completed", "Success", "Done"):
		return UpdateSucceeded
	}
	return UpdateRunning
}

// isUpdating reads a resource's status. A Cray EX marks its State, and HPE's emulator its Health.
func isUpdating(resource node) bool {
	status := resource.get("Status")
	return equalsFold("Updating", status.get("State").text(), status.get("Health").text())
}

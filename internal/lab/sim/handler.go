package sim

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/util/pace"
)

// request is an HTTP request with its body read.
type request struct {
	*http.Request
	// path has no trailing slash.
	path string
	site *model.Site
	body []byte
	// upload is nil unless the request pushes a file or a form.
	upload *upload
	// session is nil for a Basic login.
	session *session
}

func (r *request) route() model.Route { return r.site.Routes[r.path] }

// routesTo reports whether the request is that write, with its method.
func (r *request) routesTo(write model.Write) bool {
	return r.route().Write == write && r.Method == write.Method()
}

func (r *request) reads() bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

func (r *request) logsIn() bool {
	return r.Method == http.MethodPost && strings.TrimSuffix(r.path, "/Members") == r.site.Sessions
}

func (r *request) logsOut() bool {
	return r.Method == http.MethodDelete && strings.HasPrefix(r.path, r.site.Sessions+"/")
}

func (r *request) writes() bool { return !r.reads() && !r.logsIn() && !r.logsOut() }

// maxBody bounds every request but a firmware push.
const maxBody = 1 << 20

func (f *Fleet) handle(w http.ResponseWriter, hr *http.Request) {
	c := hr.Context().Value(connKey{}).(*conn)
	r := &request{Request: hr, path: strings.TrimSuffix(hr.URL.Path, "/")}
	b, faults := f.arrive(c, r)
	switch {
	case b == nil:
		reset(c.TCPConn)
		return
	case faults.Hang:
		_, _ = io.Copy(io.Discard, r.Body) // the server notices a closed connection only after the body
		<-r.Context().Done()
		reset(c.TCPConn)
		return
	case faults.Flood:
		flood(w)
		return
	}

	// A write that has arrived takes effect even if its sender has gone.
	ctx := r.Context()
	if !r.reads() {
		ctx = f.ctx
	}
	if r.readBody() != nil || !sleep(ctx, f.opts.Latency+faults.Latency) {
		reset(c.TCPConn)
		return
	}
	a := b.decide(c, r)
	if faults.MuteWrites && r.writes() || faults.MuteRejections && a.status == http.StatusUnauthorized {
		<-r.Context().Done()
		a.drop = true
	}
	if a.drop || !a.send(w, r) {
		reset(c.TCPConn)
		return
	}
	b.replied.Store(time.Now().UnixNano())
	if a.hangUp {
		_ = http.NewResponseController(w).Flush() // a client that has gone needs no more
		_ = c.Close()
	}
}

// arrive finds the request's BMC, and counts the request.
func (f *Fleet) arrive(c *conn, r *request) (*BMC, *Faults) {
	addr := f.addressed(c, r.Request)
	f.mu.Lock()
	defer f.mu.Unlock()
	b := f.at(addr)
	if b == nil || !f.opts.Proxy && b != c.bmc {
		return nil, nil
	}
	c.attach(b)
	r.site = b.site()
	b.stats.Requests++
	if f.timeline != nil {
		f.timeline.add()
	}
	if b.recording != nil && r.reads() {
		*b.recording = append(*b.recording, r.RequestURI)
	}
	if r.writes() {
		b.stats.Writes++
	}
	return b, b.faults
}

func (r *request) readBody() (err error) {
	switch {
	case r.reads():
	case r.pushes():
		r.upload, err = readUpload(r.Request)
	default:
		r.body, err = io.ReadAll(io.LimitReader(r.Body, maxBody))
	}
	return err
}

// decide applies the request to the BMC. If the request restarts the BMC, its answer is the connection's last.
func (b *BMC) decide(c *conn, r *request) answer {
	defer b.lock()()
	if !b.live() {
		return answer{drop: true}
	}
	epoch := b.epoch
	r.site, c.busy = b.site(), true
	a := b.vendor.respond(b, r)
	c.busy, a.last = false, a.last || b.epoch != epoch
	if r.writes() && a.refuses() {
		b.countRefusal(r, a)
	}
	return a
}

func (b *BMC) respond(r *request) answer {
	if b.faults.Busy > 0 {
		b.editFaults().Busy--
		return unavailable("ServiceTemporarilyUnavailable", "The BMC is busy.")
	}
	if status := b.faults.brokenStatus(r.path); status != 0 {
		return broken(status)
	}
	switch {
	case r.reads() && r.path == "/redfish":
		return answer{status: http.StatusOK, body: object{"v1": model.Root + "/"}}
	case r.reads() && r.path == model.Root && r.URL.RawQuery == "": // An expansion would show what needs a login.
		return b.vendor.read(b, r)
	case r.logsIn():
		return b.logIn(r)
	}
	if !b.authenticate(r) {
		refusal := unauthorized()
		if b.faults.SessionsOnly && !b.faults.FalseChallenge {
			delete(refusal.headers, "WWW-Authenticate")
		}
		return refusal
	}
	return b.serve(r)
}

// serve answers a request that has logged in.
func (b *BMC) serve(r *request) answer {
	if r.logsOut() {
		return b.logOut(r)
	}
	if b.mustChange {
		if demand := b.vendor.demandPassword(b, r); demand.status != 0 {
			return demand
		}
	}
	if r.reads() {
		return b.vendor.read(b, r)
	}
	if b.faults.Lockdown {
		if refusal := b.vendor.lockdown(b, r); refusal.status != 0 {
			return refusal
		}
	}
	a := b.vendor.write(b, r)
	if !a.refuses() && b.faults.DropReplyAfterWrite > 0 {
		b.editFaults().DropReplyAfterWrite--
		a.drop = true
	}
	return a
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool { return d <= 0 || pace.Sleep(ctx, d) }

func flood(w http.ResponseWriter) {
	w.Header().Set("Content-Type", contentType)
	chunk := bytes.Repeat([]byte("more "), 8<<10)
	_, err := io.WriteString(w, `{"Description":"`)
	for err == nil {
		_, err = w.Write(chunk)
	}
}

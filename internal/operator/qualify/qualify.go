// Package qualify shows how one BMC would take each change, so that an operator can trust its model
// before a roll-out. Begin with [Run]: rehearse.go has the dry run, trial.go tries the harmless changes
// and undoes them, and flash.go installs an image.
package qualify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Options say which BMC to qualify, and with which values.
type Options struct {
	// BMC says how to connect. Its DryRun and OnExchange, if set, are told of each request.
	BMC   redfish.Config
	Login inventory.Login
	// LogIn logs a new client in. There is one client for the dry run, and another for writes.
	LogIn func(context.Context, *redfish.Client) error

	// Config gives the model's table, the NTP servers and the time limits. The fields below replace its values.
	Config *config.Config
	NTP    []netip.Addr
	// BIOS holds each value as text, which is converted to the type of the attribute.
	BIOS    map[string]string
	BootMAC inventory.MAC
	Image   ImageChoice

	// Write allows the trials and, with an image, the flash.
	Write bool
	// Progress is told what is under way.
	Progress func(string)
}

// run is one qualification.
type run struct {
	Options
	Result

	client *redfish.Client
	model  config.HostModel
	// rehearsed has the requests of the dry run, and sent the writes that have left for the BMC.
	rehearsed []Request
	sent      []redfish.Exchange
}

// Run qualifies a BMC. It fails only if it could learn nothing; for the rest, see [Result.Problems].
// If ctx ends, a trial that is under way is still undone.
func Run(ctx context.Context, opts Options) (*Result, error) {
	q := &run{Options: opts}
	if err := q.dryRun(ctx); err != nil {
		return nil, err
	}
	if q.Write && q.Report != nil && ctx.Err() == nil {
		q.write(ctx)
	}
	if ctx.Err() != nil {
		q.problem("it was interrupted")
	}
	q.WritesSent = len(q.sent)
	return &q.Result, nil
}

// dryRun uses a client that cannot write.
func (q *run) dryRun(ctx context.Context) error {
	cfg := q.clientConfig()
	cfg.DryRun = func(req redfish.Request) {
		q.rehearsed = append(q.rehearsed, Request(req))
		if q.BMC.DryRun != nil {
			q.BMC.DryRun(req)
		}
	}
	q.client = redfish.NewClient(cfg)
	defer q.client.Close()
	err := q.LogIn(ctx, q.client)
	if err == nil {
		q.Report, err = q.client.Explore(ctx)
	}
	if redfish.ClassOf(err) == redfish.ClassPasswordChange {
		q.Report, q.Changes = nil, []Change{q.rehearsePassword(ctx)}
		q.problem("the BMC demands a new password, and shows nothing else until it has one: change it, and run this again")
		return nil
	}
	if err != nil {
		return err
	}
	q.Driver = redfish.DriverOf(q.Report)
	q.chooseModel()
	q.rehearseAll(ctx)
	return nil
}

func (q *run) chooseModel() {
	model, found := q.Config.Model(q.Report.Vendor, q.Report.Model)
	q.model = model
	if !found && len(q.Config.HostModels) > 0 {
		q.problem("the configuration has no table in host_models with vendor = %q and model = %q",
			q.Report.Vendor, q.Report.Model)
	}
	if len(q.NTP) == 0 {
		q.NTP = q.Config.DHCP.NTPServers
	}
}

// write runs the trials and the flash, on a second client that accepts only the first one's certificate.
func (q *run) write(ctx context.Context) {
	// A bad image ends the run before anything is written.
	image, err := q.openImage(ctx)
	if err != nil {
		q.problem("nothing was written: %v", err)
		return
	}
	defer image.close()

	cfg := q.clientConfig()
	cfg.DryRun, cfg.Pinned = nil, q.client.Certificate()
	q.client = redfish.NewClient(cfg)
	defer q.client.Close()
	err = q.LogIn(ctx, q.client)
	if err == nil {
		_, err = q.checkIdle(ctx)
	}
	if err != nil {
		q.problem("nothing was written: %v", err)
		return
	}
	q.tryAll(ctx)
	switch {
	case image == nil, ctx.Err() != nil:
	case q.leftChanged():
		q.problem("the image was not sent, because a trial could not be undone")
	default:
		q.flash(ctx, image)
	}
}

func (q *run) clientConfig() redfish.Config {
	cfg := q.BMC
	cfg.OnExchange = func(e redfish.Exchange) {
		if IsWrite(e.Request) {
			q.sent = append(q.sent, e)
		}
		if q.BMC.OnExchange != nil {
			q.BMC.OnExchange(e)
		}
	}
	return cfg
}

// IsWrite is false for a read, and for a session's login and logout.
func IsWrite(req redfish.Request) bool {
	return req.Method != http.MethodGet && !strings.Contains(strings.ToLower(req.Path), "/sessions")
}

func (q *run) problem(format string, args ...any) {
	q.Problems = append(q.Problems, fmt.Sprintf(format, args...))
}

// retries is how often a reading back, or an undo, is tried.
const retries = 4

// retry calls attempt until it succeeds, since a BMC may take a moment to show a change or be busy with it.
func (q *run) retry(ctx context.Context, attempt func() error) error {
	err := attempt()
	for try := 1; err != nil && try < retries && q.recover(ctx, err) && q.pause(ctx, try); try++ {
		err = attempt()
	}
	return err
}

// recover replaces a session that the BMC has ended, and reports whether another request is worth sending.
// A login that was rejected is never sent again, since that could lock the account.
func (q *run) recover(ctx context.Context, err error) bool {
	switch redfish.ClassOf(err) {
	case redfish.ClassCertificate, redfish.ClassPasswordChange:
		return false
	case redfish.ClassUnauthorized:
		if q.client.LoginState() != redfish.LoginRejected {
			_ = q.client.Login(ctx, q.Login) // a failure shows in the state, or in the next request
		}
		return q.client.LoginState() != redfish.LoginRejected
	default:
		return true
	}
}

// pause waits longer with each try, and reports false if ctx ended.
func (q *run) pause(ctx context.Context, try int) bool {
	longest := min(q.Config.Firmware.RunInterval.Duration, 10*time.Second)
	return pace.Sleep(ctx, min(time.Duration(try)*time.Second, longest))
}

// isFinal reports an error that says how the BMC is, rather than that it gave no good answer just now.
func isFinal(err error) bool {
	e, ok := errors.AsType[*redfish.Error](err)
	return ok && rules.Unreadable(err) && e.Status < http.StatusInternalServerError ||
		ok && e.Status == http.StatusNotImplemented
}

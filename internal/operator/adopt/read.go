package adopt

import (
	"cmp"
	"context"
	"net/netip"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// read gives the visit a report, or else an outcome.
func (r *run) read(ctx context.Context, target Target, v *visit) error {
	config := r.Client
	config.Address, config.Pinned = netip.AddrPortFrom(target.IP, r.Settings.Port).String(), target.Certificate
	config.LegacyTLS = r.Settings.LegacyTLS
	conn := redfish.NewClient(config)
	defer conn.Close()
	if r.Session {
		conn.UseSessions()
	}
	root, err := conn.Root(ctx)
	if err != nil {
		v.end(Failed, "%v", err)
		return ctx.Err()
	}
	v.Vendor = root.Vendor
	if err := r.logIn(ctx, conn, root, target, v); err != nil || v.Outcome != "" {
		return err
	}
	report, err := conn.Explore(ctx)
	if err != nil {
		v.end(Failed, "%v", err)
		return ctx.Err()
	}
	// A lease's MAC is the one that DHCP will see again, whichever port the BMC names.
	v.report, v.MAC = report, cmp.Or(v.MAC, report.BMCMAC)
	v.Kind, v.Serial, v.Vendor, v.Model = report.Kind, report.Identity(), report.Vendor, report.Model
	if v.MAC.IsZero() {
		v.end(Failed, "the BMC does not show its MAC: "+
			"take it from the label or from `ip neigh`, and run `muster expected add MAC --ip %s`", v.IP)
	}
	return nil
}

// logIn sends one login, and only if the service allows it. It is sent again, as a session, only if
// the BMC may take nothing else.
func (r *run) logIn(ctx context.Context, conn *redfish.Client, root *redfish.Root, target Target, v *visit) error {
	login, isDPU := root.FactoryLogin()
	if isDPU {
		v.Kind = inventory.KindDPU
	}
	if !isDPU || r.LoginToDPUs {
		login, v.login = r.Login, r.Login
	}
	r.logins.Lock()
	defer r.logins.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	attempt, err := r.service.CountAttempt(r.counting, v.IP, isDPU)
	if err != nil {
		return err
	}
	v.MAC = cmp.Or(target.MAC, attempt.Lease)
	v.Static = attempt.Lease.IsZero() && target.MAC.IsZero() && !attempt.Known
	switch {
	case attempt.Known:
		v.end(Skipped, "%s", attempt.Detail)
		return nil
	case !attempt.Granted:
		v.end(NotTried, "%s", attempt.Detail)
		return nil
	case r.failures[login] >= r.MaxFailures:
		v.end(NotTried, "the login has failed on %d BMCs in a row", r.failures[login])
		return r.service.TakeBackAttempt(r.counting, v.IP, false)
	case v.MAC != attempt.Lease:
		v.end(NotTried, "%s no longer has a lease on this address", target.MAC)
		return r.service.TakeBackAttempt(r.counting, v.IP, false)
	}

	failedBefore := r.failures[login]
	if err := r.send(ctx, conn, login, v); err != nil || !conn.MayNeedSession() {
		return err
	}
	attempt, err = r.service.CountAttempt(r.counting, v.IP, isDPU)
	if err != nil || !attempt.Granted {
		return err
	}
	conn.UseSessions()
	rejection := v.Item
	v.Outcome, v.Detail = "", ""
	r.failures[login] = failedBefore // The two tries count as one failure at most.
	err = r.send(ctx, conn, login, v)
	if conn.LacksSessions() {
		v.Item = rejection
		r.failures[login] = failedBefore + 1
	}
	return err
}

// send sends a login that the service has counted, and tells the service if it did not fail.
func (r *run) send(ctx context.Context, conn *redfish.Client, login inventory.Login, v *visit) error {
	if err := conn.Login(ctx, login); err != nil {
		v.end(Failed, "%v%s", err, advice(err, v))
	}
	switch conn.LoginState() {
	case redfish.LoginAccepted:
		r.failures[login] = 0
		return r.service.TakeBackAttempt(r.counting, v.IP, true)
	case redfish.LoginNotSent:
		return r.service.TakeBackAttempt(r.counting, v.IP, false)
	default: // A login with no verdict may have failed.
		r.failures[login]++
		return nil
	}
}

func advice(err error, v *visit) string {
	switch class := redfish.ClassOf(err); {
	case class == redfish.ClassPasswordChange && v.Kind == inventory.KindDPU:
		return "; it shows nothing until then, so set a password on it, and adopt it with --login-to-dpus"
	case class == redfish.ClassPasswordChange:
		return "; it shows nothing until then, so set a password on it, " +
			"or set credentials.rotate and use `muster expected add`"
	case class == redfish.ClassUnauthorized && v.login.Username == "":
		return "; it is a DPU, and was sent its published default: --login-to-dpus sends yours instead"
	}
	return ""
}

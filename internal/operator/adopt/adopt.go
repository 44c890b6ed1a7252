// Package adopt turns BMCs into entries. It runs in the operator's command, which talks to the BMCs
// itself, because the service must not log in wherever an API client points it. Begin with Run.
package adopt

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// readers is how many BMCs are read at once.
const readers = 16

type Target struct {
	IP netip.Addr
	// MAC, if it is set, must still hold the lease on IP. Certificate, if it is set, must still be shown there.
	MAC         inventory.MAC
	Certificate string
}

// Options is what the operator and the service have said.
type Options struct {
	Settings client.AdoptionSettings
	// Client configures the connection to every BMC. Its Address is ignored.
	Client          redfish.Config
	Login           inventory.Login
	Rack, DPUPolicy string
	// LoginToDPUs sends DPUs the Login, in place of their published default.
	LoginToDPUs bool
	// Session opens a session without trying Basic authentication first.
	Session bool
	// MaxFailures is how many BMCs in a row may reject a login before it is sent to no more.
	MaxFailures int
	DryRun      bool
}

type Outcome string

// A skipped BMC needs no adopting. A BMC that is not tried was sent no login.
const (
	Adopted  Outcome = "adopted"
	Skipped  Outcome = "skipped"
	Failed   Outcome = "failed"
	NotTried Outcome = "not_tried"
)

// Item is one BMC's line in the result.
type Item struct {
	IP      netip.Addr       `json:"ip"`
	Outcome Outcome          `json:"outcome"`
	MAC     inventory.MAC    `json:"mac"`
	Kind    inventory.Kind   `json:"kind"`
	Serial  inventory.Serial `json:"serial"`
	Vendor  string           `json:"vendor"`
	Model   string           `json:"model"`
	// Static says that the address is reserved for it, and is no lease.
	Static bool   `json:"static"`
	Detail string `json:"detail"`
}

// visit is the work on one target.
type visit struct {
	Item

	// report is set once the BMC has been read. login stays zero for a DPU that got its published default.
	report *inventory.Report
	login  inventory.Login
}

func (v *visit) end(outcome Outcome, format string, args ...any) {
	v.Outcome, v.Detail = outcome, fmt.Sprintf(format, args...)
}

type run struct {
	Options

	service *client.Client
	// counting is the context for counting logins and taking them back. It outlasts the failure of another
	// visit, so that a login that worked is not left counted as failed.
	counting context.Context
	// logins makes logins go one at a time, so that none is sent after MaxFailures is reached.
	logins sync.Mutex
	// failures counts, for each login, the BMCs in a row that have rejected it.
	failures map[inventory.Login]int
}

// Run adopts each target, and returns an item for each. An error means that the service failed, or
// that ctx ended; the items still say what was done.
func Run(ctx context.Context, service *client.Client, targets []Target, opts Options) ([]Item, error) {
	r := &run{Options: opts, service: service, counting: ctx, failures: map[inventory.Login]int{}}
	visits := make([]*visit, len(targets))
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for i, target := range targets {
		visits[i] = &visit{Item: Item{IP: target.IP, MAC: target.MAC}}
		group.Go(func() error { return r.read(reading, target, visits[i]) })
	}
	err := group.Wait()
	if err == nil {
		err = r.store(ctx, visits)
	}
	items := make([]Item, len(visits))
	for i, v := range visits {
		if v.Outcome == "" {
			v.end(Failed, "the run ended early")
		}
		items[i] = v.Item
	}
	return items, err
}

// store adds the hosts first, since a DPU goes into its host's entry.
func (r *run) store(ctx context.Context, visits []*visit) error {
	read := slices.DeleteFunc(slices.Clone(visits), func(v *visit) bool { return v.Outcome != "" })
	dropRepeats(read)
	hostOf := map[inventory.Serial]inventory.MAC{}
	fitted := map[inventory.Serial]bool{}
	for _, dpus := range []bool{false, true} {
		for _, v := range read {
			if v.Outcome != "" || dpus != (v.Kind == inventory.KindDPU) {
				continue
			}
			if err := r.add(ctx, v, hostOf[v.Serial]); err != nil {
				return err
			}
			if v.Outcome == Adopted && dpus {
				fitted[v.Serial] = true
			}
			for _, serial := range v.adoptedDPUs() {
				hostOf[serial] = v.MAC
			}
		}
	}
	for _, v := range read {
		missing := slices.DeleteFunc(v.adoptedDPUs(), func(serial inventory.Serial) bool { return fitted[serial] })
		// A static host's DPUs are likely static too, and then nothing else will find them.
		if len(missing) > 0 && v.Static && r.DPUPolicy == "" {
			v.Detail = fmt.Sprintf("it waits for its DPUs %v: adopt their BMCs too, unless they take leases, "+
				"or run `muster expected set %s --dpu-policy ignore`", missing, v.MAC)
		}
	}
	return nil
}

// adoptedDPUs returns the serials of the DPUs that an adopted host lists.
func (v *visit) adoptedDPUs() (serials []inventory.Serial) {
	if v.Outcome != Adopted || v.Kind != inventory.KindHost {
		return nil
	}
	for _, dpu := range v.report.DPUs {
		if serial := inventory.NormalizeSerial(dpu.Serial); serial != "" {
			serials = append(serials, serial)
		}
	}
	return serials
}

// dropRepeats keeps the first address of a BMC that has several.
func dropRepeats(visits []*visit) {
	byMAC, bySerial := map[inventory.MAC]*visit{}, map[inventory.Serial]*visit{}
	for _, v := range visits {
		switch twin, namesake := byMAC[v.MAC], bySerial[v.Serial]; {
		case twin != nil && twin.Serial == v.Serial:
			v.end(Skipped, "the same BMC as at %s", twin.IP)
		case twin != nil:
			v.end(Failed, "another machine, at %s, reports the same MAC", twin.IP)
		case namesake != nil && v.Serial != "" && namesake.Kind == v.Kind:
			v.end(Failed, "the BMC at %s reports the same serial: "+
				"they are two ports of one BMC, or one serial is wrong", namesake.IP)
		default:
			byMAC[v.MAC], bySerial[v.Serial] = v, v
		}
	}
}

func (r *run) add(ctx context.Context, v *visit, host inventory.MAC) error {
	a := client.Adoption{
		Kind: v.Kind, MAC: v.MAC, Serial: string(v.Serial), Rack: r.Rack, DPUPolicy: r.DPUPolicy,
		Username: v.login.Username, Password: string(v.login.Password),
	}
	if v.Static {
		a.IP = v.IP
	}
	isDPU := v.Kind == inventory.KindDPU
	if isDPU && !v.Static { // Its service root did not show that it is a DPU.
		v.end(Skipped, "a DPU with a lease needs no entry")
		return nil
	}
	if isDPU {
		a.Host = host
	}
	result, err := &client.Adopted{Entry: host}, error(nil)
	if !r.DryRun || a.Host.IsZero() { // In a dry run the host has no entry, so the service would refuse its DPU.
		result, err = r.service.Adopt(ctx, a, r.DryRun)
	}
	switch status := client.StatusCode(err); {
	case status == http.StatusBadRequest || status == http.StatusConflict: // The service refuses only this BMC.
		v.end(Failed, "%s", strings.TrimPrefix(err.Error(), "nothing was changed; "))
	case err != nil:
		return err
	case result.Existing && v.Static:
		v.end(Skipped, "it has an entry already; to reserve this address, run `muster expected set %s --ip %s`",
			v.MAC, v.IP)
	case result.Existing:
		v.end(Skipped, "it has an entry already")
	case isDPU:
		v.end(Adopted, "as a DPU in the entry of %s", result.Entry)
	default:
		v.Outcome = Adopted
	}
	return nil
}

// Package dhcpload measures how many new clients a second the DHCP role serves under
// perfdhcp, beside Kea, in network namespaces that have no route out. Begin with Run.
package dhcpload

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/server/embedded"
)

// Server is a DHCP server with its lease store.
type Server string

const (
	Muster Server = "muster"
	// MusterUnchecked leaves out the check that an address is not in use, which Kea does not make.
	MusterUnchecked Server = "muster-unchecked"
	KeaPostgres     Server = "kea-postgresql"
	KeaMemfile      Server = "kea-memfile"
)

func Servers() []Server { return []Server{Muster, MusterUnchecked, KeaPostgres, KeaMemfile} }

type Options struct {
	// Environ holds MUSTER_* variables for the service.
	Environ []string
	Servers []Server
	// Duration is how long each trial offers new clients.
	Duration time.Duration
	// MaxRate ends the search for the peak.
	MaxRate int
	// Progress is told of each trial.
	Progress func(Server, Trial)
}

// Validate reports options that cannot work, by their flags.
func (o Options) Validate() error {
	for _, s := range o.Servers {
		if !slices.Contains(Servers(), s) {
			return fmt.Errorf("--servers has %q: want any of %v", s, Servers())
		}
	}
	switch {
	case len(o.Servers) == 0:
		return fmt.Errorf("--servers is empty: want any of %v", Servers())
	case o.Duration < time.Second || o.Duration%time.Second != 0:
		return fmt.Errorf("--duration is %s: want whole seconds, at least 1s", o.Duration)
	case o.MaxRate < minRate:
		return fmt.Errorf("--max-rate is at least %d", minRate)
	case overload*float64(o.MaxRate)*o.Duration.Seconds() > maxClients:
		return fmt.Errorf("a trial has room for %d clients: lower --duration or --max-rate", maxClients)
	}
	_, err := config.Parse("--set", musterSettings(prefix, relayAddress), o.Environ)
	return err
}

type Report struct {
	TrialSeconds float64  `json:"trial_seconds"`
	Servers      []Result `json:"servers"`
}

// Result is one server's figures. Rates are of whole exchanges, from DISCOVER to ACK.
type Result struct {
	Server Server `json:"server"`
	// PeakPerSecond is the most that it served with under 1% drops, or 0 if it never did.
	PeakPerSecond float64 `json:"peak_per_second"`
	// PeakIsLowerBound says that perfdhcp, or the highest rate allowed, was the limit, and not the server.
	PeakIsLowerBound bool `json:"peak_is_lower_bound"`
	// Overload is the trial at three times the peak, and OverloadShare what it served, over the peak.
	Overload      *Trial  `json:"overload,omitempty"`
	OverloadShare float64 `json:"overload_share"`
	// Trials are those of the search for the peak, in order.
	Trials []Trial `json:"trials"`
}

// Trial is one run of perfdhcp against a server that has just started, on an empty lease store.
type Trial struct {
	// Rate is what perfdhcp was asked for, and OfferedPerSecond what it managed.
	Rate             int     `json:"rate"`
	OfferedPerSecond float64 `json:"offered_per_second"`
	ServedPerSecond  float64 `json:"served_per_second"`
	DropShare        float64 `json:"drop_share"`

	Clients      int `json:"clients"`
	Acknowledged int `json:"acknowledged"`
	// Stored is the clients that have a lease in the store, once the server has been killed.
	Stored int `json:"stored"`
	// GeneratorDrops is the replies that perfdhcp's own socket had no room for. They count as drops.
	GeneratorDrops int `json:"generator_drops"`
}

// rig is what all trials share.
type rig struct {
	Options

	dir          string
	tools        map[string]string
	server, load *namespace
	postgres     *embedded.Postgres
	keaSchema    bool
}

// Run measures each server in turn. The options must have passed Validate.
func Run(ctx context.Context, opts Options) (_ *Report, err error) {
	r := &rig{Options: opts}
	if err := r.findTools(); err != nil {
		return nil, err
	}
	for _, ns := range []**namespace{&r.server, &r.load} {
		*ns, err = r.newNamespace()
		if err != nil {
			return nil, err
		}
		defer (*ns).close()
	}
	if err := r.connect(ctx); err != nil {
		return nil, err
	}
	r.dir, err = os.MkdirTemp("", "muster-bench-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.dir)) }()
	// Its socket is a file, and so can be reached from any network namespace.
	r.postgres, err = embedded.StartPostgres(ctx, r.dir, zap.NewNop())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.postgres.Stop()) }()

	report := &Report{TrialSeconds: opts.Duration.Seconds()}
	for _, server := range opts.Servers {
		result, err := search(opts.MaxRate, func(rate int) (Trial, error) { return r.trial(ctx, server, rate) })
		if err != nil {
			return nil, fmt.Errorf("%s: %w", server, errors.Join(ctx.Err(), err))
		}
		result.Server = server
		report.Servers = append(report.Servers, result)
	}
	return report, nil
}

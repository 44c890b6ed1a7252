// Package demo runs the service against a simulated site, in one process, and checks the result against
// the simulator. Begin with Start and Demo.Ingest. The benchmark and the tests share its settings and checks.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

type Options struct {
	Fleet sim.Options
	// Changes turns on every change to hardware.
	Changes bool
	// Faults plants a few typical faults, and defects in some other machines. The fleet must have passed CheckFaults.
	Faults  bool
	Version string
	Log     io.Writer
}

// Demo is a running service, and a fleet that is not yet switched on.
type Demo struct {
	opts    Options
	dir     string
	fleet   *sim.Fleet
	planted planted
	service *server.Service
	stop    context.CancelFunc
	// stopImages ends the server from which some BMCs fetch their firmware.
	stopImages func()
}

// Start brings up the service and imports the fleet's inventory.
func Start(ctx context.Context, opts Options) (_ *Demo, err error) {
	d := &Demo{opts: opts, stopImages: func() {}}
	ctx, d.stop = context.WithCancel(ctx)
	defer func() {
		if err != nil {
			err = errors.Join(err, d.Close())
		}
	}()
	d.dir, err = os.MkdirTemp("", "muster-demo-")
	if err != nil {
		return nil, err
	}
	opts.Fleet.HostGateway = AdminGateway
	d.fleet, err = sim.New(opts.Fleet)
	if err != nil {
		return nil, err
	}
	cfg, err := d.configure()
	if err != nil {
		return nil, err
	}
	log := server.NewLog(cfg.Log, opts.Log)
	// On the default port, other commands find the demo without --server. If it is taken, any port will do.
	for _, cfg.API.Listen = range []string{cfg.API.Listen, "127.0.0.1:0"} {
		d.service, err = server.Start(ctx, cfg, server.Options{Version: opts.Version, Log: log})
		if !errors.Is(err, syscall.EADDRINUSE) {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	if opts.Faults {
		d.planted, err = plant(d.fleet)
		if err != nil {
			return nil, err
		}
	}
	entries, err := d.planted.addMistakes(d.fleet.Inventory())
	if err != nil {
		return nil, err
	}
	_, err = d.service.Site.Import(ctx, "the simulator's inventory", entries, command.ImportOptions{})
	return d, err
}

// URL returns the address of the demo's API and status page.
func (d *Demo) URL() string { return "http://" + d.service.API.String() }

func (d *Demo) BMCs() int { return len(d.fleet.BMCs()) }

// Close stops everything and removes the data.
func (d *Demo) Close() (err error) {
	d.stop()
	if d.service != nil {
		err = d.service.Wait()
	}
	d.stopImages()
	if d.fleet != nil {
		err = errors.Join(err, d.fleet.Close())
	}
	return errors.Join(err, os.RemoveAll(d.dir))
}

// Result is a finished ingestion that matches the simulator. Its times count from the first DHCP packet.
type Result struct {
	Machines       int64           `json:"machines"`
	Hosts          int64           `json:"hosts"`
	DPUs           int64           `json:"dpus"`
	Switches       int64           `json:"switches"`
	PowerShelves   int64           `json:"power_shelves"`
	CreatedSeconds float64         `json:"created_seconds"`
	ReadySeconds   float64         `json:"ready_seconds"`
	Phases         []client.Timing `json:"phases"`
	Simulator      sim.Stats       `json:"simulator"`
	Faults         []Fault         `json:"faults,omitempty"`

	// AcceptedSeconds is when every machine was first seen to have a verdict. Verdicts counts every entry and DPU.
	AcceptedSeconds float64                     `json:"accepted_seconds"`
	Verdicts        map[inventory.Verdict]int64 `json:"verdicts"`
	Defects         []sim.Defect                `json:"defects,omitempty"`
}

const pollInterval = 200 * time.Millisecond

// Ingest switches the fleet on, reports progress until all that can be is ready,
// waits for the verdicts, and checks the result.
func (d *Demo) Ingest(ctx context.Context, progress func(*client.Status)) (*Result, error) {
	if err := d.fleet.Start(d.service.DHCP); err != nil {
		return nil, err
	}
	s := d.service.Site
	d.fleet.SetExcluded(true, d.planted.held...)
	status, err := d.await(ctx, progress)
	if err != nil {
		return nil, err
	}
	verdicts, err := d.awaitVerdicts(ctx)
	if err != nil {
		return nil, err
	}
	accepted, defects := time.Since(d.fleet.FirstPacket()), slices.Concat(d.planted.defects, d.fleet.Defects())
	err = errors.Join(
		CheckInventory(ctx, s, d.fleet), CheckHardware(s, d.fleet), CheckVerdicts(verdicts, d.fleet.BMCs(), defects))
	if err != nil {
		return nil, err
	}
	count := func(kind inventory.Kind) int64 { return status.Machines[kind].Ready }
	r := &Result{
		Hosts: count(inventory.KindHost), DPUs: count(inventory.KindDPU), Switches: count(inventory.KindSwitch),
		PowerShelves: count(inventory.KindPowerShelf), Simulator: d.fleet.Stats(), Faults: d.planted.faults,
		AcceptedSeconds: accepted.Seconds(), Verdicts: verdicts.Counts, Defects: defects,
	}
	r.Machines = r.Hosts + r.DPUs
	r.Phases, err = s.Timings(ctx)
	r.CreatedSeconds, r.ReadySeconds = Milestones(r.Phases, d.fleet.FirstPacket())
	return r, err
}

// Milestones returns the seconds from a start until the last machine was created, and until it was ready.
func Milestones(phases []client.Timing, start time.Time) (created, ready float64) {
	since := map[inventory.Phase]float64{}
	for _, t := range phases {
		since[t.Phase] = t.LastLeft.Sub(start).Seconds()
	}
	return since[inventory.PhaseCreation], since[inventory.PhaseInit]
}

// await waits until every BMC that is not excluded is ready and the service reports every planted fault.
func (d *Demo) await(ctx context.Context, progress func(*client.Status)) (*client.Status, error) {
	s, total := d.service.Site, int64(d.BMCs())
	patience := Patience(s.Config, d.opts.Fleet)
	var last map[inventory.Phase]client.PhaseCounts
	var moved time.Time
	for pace.Sleep(ctx, pollInterval) {
		status, err := s.Status(ctx)
		if err != nil {
			return nil, err
		}
		progress(status)
		var unreported []error
		if status.Phases[inventory.PhaseInit].Done == total {
			unreported, err = d.planted.unreported(ctx, s)
			if err != nil || len(unreported) == 0 {
				return status, err
			}
		}
		switch {
		case !maps.Equal(last, status.Phases):
			last, moved = status.Phases, time.Now()
		case time.Since(moved) > patience:
			return nil, StuckError(patience, status.Reasons, unreported...)
		case !d.opts.Changes && time.Since(moved) > standstillAfter:
			if err := d.checkStandstill(ctx); err != nil {
				return nil, err
			}
		}
	}
	return nil, ctx.Err()
}

// standstillAfter outlasts the moment in which a BMC has left one stage and the next has yet to say so.
const standstillAfter = 3 * time.Second

// checkStandstill fails if all the hardware that is left waits for a setting, as `muster wait` does.
func (d *Demo) checkStandstill(ctx context.Context) error {
	left, err := d.service.Site.Outstanding(ctx, inventory.PhaseInit, 0)
	if err != nil || left.Standstill == nil || len(left.Notes) == 0 {
		return err
	}
	return fmt.Errorf("%d of %d expected are not ready, and cannot go on without you.\n%s.\n"+
		"In the demo, --changes lets them go on", left.Total, left.Expected, strings.Join(left.Notes, ".\n"))
}

// Patience is the longest that a working service leaves every count unchanged, given the fleet's delays.
func Patience(cfg *config.Config, fleet sim.Options) time.Duration {
	hardware := 50*fleet.Latency + 2*(fleet.FlashTime+fleet.ResetTime+fleet.BootTime)
	return time.Minute + cfg.SiteExplorer.RunInterval.Duration + hardware
}

func StuckError(waited time.Duration, reasons []client.ReasonCount, more ...error) error {
	errs := append([]error{fmt.Errorf("nothing has moved for %s", waited.Round(time.Second))}, more...)
	for _, r := range reasons {
		errs = append(errs, fmt.Errorf("%d %s with %s: %s", r.Count, r.State, r.Reason, r.Action))
	}
	return errors.Join(errs...)
}

// Settings is a configuration with room for any simulated fleet, on loopback.
const Settings = `
[log]
level = "warn"
[dhcp]
listen = "127.0.0.1:0"
server_address = "127.0.0.1"
[networks.oob]
type = "underlay"
prefix = "127.64.0.0/12"
gateway = "127.64.0.1"
reserve_first = 5
[networks.admin]
type = "admin"
prefix = "127.80.0.0/12"
gateway = "127.80.0.1"
[pools.lo-ip]
type = "ipv4"
prefix = "127.96.0.0/12"
[changes]
power_on_interval = "0s" # most simulated hosts are in no rack, and none shares a supply
`

// AdminGateway is the gateway of the admin segment in Settings.
var AdminGateway = netip.MustParseAddr("127.80.0.1")

func (d *Demo) configure() (*config.Config, error) {
	models, stopImages, err := sim.ServeFirmware(filepath.Join(d.dir, "firmware"))
	if err != nil {
		return nil, err
	}
	d.stopImages = stopImages
	// No MUSTER_* variable applies: one of them could name a real site's database.
	cfg, err := config.Parse("the demo's configuration", []byte(Settings+models), nil)
	if err != nil {
		return nil, err
	}
	// The status page warns of each table that matches no BMC.
	maps.DeleteFunc(cfg.HostModels, func(name string, _ config.HostModel) bool {
		return !slices.ContainsFunc(d.fleet.BMCs(), func(b *sim.BMC) bool { return b.Model() == name })
	})
	if d.opts.Changes {
		EnableChanges(cfg)
		matchPace(cfg, d.opts.Fleet)
	}
	if d.opts.Faults {
		cfg.SiteExplorer.RequestTimeout.Duration = faultTimeout + 2*d.opts.Fleet.Latency
	}
	cfg.DataDir = d.dir
	cfg.DHCP.ClientPort, cfg.DHCP.RelayPort = d.fleet.RelayPort(), d.fleet.RelayPort()
	cfg.SiteExplorer.OverrideTargetPort = d.fleet.Port()
	if d.opts.Fleet.Proxy {
		cfg.SiteExplorer.BMCProxy = fmt.Sprintf("127.0.0.1:%d", d.fleet.Port())
	}
	return cfg, nil
}

// EnableChanges turns on every change to hardware, with a random site password.
func EnableChanges(cfg *config.Config) {
	cfg.Credentials.Rotate = config.RotateSite
	cfg.Credentials.SitePassword = inventory.Password("Aa1-" + rand.Text()[:12])
	cfg.DHCP.NTPServers = []netip.Addr{AdminGateway} // an iLO takes no time by hand; no simulated BMC contacts a server
	cfg.Changes.RepairClock, cfg.Changes.SetDPUMode, cfg.Firmware.Autoupdate = true, true, true
	cfg.Init.ApplyBIOS, cfg.Init.NetworkBoot, cfg.Init.Power, cfg.Init.WaitForDHCP = true, true, true, true
}

// matchPace shortens the waits that are sized for real hardware to suit the fleet's own delays.
func matchPace(cfg *config.Config, fleet sim.Options) {
	slowest := max(fleet.FlashTime, fleet.ResetTime, fleet.BootTime, fleet.ShutdownTime, 10*fleet.Latency)
	for _, wait := range []*config.Duration{
		&cfg.Changes.SettleTime, &cfg.Firmware.RunInterval, &cfg.Init.PollInterval, &cfg.SiteExplorer.RetryInterval,
	} {
		wait.Duration = min(wait.Duration, time.Second+slowest/4)
	}
	cfg.Init.POSTTime.Duration = time.Second + fleet.BootTime
}

// Delivery returns one machine of every model as the factory ships it: switched off, with old
// firmware, a wrong clock, and the factory's password, BIOS settings and boot order.
func Delivery() sim.Options {
	const moment = 600 * time.Millisecond
	return sim.Options{
		Mixed: 1, FactoryPasswords: true, OldFirmware: 1, WrongClocks: 1, PoweredOff: 1,
		FlashTime: moment, ResetTime: moment / 2, BootTime: moment,
	}
}

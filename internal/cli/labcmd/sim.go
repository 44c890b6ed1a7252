package labcmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
)

type simFlags struct {
	sim.Options
	server                 netip.AddrPort
	expected, firmwareDir  string
	replay, replayDPU      string
	replayCount            int
	importExpected, faults bool
}

func newSimCommand() *cobra.Command {
	f := simFlags{Options: sim.Options{Hosts: 10, DPUs: 2, Seed: 1}}
	cmd := &cobra.Command{
		Use:   "sim",
		Short: "Simulate a site's BMCs on loopback",
		Long: "Run simulated BMCs behind a DHCP relay, on loopback only, until interrupted; then print\n" +
			"what they received. The defaults match the file that \"muster config init\" writes.",
		Example: "  muster sim --hosts 100 --expected site.json\n" +
			"  muster sim --hosts 100 --import\n" +
			"  muster sim --racks 2 --faults --import\n" +
			"  muster sim --mixed 1 --powered-off 1 --import\n" +
			"  muster sim --racks 2 --factory-passwords --old-firmware 0.2 --firmware-dir images",
		Args: cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("hosts") && (f.HasRacks() || f.replay != "") {
				f.Hosts = 0
			}
			if f.replay == "" && f.replayDPU != "" {
				return errors.New("--replay-dpu needs --replay")
			}
			return f.Validate()
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	fs := cmd.Flags()
	f.BindFlags(fs)
	fs.Uint16Var(&f.Port, "port", 8443, "HTTPS port of the BMCs; 0 picks a free one")
	fs.Uint16Var(&f.RelayPort, "relay-port", 6768, "UDP port where the relay hears replies; 0 picks a free one")
	fs.TextVar(&f.Gateway, "gateway", sim.DefaultGateway(), "the relay's `ADDRESS` on the BMCs' segment")
	fs.TextVar(&f.HostGateway, "host-gateway", netip.Addr{},
		"the relay's `ADDRESS` on the segment where hosts network-boot")
	fs.TextVar(&f.server, "dhcp-server", netip.MustParseAddrPort("127.0.0.1:6767"), "the DHCP server's `ADDRESS:PORT`")
	fs.StringVar(&f.expected, "expected", "", "write the inventory, with logins, to `FILE`")
	fs.BoolVar(&f.importExpected, "import", false, "first import the inventory into the service at --server")
	fs.StringVar(&f.firmwareDir, "firmware-dir", "", "write firmware images and host_models.toml to `DIR`")
	fs.BoolVar(&f.faults, "faults", false,
		"plant a defect of each kind, such as a missing GPU or a leak, in at most a quarter of the machines")
	fs.IntVar(&f.Defects, "defects", 0, "plant this many defects at random, of each kind in turn")
	fs.StringVar(&f.replay, "replay", "", "add hosts that serve the capture in `FILE`")
	fs.StringVar(&f.replayDPU, "replay-dpu", "", "serve their DPUs from the capture in `FILE`")
	fs.IntVar(&f.replayCount, "replay-count", 1, "hosts that serve the capture")
	return cmd
}

func (f *simFlags) run(cmd *cobra.Command) error {
	if err := f.loadReplay(); err != nil {
		return err
	}
	fleet, err := sim.New(f.Options)
	if err != nil {
		return err
	}
	defer fleet.Close()
	if err := f.plant(fleet); err != nil {
		return err
	}
	if err := writeIfNamed(f.expected, fleet.Inventory, 0o600); err != nil {
		return err
	}
	if f.firmwareDir != "" {
		tables, stop, err := sim.ServeFirmware(f.firmwareDir)
		if err != nil {
			return err
		}
		defer stop()
		if err := os.WriteFile(filepath.Join(f.firmwareDir, "host_models.toml"), []byte(tables), 0o644); err != nil {
			return err
		}
	}
	if f.importExpected {
		importFleet := kit.WithClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			_, err := c.ImportFile(cmd.Context(), "simulator", fleet.Inventory())
			return err
		})
		if err := importFleet(cmd, nil); err != nil {
			return fmt.Errorf("--import: %w", err)
		}
	}
	if err := fleet.Start(f.server); err != nil {
		return err
	}

	bmcs, hosts := fleet.BMCs(), len(fleet.Hosts())
	started := map[string]any{
		"event": "started", "bmcs": len(bmcs), "hosts": hosts, "port": fleet.Port(), "relay_port": fleet.RelayPort(),
	}
	lines := fmt.Sprintf("%s (%s) on HTTPS port %d. The relay on port %d asks %s for addresses.",
		text.Count(len(bmcs), "BMC"), text.Count(hosts, "host"), fleet.Port(), fleet.RelayPort(), f.server)
	if defects := fleet.Defects(); len(defects) > 0 {
		started["defects"] = defects
		lines += "\nPlanted:\n  " + strings.Join(column.Of(defects, sim.Defect.String), "\n  ")
	}
	if err := printSim(cmd, started, lines); err != nil {
		return err
	}
	<-cmd.Context().Done()

	leased, s := 0, fleet.Stats()
	for _, b := range bmcs {
		if b.Addr().IsValid() {
			leased++
		}
	}
	return printSim(cmd, map[string]any{"event": "stopped", "leased": leased, "stats": s},
		fmt.Sprintf("BMCs with an address: %d of %d. Connections: %d. Requests: %d. Writes: %d. "+
			"Failed logins: %d. Lockouts: %d.",
			leased, len(bmcs), s.Connections, s.Requests, s.Writes, s.FailedLogins, s.Lockouts))
}

func (f *simFlags) plant(fleet *sim.Fleet) error {
	if !f.faults {
		return nil
	}
	planted, err := fleet.PlantSome(fleet.BMCs(), sim.DefectKinds()...)
	if err == nil && len(planted) == 0 {
		return errors.New("--faults needs 8 machines of one model, so that a defect stands out: give more --hosts")
	}
	return err
}

func (f *simFlags) loadReplay() (err error) {
	if f.replay == "" {
		return nil
	}
	replay := sim.Replay{Count: f.replayCount}
	replay.Host, err = capture.Load(f.replay)
	if err != nil {
		return err
	}
	if f.replayDPU != "" {
		replay.DPU, err = capture.Load(f.replayDPU)
	}
	f.Replay = []sim.Replay{replay}
	return err
}

// printSim writes each event as one line of JSON, so that a parent process can read it as it comes.
func printSim(cmd *cobra.Command, event map[string]any, line string) error {
	if kit.WantsJSON(cmd) {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(event)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), line)
	return err
}

package demo

import (
	"crypto/rand"
	"fmt"
	"net/netip"
	"path/filepath"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/inventory"
)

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
	models, err := sim.WriteFirmware(filepath.Join(d.dir, "firmware"))
	if err != nil {
		return nil, err
	}
	// No MUSTER_* variable applies: one of them could name a real site's database.
	cfg, err := config.Parse("the demo's configuration", []byte(Settings+models), nil)
	if err != nil {
		return nil, err
	}
	if d.opts.Changes {
		EnableChanges(cfg)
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
	cfg.Changes.RepairClock, cfg.Changes.SetDPUMode, cfg.Firmware.Autoupdate = true, true, true
	cfg.Init.ApplyBIOS, cfg.Init.NetworkBoot, cfg.Init.Power, cfg.Init.WaitForDHCP = true, true, true, true
}

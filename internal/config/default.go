package config

import (
	_ "embed" // for the starting file
	"time"

	"github.com/muster/muster/pkg/inventory"
)

// Default returns the settings that a file starts from. They hold no network and no
// DHCP server address, which have no sensible default.
func Default() *Config {
	return &Config{
		DataDir:     "muster-data",
		Log:         Log{Level: "info", Format: "console"},
		Database:    Database{MaxConnections: 16},
		NATS:        NATS{Replicas: 1},
		Credentials: Credentials{Rotate: RotateOff, Cooldown: Duration{15 * time.Minute}},
		API:         API{Listen: "127.0.0.1:8080"},
		DHCP: DHCP{
			Enabled:    true,
			Listen:     ":67",
			RelayPort:  67,
			ClientPort: 68,
			Shards:     2,
			LeaseTime:  Duration{time.Hour},
			OfferTime:  Duration{time.Minute},
		},
		Pipeline: Pipeline{BatchSize: 256},
		Networks: map[string]Network{},
		Pools:    map[string]Pool{},
		SiteExplorer: SiteExplorer{
			ConcurrentExplorations: 1024,
			ExplorationsPerRun:     360,
			RunInterval:            Duration{120 * time.Second},
			OverrideTargetPort:     443,
			RequestTimeout:         Duration{time.Minute},
			FirmwareTimeout:        Duration{4 * time.Minute},
			RetryInterval:          Duration{5 * time.Second},
			MaxRetryInterval:       Duration{5 * time.Minute},
			DPUPolicy:              inventory.PolicyAuto,
		},
		Changes: Changes{
			MaxClockSkew:    Duration{5 * time.Minute},
			PowerOnInterval: Duration{2 * time.Second},
			SettleTime:      Duration{30 * time.Second},
		},
		Firmware: Firmware{
			RunInterval:      Duration{30 * time.Second},
			ConcurrencyLimit: 16,
			MaxAttempts:      2,
			FailureLimit:     3,
			UploadTimeout:    Duration{10 * time.Minute},
			TaskTimeout:      Duration{time.Hour},
			ResetTimeout:     Duration{30 * time.Minute},
		},
		HostModels:      map[string]HostModel{},
		Init:            Init{StepTimeout: Duration{30 * time.Minute}, PollInterval: Duration{15 * time.Second}},
		StateController: StateController{MaxConcurrency: 256},
	}
}

func defaultNetwork() Network { return Network{MTU: 1500, Allocation: Dynamic} }

//go:embed starter.toml
var starter string

// Starter returns a commented file to start from. It loads as it is, and reaches only loopback.
func Starter() string { return starter }

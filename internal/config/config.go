// Package config reads and checks Muster's TOML configuration. The settings are declared in config.go,
// hardware.go, network.go and pool.go. Begin at [Parse] in load.go to see how they are read and checked.
package config

import (
	_ "embed" // for the starting file
	"net/netip"
	"slices"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

// Config is a whole configuration, with defaults filled in.
//
// A wakes tag names the stages that must look at their BMCs again when that key or table changes.
type Config struct {
	// DataDir holds the embedded servers' data.
	DataDir string `toml:"data_dir"`
	// Profile names a file of tuning settings, which apply where this file leaves a key out.
	Profile     string      `toml:"profile"`
	Log         Log         `toml:"log"`
	Database    Database    `toml:"database"`
	NATS        NATS        `toml:"nats"`
	Credentials Credentials `toml:"credentials" wakes:"exploration"`
	API         API         `toml:"api"`
	DHCP        DHCP        `toml:"dhcp"`
	Pipeline    Pipeline    `toml:"pipeline"`

	Networks map[string]Network `toml:"networks" wakes:"creation"`
	Pools    map[string]Pool    `toml:"pools" wakes:"creation"`

	SiteExplorer    SiteExplorer         `toml:"site_explorer"`
	Changes         Changes              `toml:"changes" wakes:"preingestion identification init"`
	Firmware        Firmware             `toml:"firmware_global" wakes:"preingestion"`
	HostModels      map[string]HostModel `toml:"host_models" wakes:"preingestion identification init inspection"`
	Init            Init                 `toml:"init" wakes:"init"`
	StateController StateController      `toml:"state_controller"`

	warnings []string
}

// Warnings lists what loading ignored, adjusted or found doubtful, each with its place in the file.
func (c *Config) Warnings() []string { return slices.Clone(c.warnings) }

type Log struct {
	Level  string `toml:"level"`  // debug, info, warn or error
	Format string `toml:"format"` // console or json
}

// Database names PostgreSQL. Without a URL, Muster runs its own.
type Database struct {
	URL            string `toml:"url"`
	MaxConnections int    `toml:"max_connections"`
}

// NATS names the NATS servers, separated by commas. Without a URL, Muster runs its own.
type NATS struct {
	URL string `toml:"url"`
	// Replicas is how many servers hold a copy of the event stream.
	Replicas int `toml:"replicas"`
	// CAFile replaces the system's roots. It and a client certificate each make TLS required.
	CAFile   string `toml:"ca_file"`
	CertFile string `toml:"cert_file"`
	KeyFile  string `toml:"key_file"`
	// CredentialsFile holds a user's JWT and seed. Any other login goes in the URL.
	CredentialsFile string `toml:"credentials_file"`
}

// Rotation says which password a BMC is given.
type Rotation string

const (
	RotateOff    Rotation = "off"
	RotateSite   Rotation = "site"
	RotateUnique Rotation = "unique"
)

type Credentials struct {
	// KeyFile holds the key that encrypts logins. It is required with an external database.
	KeyFile string   `toml:"key_file"`
	Rotate  Rotation `toml:"rotate" wakes:"preingestion"`
	// SitePassword is filled from SitePasswordFile when that is set.
	SitePassword     inventory.Password `toml:"site_password"`
	SitePasswordFile string             `toml:"site_password_file"`
	// SitePasswordOnUnclaimedDPUs lets a DPU that no expected host names be sent the site password.
	SitePasswordOnUnclaimedDPUs bool `toml:"site_password_on_unclaimed_dpus"`
	// Cooldown is how long a failed login counts against a BMC's budget of two.
	Cooldown Duration `toml:"cooldown"`
}

type API struct {
	Listen string `toml:"listen"`
	// TokenFile holds the admin bearer token. It is required unless Listen is loopback.
	TokenFile string `toml:"token_file"`
	// ReadTokenFile holds a token that can change and reveal nothing.
	ReadTokenFile string `toml:"read_token_file"`
	// TLSCertFile and TLSKeyFile, both PEM, turn the listener to HTTPS.
	TLSCertFile string `toml:"tls_cert_file"`
	TLSKeyFile  string `toml:"tls_key_file"`
}

type DHCP struct {
	Enabled bool   `toml:"enabled"`
	Listen  string `toml:"listen"`
	// ServerAddress is option 54, the same on every replica.
	ServerAddress netip.Addr `toml:"server_address"`
	// RelayPort is where relays hear replies, and ClientPort where clients do.
	RelayPort  uint16 `toml:"relay_port"`
	ClientPort uint16 `toml:"client_port"`
	// Interfaces are the server's own links on which clients are served without a relay.
	Interfaces []string `toml:"interfaces"`
	Shards     int      `toml:"shards"`
	LeaseTime  Duration `toml:"lease_time"`
	// OfferTime is how long an offer that is not taken up holds its address.
	OfferTime  Duration     `toml:"offer_time"`
	DNSServers []netip.Addr `toml:"dns_servers"`
	NTPServers []netip.Addr `toml:"ntp_servers"`
	Domain     string       `toml:"domain"`
}

// Pipeline tunes the worker loop that all stages share.
type Pipeline struct {
	// BatchSize is the most keys in one transaction.
	BatchSize int `toml:"batch_size"`
}

// SiteExplorer governs exploration, identification and creation.
type SiteExplorer struct {
	// ConcurrentExplorations is 0 if it is unset; see [SiteExplorer.Probes].
	ConcurrentExplorations int `toml:"concurrent_explorations"`
	// ExplorationsPerRun is the budget for routine re-exploration per RunInterval; 0 turns it off.
	ExplorationsPerRun int      `toml:"explorations_per_run"`
	RunInterval        Duration `toml:"run_interval" wakes:"creation"`
	// ReinspectAfter is the age from which a probe reads all of a machine's parts again.
	ReinspectAfter Duration `toml:"reinspect_after"`
	// MachinesCreatedPerRun limits new managed hosts per RunInterval; 0 is no limit.
	MachinesCreatedPerRun int `toml:"machines_created_per_run" wakes:"creation"`

	OverrideTargetPort uint16 `toml:"override_target_port" wakes:"exploration"`
	// BMCProxy is a host:port that receives all BMC traffic.
	BMCProxy        string   `toml:"bmc_proxy" wakes:"exploration"`
	RequestTimeout  Duration `toml:"request_timeout"`
	FirmwareTimeout Duration `toml:"firmware_inventory_timeout"`
	// RetryInterval is the wait after a first failed probe. It doubles up to MaxRetryInterval.
	RetryInterval    Duration `toml:"retry_interval"`
	MaxRetryInterval Duration `toml:"max_retry_interval"`

	AllowLegacyTLS  bool   `toml:"allow_legacy_tls" wakes:"exploration"`
	BMCCAFile       string `toml:"bmc_ca_file" wakes:"exploration"`
	PinCertificates bool   `toml:"pin_certificates" wakes:"exploration"`

	DPUPolicy               inventory.DPUPolicy `toml:"dpu_policy" wakes:"preingestion identification"`
	AllocateSecondaryVTEPIP bool                `toml:"allocate_secondary_vtep_ip" wakes:"creation"`
}

// StateController tunes init.
type StateController struct {
	// MaxConcurrency is 0 if it is unset; see [StateController.Steps].
	MaxConcurrency int `toml:"max_concurrency"`
}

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
			ExplorationsPerRun: 360,
			RunInterval:        Duration{120 * time.Second},
			ReinspectAfter:     Duration{12 * time.Hour},
			OverrideTargetPort: 443,
			RequestTimeout:     Duration{time.Minute},
			FirmwareTimeout:    Duration{4 * time.Minute},
			RetryInterval:      Duration{5 * time.Second},
			MaxRetryInterval:   Duration{5 * time.Minute},
			DPUPolicy:          inventory.PolicyAuto,
		},
		Changes: Changes{
			MaxClockSkew:    Duration{5 * time.Minute},
			PowerOnInterval: Duration{2 * time.Second},
			SettleTime:      Duration{30 * time.Second},
			ShutdownTimeout: Duration{5 * time.Minute},
		},
		Firmware: Firmware{
			RunInterval:   Duration{30 * time.Second},
			MaxUploads:    16,
			MaxAttempts:   2,
			FailureLimit:  3,
			UploadTimeout: Duration{10 * time.Minute},
			TaskTimeout:   Duration{time.Hour},
			ResetTimeout:  Duration{30 * time.Minute},
		},
		HostModels: map[string]HostModel{},
		Init: Init{
			POSTTime: Duration{10 * time.Minute}, StepTimeout: Duration{30 * time.Minute},
			PollInterval: Duration{15 * time.Second},
		},
	}
}

func defaultNetwork() Network { return Network{MTU: 1500, Allocation: Dynamic} }

//go:embed starter.toml
var starter string

// Starter returns a commented file to start from. It loads as it is, and reaches only loopback.
func Starter() string { return starter }

package config

// The pools that creation draws on, for each DPU.
const (
	PoolLoopback      = "lo-ip"
	PoolASN           = "fnn-asn"
	PoolSecondaryVTEP = "secondary-vtep-ip"
)

// PoolType is what a pool holds.
type PoolType string

// The types of pool. Nothing draws on the IPv6 ones; they are accepted so that NICo's files load.
const (
	PoolIPv4       PoolType = "ipv4"
	PoolInteger    PoolType = "integer"
	PoolIPv6       PoolType = "ipv6"
	PoolIPv6Prefix PoolType = "ipv6prefix"
)

// Pool is a set of values, given as a prefix or as ranges.
type Pool struct {
	Type              PoolType    `toml:"type"`
	Prefix            string      `toml:"prefix"`
	Ranges            []PoolRange `toml:"ranges"`
	DelegatePrefixLen int         `toml:"delegate_prefix_len"`
}

// PoolRange is an inclusive range of a pool.
type PoolRange struct {
	Start string `toml:"start"`
	End   string `toml:"end"`
	// AutoAssign is true unless it is set to false.
	AutoAssign *bool `toml:"auto_assign"`
}

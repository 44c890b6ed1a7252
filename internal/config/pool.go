package config

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
)

// The pools that creation draws on, for each DPU.
const (
	PoolLoopback      = "lo-ip"
	PoolASN           = "fnn-asn"
	PoolSecondaryVTEP = "secondary-vtep-ip"
)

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

// Spans returns the values that an ipv4 or integer pool hands out, in order. A prefix gives
// all its addresses but network and broadcast, which a /31 and a /32 do not have (RFC 3021).
func (p Pool) Spans() []Span {
	var spans []Span
	if prefix, err := netip.ParsePrefix(p.Prefix); err == nil && p.Type == PoolIPv4 && prefix.Addr().Is4() {
		s := prefixSpan(prefix)
		if prefix.Bits() < 31 {
			s = Span{s.First + 1, s.Last - 1}
		}
		spans = append(spans, s)
	}
	for _, r := range p.Ranges {
		if s, ok := p.span(r); ok && (r.AutoAssign == nil || *r.AutoAssign) {
			spans = append(spans, s)
		}
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.First, b.First) })
	return spans
}

func (p Pool) span(r PoolRange) (Span, bool) {
	first, errFirst := p.value(r.Start)
	last, errLast := p.value(r.End)
	return Span{first, last}, errFirst == nil && errLast == nil && first <= last
}

// value reads one bound of a range.
func (p Pool) value(text string) (int64, error) {
	if p.Type == PoolInteger {
		// The largest int64 is left out so that a pool's size fits in an int64 too.
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < 0 || n == math.MaxInt64 {
			return 0, fmt.Errorf("%q is not a whole number of 0 or more", text)
		}
		return n, nil
	}
	a, err := netip.ParseAddr(text)
	if err != nil || !a.Is4() || p.Type != PoolIPv4 {
		return 0, fmt.Errorf("%q is not an IPv4 address", text)
	}
	return AddrValue(a), nil
}

// drawnPools names the pools from which each new DPU takes a value, where they exist.
func (c *Config) drawnPools() []string {
	if c.SiteExplorer.AllocateSecondaryVTEPIP {
		return []string{PoolLoopback, PoolASN, PoolSecondaryVTEP}
	}
	return []string{PoolLoopback, PoolASN}
}

// prefixSpan returns every address of an IPv4 prefix.
func prefixSpan(p netip.Prefix) Span {
	first := AddrValue(p.Masked().Addr())
	return Span{first, first + 1<<(32-p.Bits()) - 1}
}

// DrawnPools returns the configured pools from which each DPU gets a value, sorted by name.
func (c *Config) DrawnPools() (names []string) {
	for name := range sorted(c.Pools) {
		if slices.Contains(c.drawnPools(), name) {
			names = append(names, name)
		}
	}
	return names
}

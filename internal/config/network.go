package config

import (
	"encoding/binary"
	"net/netip"
	"slices"
)

type NetworkType string

const (
	Underlay   NetworkType = "underlay"
	Admin      NetworkType = "admin"
	HostInband NetworkType = "host_inband"
)

// Allocation says who gets an address in a segment.
type Allocation string

const (
	Dynamic  Allocation = "dynamic"
	Reserved Allocation = "reserved"
)

// Network is one IPv4 segment.
type Network struct {
	Type         NetworkType  `toml:"type"`
	Prefix       netip.Prefix `toml:"prefix"`
	Gateway      netip.Addr   `toml:"gateway"`
	MTU          uint16       `toml:"mtu"`
	ReserveFirst int          `toml:"reserve_first"`
	Allocation   Allocation   `toml:"allocation_strategy"`
	// ExternalDHCP leaves the segment's DHCP to another server, such as the provisioner's.
	ExternalDHCP bool `toml:"external_dhcp"`
	// NextServer and BootFiles point boot firmware at the provisioner.
	NextServer netip.Addr `toml:"next_server"`
	BootFiles  BootFiles  `toml:"boot_files"`
}

// BootFiles are a segment's boot files by client architecture. The HTTP ones are URLs.
type BootFiles struct {
	BIOS      string `toml:"bios"`
	X64       string `toml:"x86_64"`
	ARM64     string `toml:"aarch64"`
	X64HTTP   string `toml:"x86_64_http"`
	ARM64HTTP string `toml:"aarch64_http"`
	// IPXE is for clients that already run iPXE, which would otherwise load itself for ever.
	IPXE string `toml:"ipxe"`
}

// Span is an inclusive run of values. An IPv4 address counts as its 32-bit number.
type Span struct{ First, Last int64 }

// Spans returns the addresses that the segment hands out, in order.
func (n Network) Spans() []Span {
	all := prefixSpan(n.Prefix)
	usable := Span{all.First + int64(max(n.ReserveFirst, 1)), all.Last - 1}
	return Without([]Span{usable}, []int64{AddrValue(n.Gateway)})
}

// Without returns what is left of sorted spans once the sorted values are taken out.
func Without(spans []Span, values []int64) []Span {
	var left []Span
	for _, s := range spans {
		for ; len(values) > 0 && values[0] <= s.Last; values = values[1:] {
			if values[0] > s.First {
				left = append(left, Span{s.First, values[0] - 1})
			}
			s.First = max(s.First, values[0]+1)
		}
		if s.First <= s.Last {
			left = append(left, s)
		}
	}
	return left
}

func Covers(spans []Span, v int64) bool {
	return slices.ContainsFunc(spans, func(s Span) bool { return s.First <= v && v <= s.Last })
}

func Size(spans []Span) (n int64) {
	for _, s := range spans {
		n += s.Last - s.First + 1
	}
	return n
}

// AddrValue returns an IPv4 address as a number.
func AddrValue(a netip.Addr) int64 {
	b := a.As4()
	return int64(binary.BigEndian.Uint32(b[:]))
}

// ValueAddr is the inverse of AddrValue.
func ValueAddr(v int64) netip.Addr {
	var b [4]byte
	binary.BigEndian.PutUint32(b[:], uint32(v))
	return netip.AddrFrom4(b)
}

// NetworkOf returns the segment that contains the address.
func (c *Config) NetworkOf(a netip.Addr) (name string, n Network, ok bool) {
	for name, n := range c.Networks {
		if n.Prefix.Contains(a) {
			return name, n, true
		}
	}
	return "", Network{}, false
}

// AdminSegments returns, in order, the segments from which hosts with DPUs get an address.
func (c *Config) AdminSegments() (names []string) {
	for name, network := range c.Networks {
		if network.Type == Admin && network.Allocation == Dynamic && !network.ExternalDHCP {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

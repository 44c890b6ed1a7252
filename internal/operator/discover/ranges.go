// Package discover finds Redfish service roots in ranges of addresses. It never logs in. Begin with Scan.
package discover

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

const (
	// DefaultLimit is the most addresses that are scanned unless the operator confirms a larger range.
	DefaultLimit = 1 << 12
	// HardLimit is the most addresses that one scan ever takes.
	HardLimit = 1 << 20
)

// noBMCs are the blocks in which an entry can reserve no address.
var noBMCs = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("169.254.0.0/16"), netip.MustParsePrefix("224.0.0.0/3"),
}

// Ranges are IPv4 prefixes, in order, of which no two overlap.
type Ranges []netip.Prefix

// ParseRanges reads prefixes and single addresses.
func ParseRanges(words []string) (Ranges, error) {
	var all, distinct Ranges
	for _, word := range words {
		cidr := word
		if !strings.Contains(cidr, "/") {
			cidr += "/32"
		}
		p, err := netip.ParsePrefix(cidr)
		if err != nil || !p.Addr().Is4() {
			return nil, fmt.Errorf("%q is no IPv4 range or address: want one like 192.0.2.0/24", word)
		}
		if i := slices.IndexFunc(noBMCs, p.Overlaps); i >= 0 {
			return nil, fmt.Errorf("%s reaches into %s, where Muster can manage no BMC", word, noBMCs[i])
		}
		all = append(all, p.Masked())
	}
	slices.SortFunc(all, netip.Prefix.Compare) // a prefix comes before those inside it
	for _, p := range all {
		if len(distinct) == 0 || !distinct[len(distinct)-1].Overlaps(p) {
			distinct = append(distinct, p)
		}
	}
	return distinct, nil
}

// Size is the number of addresses.
func (r Ranges) Size() (n int64) {
	for _, p := range r {
		n += 1 << (32 - p.Bits())
	}
	return n
}

// all yields a prefix's first and last address too: it may be part of a larger subnet.
func (r Ranges) all(yield func(netip.Addr) bool) {
	for _, p := range r {
		for a := p.Addr(); p.Contains(a); a = a.Next() {
			if !yield(a) {
				return
			}
		}
	}
}

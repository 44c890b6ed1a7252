// Package discover finds Redfish service roots in ranges of addresses. It never logs in. Begin with Scan.
package discover

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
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

// inFlight stays well below the usual limit of 1,024 open files.
const inFlight = 256

type Options struct {
	Port uint16
	// Rate is the most addresses begun in a second.
	Rate float64
	// Timeout bounds all that is done at one address.
	Timeout time.Duration
}

// Result is what a scan found, by address.
type Result struct {
	Items   []Find  `json:"items"`
	Others  []Other `json:"others"`
	Scanned int     `json:"scanned"`
}

// Other is an address that took the connection, and showed no Redfish root.
type Other struct {
	IP     netip.Addr `json:"ip"`
	Detail string     `json:"detail"`
}

// Scan asks each address for its service root. With an error, it also returns what it had found by then.
func Scan(ctx context.Context, ranges Ranges, opts Options) (Result, error) {
	var mu sync.Mutex
	result := Result{Items: []Find{}, Others: []Other{}}
	limiter := rate.NewLimiter(rate.Limit(opts.Rate), 1)
	group, scanning := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for ip := range ranges.all {
		if scanning.Err() != nil {
			break
		}
		group.Go(func() error {
			if err := limiter.Wait(scanning); err != nil {
				return err
			}
			find, err := fetchRoot(scanning, netip.AddrPortFrom(ip, opts.Port), opts.Timeout)
			mu.Lock()
			defer mu.Unlock()
			switch {
			case err == nil:
				result.Items = append(result.Items, find)
			case scanning.Err() != nil:
				return scanning.Err()
			case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOBUFS):
				// Going on would pass this machine's trouble off as an empty address.
				return fmt.Errorf("this machine cannot open more connections; lower the rate: %w", err)
			case !errors.Is(err, errNobody):
				result.Others = append(result.Others, Other{ip, clean(err.Error())})
			}
			result.Scanned++
			return nil
		})
	}
	err := group.Wait()
	slices.SortFunc(result.Items, func(a, b Find) int { return a.IP.Compare(b.IP) })
	slices.SortFunc(result.Others, func(a, b Other) int { return a.IP.Compare(b.IP) })
	return result, cmp.Or(err, ctx.Err())
}

// ReadFinds reads a Result's JSON, or what jq makes of it: a list of its items, or one after another.
func ReadFinds(data []byte) (finds []Find, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	for {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			break
		}
		var value struct {
			Find
			Items []Find `json:"items"`
		}
		switch {
		case err != nil:
		case raw[0] == '[':
			err = json.Unmarshal(raw, &value.Items)
		default:
			err = json.Unmarshal(raw, &value)
		}
		if err != nil {
			return nil, fmt.Errorf("want the JSON of `muster discover -o json`: %w", err)
		}
		if value.Items == nil {
			value.Items = []Find{value.Find}
		}
		finds = append(finds, value.Items...)
	}
	for i, f := range finds {
		if _, err := ParseRanges([]string{f.IP.String()}); err != nil {
			return nil, fmt.Errorf("find %d has no ip at which a BMC can be", i+1)
		}
	}
	return finds, nil
}

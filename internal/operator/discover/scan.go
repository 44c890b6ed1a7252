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
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
)

// inFlight stays well below the usual limit of 1,024 open files.
const inFlight = 256

// Options says how to scan.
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
	var (
		mu     sync.Mutex
		result = Result{Items: []Find{}, Others: []Other{}}
	)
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

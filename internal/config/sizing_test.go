package config

import (
	"math"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func addrSpan(first, last string) Span {
	return Span{AddrValue(netip.MustParseAddr(first)), AddrValue(netip.MustParseAddr(last))}
}

func TestPoolSpans(t *testing.T) {
	for _, tt := range []struct {
		pool Pool
		want []Span
	}{
		{Pool{Type: PoolIPv4, Prefix: "127.1.0.0/23"}, []Span{addrSpan("127.1.0.1", "127.1.1.254")}},
		{Pool{Type: PoolIPv4, Prefix: "127.1.0.0/31"}, []Span{addrSpan("127.1.0.0", "127.1.0.1")}},
		{Pool{Type: PoolIPv4, Prefix: "127.1.0.7/32"}, []Span{addrSpan("127.1.0.7", "127.1.0.7")}},
		{Pool{Type: PoolIPv4, Ranges: []PoolRange{{Start: "127.1.0.0", End: "127.1.0.255"}}}, []Span{addrSpan("127.1.0.0", "127.1.0.255")}},
		{Pool{Type: PoolInteger, Ranges: []PoolRange{
			{Start: "20", End: "29", AutoAssign: new(true)}, {Start: "10", End: "19", AutoAssign: new(false)}, {Start: "1", End: "1"},
		}}, []Span{{1, 1}, {20, 29}}},
		{Pool{Type: PoolIPv6, Prefix: "fd00::/120"}, nil},
	} {
		if diff := cmp.Diff(tt.want, tt.pool.Spans()); diff != "" {
			t.Errorf("%+v: %s", tt.pool, diff)
		}
	}
}

func TestNetworkSpans(t *testing.T) {
	c := mustParse(t, noDHCP+edit(segment, "0.1'", "0.100'")+"reserve_first = 5")
	name, n, ok := c.NetworkOf(netip.MustParseAddr("127.64.0.9"))
	want := []Span{addrSpan("127.64.0.5", "127.64.0.99"), addrSpan("127.64.0.101", "127.64.0.254")}
	if !ok || name != "a" || !slices.Equal(n.Spans(), want) {
		t.Errorf("got %q, %v, %v", name, n.Spans(), ok)
	}
	if name, _, ok := c.NetworkOf(netip.MustParseAddr("127.64.1.9")); ok {
		t.Errorf("an outside address is in %q", name)
	}
}

func TestWithout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spans := []Span{{2, 6}, {7, 7}, {10, 15}}
		taken := slices.Sorted(slices.Values(rapid.SliceOf(rapid.Int64Range(0, 17)).Draw(t, "taken")))
		list := func(spans []Span) (values []int64) {
			for _, s := range spans {
				for v := s.First; v <= s.Last; v++ {
					values = append(values, v)
				}
			}
			return values
		}
		want := slices.DeleteFunc(list(spans), func(v int64) bool { return slices.Contains(taken, v) })
		if left := Without(spans, taken); !slices.Equal(list(left), want) || Size(left) != int64(len(want)) {
			t.Fatalf("got %v, want %v", left, want)
		}
	})
}

func TestSizing(t *testing.T) {
	site := readFile(t, "testdata/site.toml")
	want := []Capacity{
		{"networks.oob", "underlay", 1018, 5, new(int64(203))},
		{"networks.admin", "admin", 253, 1, new(int64(253))},
		{"pools.lo-ip", "ipv4", 254, 2, new(int64(127))},
		{"pools.fnn-asn", "integer", 500, 2, new(int64(250))},
	}
	if diff := cmp.Diff(want, mustParse(t, site).Sizing(2).Capacities); diff != "" {
		t.Error(diff)
	}
	second := "[networks.b]\ntype = 'underlay'\nprefix = '127.70.0.0/24'\ngateway = '127.70.0.1'\n"
	for _, tt := range []struct {
		text  string
		dpus  int
		limit string
		hosts int64
	}{
		{site, 2, "pools.lo-ip", 127},
		{site, 1, "networks.admin", 253},
		{site, 0, "networks.oob", 1018},
		{site + second, 0, "the underlay segments together", 1018 + 253},
	} {
		s := mustParse(t, tt.text).Sizing(tt.dpus)
		if s.Limit.Name != tt.limit || !s.Fits(tt.hosts) || s.Fits(tt.hosts+1) {
			t.Errorf("%d DPUs: %s holds %d, want %s and %d", tt.dpus, s.Limit.Name, *s.Limit.Hosts, tt.limit, tt.hosts)
		}
	}
	if !mustParse(t, noDHCP).Sizing(2).Fits(1e6) {
		t.Error("a site with no segment runs out")
	}
}

func TestCreationFloor(t *testing.T) {
	s := SiteExplorer{MachinesCreatedPerRun: 4, RunInterval: Duration{time.Minute}}
	for hosts, want := range map[int64]time.Duration{0: 0, 4: 0, 5: time.Minute, 8: time.Minute, 1000: 249 * time.Minute} {
		if got := s.CreationFloor(hosts); got != want {
			t.Errorf("%d hosts: %s, want %s", hosts, got, want)
		}
	}
	if got := s.CreationFloor(math.MaxInt64); got < 200*365*24*time.Hour {
		t.Errorf("overflows to %s", got)
	}
	if got := Default().SiteExplorer.CreationFloor(1e6); got != 0 {
		t.Errorf("%s without a brake", got)
	}
}

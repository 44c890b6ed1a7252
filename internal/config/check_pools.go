package config

import (
	"cmp"
	"math"
	"net/netip"
	"slices"

	"github.com/muster/muster/internal/util/input"
)

var poolTypes = map[string]PoolType{PoolLoopback: PoolIPv4, PoolSecondaryVTEP: PoolIPv4, PoolASN: PoolInteger}

func (l *loader) checkPools(c *Config) {
	for name, p := range sorted(c.Pools) {
		k := keyOf("pools", name)
		oneOf(l, k.child("type"), &p.Type, PoolIPv4, PoolInteger, PoolIPv6, PoolIPv6Prefix)
		c.Pools[name] = p
		if want, ok := poolTypes[name]; ok && p.Type != want {
			l.fail(k.child("type"), "%s must be %q, not %q", name, want, p.Type)
		}
		if l.hasFailed(k.child("type")) {
			continue
		}
		before := len(l.problems)
		l.checkPool(k, p)
		spans := p.Spans()
		switch meant, misspelt := input.Closest(name, c.drawnPools()); {
		case misspelt && meant != name:
			l.warn(k, "nothing draws on this pool; did you mean %s?", meant)
		case !misspelt:
			l.warn(k, "has no effect: nothing draws on this pool")
		case len(l.problems) > before || l.hasFailed(k.child("prefix")) || l.hasFailed(k.child("ranges")):
		case len(spans) == 0:
			l.warn(k, "has no value to hand out, which blocks every host that has a DPU")
		case name == PoolASN && (spans[0].First < 1 || spans[len(spans)-1].Last > math.MaxUint32):
			l.fail(k.child("ranges"), "an AS number is between 1 and 4294967295")
		}
	}
	if _, ok := c.Pools[PoolSecondaryVTEP]; c.SiteExplorer.AllocateSecondaryVTEPIP && !ok {
		l.fail("site_explorer.allocate_secondary_vtep_ip", "needs a [pools.%s] table", PoolSecondaryVTEP)
	}
}

func (l *loader) checkPool(k key, p Pool) {
	prefix, ranges := k.child("prefix"), k.child("ranges")
	ipv6 := p.Type == PoolIPv6 || p.Type == PoolIPv6Prefix
	if p.Type == PoolIPv6Prefix {
		l.between(k.child("delegate_prefix_len"), p.DelegatePrefixLen, 1, 128)
	} else if p.DelegatePrefixLen != 0 {
		l.fail(k.child("delegate_prefix_len"), "is only for a pool of type %q", PoolIPv6Prefix)
	}
	switch parsed, err := netip.ParsePrefix(p.Prefix); {
	case p.Prefix == "":
		if len(p.Ranges) == 0 && !l.hasFailed(prefix) {
			l.fail(ranges, "a pool needs ranges, or a prefix if it holds addresses")
		}
	case p.Type == PoolInteger:
		l.fail(prefix, "an integer pool takes ranges, not a prefix")
	case len(p.Ranges) > 0:
		l.fail(ranges, "prefix is set too: keep one of the two")
	case err != nil || parsed.Addr().Is6() != ipv6:
		l.fail(prefix, "%q is not a prefix for a pool of type %q", p.Prefix, p.Type)
	default:
		l.checkPrefix(prefix, parsed)
	}
	var claims []claim
	for i, r := range p.Ranges {
		if ipv6 {
			l.checkIPv6Range(ranges.index(i), r)
		} else if s, ok := l.checkRange(ranges.index(i), p, r); ok {
			claims = append(claims, claim{ranges.index(i), s})
		}
	}
	l.refuseOverlaps(claims)
}

func (l *loader) checkRange(k key, p Pool, r PoolRange) (Span, bool) {
	for name, text := range sorted(map[string]string{"start": r.Start, "end": r.End}) {
		if v, err := p.value(text); text == "" {
			l.fail(k.child(name), "is required")
		} else if err != nil {
			l.fail(k.child(name), "%v", err)
		} else if p.Type == PoolIPv4 {
			l.unicast(k.child(name), ValueAddr(v))
		}
	}
	s, ok := p.span(r)
	if !ok && !l.hasFailed(k.child("start")) {
		l.fail(k.child("end"), "%s comes before the start, %s", r.End, r.Start)
	}
	return s, ok
}

func (l *loader) checkIPv6Range(k key, r PoolRange) {
	start, _ := netip.ParseAddr(r.Start)
	end, _ := netip.ParseAddr(r.End)
	if !start.Is6() || !end.Is6() || end.Less(start) {
		l.fail(k, "want IPv6 addresses as start and end, in that order")
	}
}

// claim is a run of values that one key lays claim to.
type claim struct {
	key  key
	span Span
}

// checkOverlaps makes sure that no address can be handed out by two segments or pools.
func (l *loader) checkOverlaps(c *Config) {
	var claims []claim
	for name, n := range sorted(c.Networks) {
		if n.Prefix.IsValid() {
			claims = append(claims, claim{keyOf("networks", name, "prefix"), prefixSpan(n.Prefix)})
		}
	}
	for _, name := range c.drawnPools() {
		p := c.Pools[name]
		if p.Type != PoolIPv4 {
			continue
		}
		if prefix, err := netip.ParsePrefix(p.Prefix); err == nil && prefix.Addr().Is4() {
			claims = append(claims, claim{keyOf("pools", name, "prefix"), prefixSpan(prefix)})
		}
		for i, r := range p.Ranges {
			if s, ok := p.span(r); ok {
				claims = append(claims, claim{keyOf("pools", name, "ranges").index(i), s})
			}
		}
	}
	l.refuseOverlaps(claims)
}

func (l *loader) refuseOverlaps(claims []claim) {
	claims = slices.DeleteFunc(claims, func(c claim) bool { return l.hasFailed(c.key) })
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(a.span.First, b.span.First) })
	var furthest claim
	for i, c := range claims {
		if i > 0 && c.span.First <= furthest.span.Last {
			l.fail(c.key, "overlaps %s", furthest.key)
		}
		if i == 0 || c.span.Last > furthest.span.Last {
			furthest = c
		}
	}
}

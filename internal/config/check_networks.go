package config

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
)

func (l *loader) checkNetworks(c *Config) {
	mayHaveUnderlay := false
	for name, n := range sorted(c.Networks) {
		k := keyOf("networks", name)
		oneOf(l, k.child("type"), &n.Type, Underlay, Admin, HostInband)
		oneOf(l, k.child("allocation_strategy"), &n.Allocation, Dynamic, Reserved)
		l.between(k.child("mtu"), int(n.MTU), 576, math.MaxUint16) // RFC 2131 section 2
		l.between(k.child("reserve_first"), n.ReserveFirst, 0, math.MaxInt32)
		l.checkBoot(k, n)
		if l.checkAddresses(k, n) && n.Allocation == Dynamic {
			l.checkRoom(k, n, c.DHCP)
		}
		c.Networks[name] = n
		mayHaveUnderlay = mayHaveUnderlay || n.Type == Underlay || l.hasFailed(k.child("type"))
	}
	if c.DHCP.Enabled && !mayHaveUnderlay {
		l.fail("networks",
			`DHCP needs a [networks.NAME] table with type = "underlay" for the BMCs; or set dhcp.enabled = false`)
	}
}

// checkAddresses reports whether the prefix and the gateway are sound.
func (l *loader) checkAddresses(k key, n Network) bool {
	prefix, gateway := k.child("prefix"), k.child("gateway")
	switch {
	case !n.Prefix.IsValid():
		l.fail(prefix, `is required, as in "10.20.0.0/20"`)
	case n.Prefix.Bits() > 30:
		l.fail(prefix, "%s has no room for a gateway and a client: use a /30 or larger", n.Prefix)
	default:
		l.checkPrefix(prefix, n.Prefix)
	}
	switch {
	case !n.Gateway.IsValid():
		l.fail(gateway, "is required: the router's address in this segment")
	case !n.Prefix.IsValid() || n.Prefix.Bits() > 30:
	case !n.Prefix.Contains(n.Gateway):
		l.fail(gateway, "%s is outside the prefix %s", n.Gateway, n.Prefix)
	case AddrValue(n.Gateway) == prefixSpan(n.Prefix).First, AddrValue(n.Gateway) == prefixSpan(n.Prefix).Last:
		l.fail(gateway, "%s is the network or broadcast address of %s", n.Gateway, n.Prefix)
	}
	return !l.hasFailed(prefix) && !l.hasFailed(gateway)
}

func (l *loader) checkPrefix(k key, p netip.Prefix) {
	if p != p.Masked() {
		l.fail(k, "%s has host bits set; did you mean %s?", p, p.Masked())
	} else if p.Addr().Is4() && (!isUnicast(p.Addr()) || p.Overlaps(netip.MustParsePrefix("224.0.0.0/4"))) {
		l.fail(k, "%s holds addresses that no host can use", p)
	}
}

func (l *loader) checkRoom(k key, n Network, d DHCP) {
	spans := n.Spans()
	if len(spans) == 0 {
		l.fail(k.child("reserve_first"), "%d leaves no address of %s to hand out", n.ReserveFirst, n.Prefix)
	}
	for _, a := range slices.Concat([]netip.Addr{d.ServerAddress, n.NextServer}, d.DNSServers, d.NTPServers) {
		if a.IsValid() && Covers(spans, AddrValue(a)) {
			l.warn(k.child("reserve_first"),
				"the server at %s is among the addresses that this segment hands out: raise reserve_first past it", a)
		}
	}
}

func (l *loader) checkBoot(k key, n Network) {
	l.unicast(k.child("next_server"), n.NextServer)
	b, files := n.BootFiles, k.child("boot_files")
	for name, file := range sorted(map[string]string{
		"bios": b.BIOS, "x86_64": b.X64, "aarch64": b.ARM64, "ipxe": b.IPXE,
		"x86_64_http": b.X64HTTP, "aarch64_http": b.ARM64HTTP,
	}) {
		if len(file) > 255 {
			l.fail(files.child(name), "is longer than the 255 bytes of a DHCP option")
		}
		if file != "" && (name == "x86_64_http" || name == "aarch64_http") {
			l.url(files.child(name), file, "http", "https")
		}
	}
	if n.ExternalDHCP && (b != BootFiles{} || n.NextServer.IsValid()) {
		l.warn(k.child("external_dhcp"), "another server answers here, so next_server and boot_files have no effect")
	} else if cmp.Or(b.BIOS, b.X64, b.ARM64) != "" && !n.NextServer.IsValid() {
		l.warn(files, "without next_server, PXE clients do not know which TFTP server has these files")
	}
}

package dhcp

import (
	"fmt"
	"net"
	"net/netip"

	"github.com/muster/muster/internal/config"
)

// localLink is one of dhcp.interfaces. The zero value is any other interface.
type localLink struct {
	index int
	// addr is the server's own address there, and prefix that of its segment.
	addr   netip.Addr
	prefix netip.Prefix
}

// findLinks returns dhcp.interfaces by index.
func findLinks(cfg *config.Config) (map[int]localLink, error) {
	links := map[int]localLink{}
	for _, name := range cfg.DHCP.Interfaces {
		link, err := findLink(cfg, name)
		if err != nil {
			return nil, fmt.Errorf("dhcp.interfaces: %s: %w", name, err)
		}
		links[link.index] = link
	}
	return links, nil
}

func findLink(cfg *config.Config, name string) (localLink, error) {
	iface, err := net.InterfaceByName(name)
	if err != nil {
		return localLink{}, err
	}
	addrs, err := iface.Addrs()
	if err != nil {
		return localLink{}, err
	}
	for _, a := range addrs {
		if ipNet, ok := a.(*net.IPNet); ok {
			if _, network, ok := cfg.NetworkOf(addr(ipNet.IP)); ok {
				return localLink{iface.Index, addr(ipNet.IP), network.Prefix}, nil
			}
		}
	}
	return localLink{}, fmt.Errorf("none of its addresses %v is in any of [networks]", addrs)
}

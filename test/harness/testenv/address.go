package testenv

import (
	"context"
	"net"
	"net/netip"
	"slices"

	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
)

// systemEngine is not a rootless or a desktop engine, whose networks have the same numbers but lie elsewhere.
const systemEngine = "unix:///var/run/docker.sock"

// address prefers the container's own address, where its network is this machine's:
// Docker's proxy for a published port would take a tenth of the tests' CPU.
func (c *containers) address(ctx context.Context, server testcontainers.Container, port string) (string, error) {
	info, err := server.Inspect(ctx)
	if err != nil {
		return "", err
	}
	own, err := net.InterfaceAddrs()
	if err != nil {
		return "", err
	}
	for _, link := range info.NetworkSettings.Networks {
		isGateway := func(a net.Addr) bool {
			prefix, err := netip.ParsePrefix(a.String())
			return err == nil && prefix.Addr() == link.Gateway
		}
		if c.images.engine == systemEngine && slices.ContainsFunc(own, isGateway) {
			return netip.AddrPortFrom(link.IPAddress, network.MustParsePort(port).Num()).String(), nil
		}
	}
	mapped, err := server.MappedPort(ctx, port)
	if err != nil {
		return "", err
	}
	// The name localhost may also mean ::1.
	return "127.0.0.1:" + mapped.Port(), nil
}

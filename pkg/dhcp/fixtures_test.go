package dhcp

import (
	"net"
	"net/netip"
	"testing"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/config"
)

const site = `
[dhcp]
server_address = "127.0.0.1"
relay_port = 6768
client_port = 6868
dns_servers = ["127.0.0.53", "127.64.0.53"]
ntp_servers = ["127.64.0.123"]
domain = "site.test"
[networks.oob]
type = "underlay"
prefix = "127.64.0.0/20"
gateway = "127.64.0.1"
reserve_first = 5
[networks.admin]
type = "admin"
prefix = "127.65.0.0/24"
gateway = "127.65.0.1"
mtu = 9000
next_server = "127.0.0.69"
[networks.admin.boot_files]
bios = "undionly.kpxe"
x86_64 = "x64.efi"
aarch64 = "arm64.efi"
x86_64_http = "http://127.0.0.69/x64.efi"
aarch64_http = "http://127.0.0.69/arm64.efi"
ipxe = "http://127.0.0.69/boot.ipxe"
[networks.fixed]
type = "underlay"
prefix = "127.66.0.0/24"
gateway = "127.66.0.1"
allocation_strategy = "reserved"
[networks.theirs]
type = "host_inband"
prefix = "127.67.0.0/24"
gateway = "127.67.0.1"
external_dhcp = true
`

func siteConfig(t testing.TB) *config.Config {
	t.Helper()
	cfg, err := config.Parse("site.toml", []byte(site), nil)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

const (
	msgDiscover = dhcpv4.MessageTypeDiscover
	msgRequest  = dhcpv4.MessageTypeRequest
	msgDecline  = dhcpv4.MessageTypeDecline
	msgRelease  = dhcpv4.MessageTypeRelease
	msgInform   = dhcpv4.MessageTypeInform

	oob, admin, fixed, theirs = "127.64.0.1", "127.65.0.1", "127.66.0.1", "127.67.0.1"
	us, mine, other           = "127.0.0.1", "127.64.0.9", "127.64.0.10"
)

// packet describes a client's packet, and how it reaches the server.
type packet struct {
	kind                              dhcpv4.MessageType
	giaddr, ciaddr, requested, server string
	options                           dhcpv4.Options
	flags                             uint16

	from string
	// ownLink has it arrive on an interface in the oob segment.
	ownLink, broadcast bool
}

func (p packet) bytes() []byte {
	out := &dhcpv4.DHCPv4{
		OpCode: dhcpv4.OpcodeBootRequest, HWType: 1, TransactionID: dhcpv4.TransactionID{1, 2, 3, 4}, Flags: p.flags,
		HopCount: 1, NumSeconds: 7,
		ClientHWAddr: net.HardwareAddr{2, 0, 0, 0, 0, 1}, GatewayIPAddr: net.ParseIP(p.giaddr), ClientIPAddr: net.ParseIP(p.ciaddr),
		Options: dhcpv4.Options{53: {byte(p.kind)}},
	}
	if p.requested != "" {
		out.Options[50] = ip4(p.requested)
	}
	if p.server != "" {
		out.Options[54] = ip4(p.server)
	}
	for code, value := range p.options {
		out.Options[code] = value
	}
	return out.ToBytes()
}

func (p packet) request(t testing.TB) *request {
	t.Helper()
	r, err := parse(p.bytes())
	if err != nil {
		t.Fatal(err)
	}
	r.broadcast = p.broadcast
	if p.ownLink {
		r.local = ownLink()
	}
	if p.from != "" {
		r.from = netip.MustParseAddrPort(p.from)
	}
	return r
}

func ownLink() localLink {
	return localLink{7, netip.MustParseAddr("127.64.0.7"), netip.MustParsePrefix("127.64.0.0/20")}
}

func ip4(s string) []byte { return netip.MustParseAddr(s).AsSlice() }

// agent returns an option 82 with one sub-option.
func agent(code byte, value []byte) dhcpv4.Options {
	return dhcpv4.Options{82: append([]byte{code, byte(len(value))}, value...)}
}

func leased(ip string) client   { return client{ip: netip.MustParseAddr(ip)} }
func reserved(ip string) client { return client{ip: netip.MustParseAddr(ip), reserved: true} }

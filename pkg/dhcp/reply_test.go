package dhcp

import (
	"bytes"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/config"
)

// answer returns the reply as a client would read it, and its bytes.
func answer(t *testing.T, cfg *config.Config, in packet, o outcome) (*dhcpv4.DHCPv4, []byte) {
	t.Helper()
	r := in.request(t)
	seg, refusal := route(cfg, r)
	if refusal != "" {
		t.Fatalf("refused as %s", refusal)
	}
	data := reply(cfg, r, seg, o, leased(mine).ip)
	out, err := dhcpv4.FromBytes(data)
	if err != nil {
		t.Fatal(err)
	}
	return out, data
}

func TestReplyFollowsRFC2131Table3(t *testing.T) {
	t.Parallel()
	dns := slices.Concat(ip4("127.0.0.53"), ip4("127.64.0.53"))
	network := dhcpv4.Options{
		1: {255, 255, 240, 0}, 3: ip4(oob), 5: dns, 6: dns, 15: []byte("site.test"), 26: {5, 220},
		28: ip4("127.64.15.255"), 42: ip4("127.64.0.123"),
	}
	lease := dhcpv4.Options{12: []byte("127-64-0-9.site.test"), 51: {0, 0, 14, 16}, 58: {0, 0, 3, 132}, 59: {0, 0, 7, 8}}
	maps.Copy(lease, network)
	const none = "0.0.0.0"
	for name, c := range map[string]struct {
		in             packet
		outcome        outcome
		kind           byte
		ciaddr, yiaddr string
		broadcast      bool
		options        dhcpv4.Options
	}{
		"offer":            {packet{kind: msgDiscover, giaddr: oob, requested: other}, offer, 2, none, mine, false, lease},
		"offer, broadcast": {packet{kind: msgDiscover, giaddr: oob, flags: 0x8000}, offer, 2, none, mine, true, lease},
		"ack":              {packet{kind: msgRequest, giaddr: oob, requested: mine}, ack, 5, none, mine, false, lease},
		"ack, renewing":    {packet{kind: msgRequest, ciaddr: mine}, ack, 5, mine, mine, false, lease},
		"nak":              {packet{kind: msgRequest, ciaddr: other}, nak, 6, none, none, false, nil},
		"nak, relayed":     {packet{kind: msgRequest, giaddr: oob, ciaddr: other}, nak, 6, none, none, true, nil},
		"inform":           {packet{kind: msgInform, ciaddr: other}, inform, 5, other, none, false, network},
		"inform, relayed":  {packet{kind: msgInform, giaddr: oob, ciaddr: other}, inform, 5, other, none, true, network},
	} {
		out, _ := answer(t, siteConfig(t), c.in, c.outcome)
		want := dhcpv4.Options{53: {c.kind}, 54: ip4(us)}
		maps.Copy(want, c.options)
		if diff := cmp.Diff(want, out.Options); diff != "" {
			t.Errorf("%s: options (-want +got):\n%s", name, diff)
		}
		if out.ClientIPAddr.String() != c.ciaddr || out.YourIPAddr.String() != c.yiaddr || out.IsBroadcast() != c.broadcast {
			t.Errorf("%s: ciaddr %s, yiaddr %s, broadcast %t; want %s, %s, %t", name, out.ClientIPAddr, out.YourIPAddr, out.IsBroadcast(), c.ciaddr, c.yiaddr, c.broadcast)
		}
		in, err := dhcpv4.FromBytes(c.in.bytes())
		if err != nil {
			t.Fatal(err)
		}
		if out.OpCode != dhcpv4.OpcodeBootReply || out.HopCount != 0 || out.NumSeconds != 0 || out.TransactionID != in.TransactionID ||
			!out.GatewayIPAddr.Equal(in.GatewayIPAddr) || !bytes.Equal(out.ClientHWAddr, in.ClientHWAddr) {
			t.Errorf("%s: wrong header in %s", name, out.Summary())
		}
	}
}

func TestAReplyIsEncodedAsAnIndependentLibraryWould(t *testing.T) {
	t.Parallel()
	long := dhcpv4.Options{57: {5, 192}, 61: bytes.Repeat([]byte{7}, 600), 82: {1, 1, 'p'}}
	for _, in := range []packet{
		{kind: msgRequest, ciaddr: mine, flags: 0x8000},
		{kind: msgRequest, giaddr: oob, options: long},
		{kind: msgRequest, giaddr: admin, options: dhcpv4.Options{60: []byte("PXEClient:Arch:00007")}},
	} {
		for _, o := range []outcome{offer, ack, nak, inform} {
			if out, data := answer(t, siteConfig(t), in, o); !bytes.Equal(data, out.ToBytes()) {
				t.Errorf("%s is\n%x, want\n%x", o, data, out.ToBytes())
			}
		}
	}
}

func TestOnlyFourOutcomesAreAnswered(t *testing.T) {
	t.Parallel()
	cfg, r := siteConfig(t), packet{kind: msgRequest, giaddr: oob}.request(t)
	seg, _ := route(cfg, r)
	answered := slices.DeleteFunc(finalOutcomes, func(o outcome) bool { return reply(cfg, r, seg, o, leased(mine).ip) == nil })
	if want := []outcome{offer, ack, nak, inform}; !slices.Equal(answered, want) {
		t.Errorf("answered %v, want %v", answered, want)
	}
}

func TestReplyEchoesRelayAndClientOptions(t *testing.T) {
	t.Parallel()
	// Out of order, with a sub-option that nobody knows, and RFC 5107's override.
	relayInfo := slices.Concat([]byte{200, 1, 0, 11, 4}, ip4(oob), []byte{1, 2, 'p', '7'})
	in := packet{kind: msgRequest, giaddr: oob, options: dhcpv4.Options{61: {0, 'i', 'd'}, 82: relayInfo, 118: ip4(admin)}}
	for _, o := range []outcome{offer, ack, nak, inform} {
		out, data := answer(t, siteConfig(t), in, o)
		if last := slices.Concat([]byte{82, byte(len(relayInfo))}, relayInfo, []byte{255}); !bytes.HasSuffix(bytes.TrimRight(data, "\x00"), last) {
			t.Errorf("%s does not end in option 82 as it was sent: %x", o, data[240:])
		}
		if string(out.Options[61]) != "\x00id" || out.ServerIdentifier().String() != oob || out.Options[118] != nil {
			t.Errorf("%s: want option 61 echoed, 54 overridden and no 118 in %s", o, out.Summary())
		}
	}
}

func TestReplyToAShortLeaseHasNoZeroTimer(t *testing.T) {
	t.Parallel()
	cfg := siteConfig(t)
	cfg.DHCP.LeaseTime.Duration = 3 * time.Second
	if out, _ := answer(t, cfg, packet{kind: msgDiscover, giaddr: oob}, offer); out.IPAddressRenewalTime(0) != time.Second {
		t.Errorf("T1 is %s, want a second", out.IPAddressRenewalTime(0))
	}
}

func TestReplyFitsTheClient(t *testing.T) {
	t.Parallel()
	cfg := siteConfig(t)
	cfg.DHCP.Domain = strings.Repeat("abcdefghi.", 15) + "test"
	for name, c := range map[string]struct {
		options      dhcpv4.Options
		limit        int
		has, hasNone byte
	}{
		"by default":          {nil, 576, 6, 12},
		"option 57 too small": {dhcpv4.Options{57: {0, 1}}, 576, 6, 12},
		"option 57":           {dhcpv4.Options{57: {5, 192}}, 1472, 12, 60},
		"a huge vendor class": {dhcpv4.Options{57: {5, 192}, 60: bytes.Repeat([]byte("x"), 3000)}, 1472, 12, 60},
	} {
		out, data := answer(t, cfg, packet{kind: msgDiscover, giaddr: oob, options: c.options}, offer)
		if len(data)+28 > c.limit || out.Options[c.has] == nil || out.Options[c.hasNone] != nil {
			t.Errorf("%s: %d bytes with options %v; want at most %d, with %d and without %d",
				name, len(data)+28, slices.Sorted(maps.Keys(out.Options)), c.limit, c.has, c.hasNone)
		}
	}
}

func TestBootFirmwareGetsTheFileForItsArchitecture(t *testing.T) {
	t.Parallel()
	const web = "http://127.0.0.69/"
	for _, c := range []struct {
		relay, class string
		more         dhcpv4.Options
		file, echoed string
	}{
		{admin, "PXEClient:Arch:00000:UNDI:002001", nil, "undionly.kpxe", "PXEClient"},
		{admin, "PXEClient:Arch:00007:UNDI:003016", nil, "x64.efi", "PXEClient"},
		{admin, "PXEClient:Arch:00009:UNDI:003016", nil, "x64.efi", "PXEClient"},
		{admin, "PXEClient:Arch:00011:UNDI:003000", nil, "arm64.efi", "PXEClient"},
		{admin, "PXEClient:Arch:00000:UNDI:002001", dhcpv4.Options{93: {0, 11}}, "arm64.efi", "PXEClient"},
		{admin, "HTTPClient:Arch:00016:UNDI:003001", nil, web + "x64.efi", "HTTPClient"},
		{admin, "HTTPClient:Arch:00019:UNDI:003000", nil, web + "arm64.efi", "HTTPClient"},
		{admin, "PXEClient", nil, web + "boot.ipxe", "PXEClient"},
		{admin, "PXEClient:Arch:00007:UNDI:003010", dhcpv4.Options{77: []byte("iPXE")}, web + "boot.ipxe", "PXEClient"},
		{admin, "HTTPClient:Arch:00000:UNDI:003001", nil, "", ""},
		{admin, "PXEClient:Arch:00027:UNDI:003000", nil, "", ""},
		{admin, "PXEClient:Arch:x", nil, "", ""},
		{oob, "PXEClient:Arch:00007:UNDI:003016", nil, "", ""},
		{admin, "NVIDIA/BF/OOB", dhcpv4.Options{93: {0, 11}}, "", "NVIDIA/BF/OOB"},
	} {
		options := dhcpv4.Options{60: []byte(c.class)}
		maps.Copy(options, c.more)
		out, _ := answer(t, siteConfig(t), packet{kind: msgDiscover, giaddr: c.relay, options: options}, offer)
		if out.BootFileName != c.file || string(out.Options[67]) != c.file || string(out.Options[60]) != c.echoed {
			t.Errorf("%s %v: file %q, option 67 %q, class %q; want %q and %q", c.class, c.more, out.BootFileName, out.Options[67], out.Options[60], c.file, c.echoed)
		}
		if (out.ServerIPAddr.String() == "127.0.0.69") != (c.file != "") || (out.Options[43] != nil) != (c.echoed == pxeClient) {
			t.Errorf("%s %v: siaddr %s and option 43 %x", c.class, c.more, out.ServerIPAddr, out.Options[43])
		}
	}
}

func TestALongBootURLIsNotCut(t *testing.T) {
	t.Parallel()
	cfg, url := siteConfig(t), "http://127.0.0.69/"+strings.Repeat("x", 200)
	network := cfg.Networks["admin"]
	network.BootFiles.X64HTTP = url
	cfg.Networks["admin"] = network
	out, _ := answer(t, cfg, packet{kind: msgDiscover, giaddr: admin, options: dhcpv4.Options{60: []byte("HTTPClient:Arch:00016")}}, offer)
	if out.BootFileName != "" || string(out.Options[67]) != url || string(out.Options[60]) != httpClient {
		t.Errorf("want the URL in option 67 alone, got %s", out.Summary())
	}
}

func TestAReplyGoesWhereItsClientCanHearIt(t *testing.T) {
	t.Parallel()
	const everyone, far = "255.255.255.255:6868", "127.65.0.9"
	for name, c := range map[string]struct {
		in      packet
		outcome outcome
		want    string
	}{
		"the relay":                     {packet{kind: msgDiscover, giaddr: oob, from: "127.0.0.5:999"}, offer, oob + ":6768"},
		"not its link selection":        {packet{kind: msgDiscover, giaddr: oob, options: agent(5, ip4(admin))}, offer, oob + ":6768"},
		"nor its client":                {packet{kind: msgRequest, giaddr: oob, ciaddr: mine}, nak, oob + ":6768"},
		"RFC 8357":                      {packet{kind: msgDiscover, giaddr: oob, from: "127.0.0.5:999", options: agent(19, nil)}, offer, oob + ":999"},
		"a renewal":                     {packet{kind: msgRequest, ciaddr: mine, from: mine + ":999"}, ack, mine + ":999"},
		"a renewal from a translator":   {packet{kind: msgRequest, ciaddr: mine, from: "127.0.0.5:999"}, ack, mine + ":6868"},
		"own link":                      {packet{kind: msgDiscover, ownLink: true, broadcast: true}, offer, everyone},
		"own link, stale ciaddr":        {packet{kind: msgDiscover, ciaddr: far, ownLink: true, broadcast: true}, offer, everyone},
		"own link, rebinding":           {packet{kind: msgRequest, ciaddr: mine, ownLink: true, broadcast: true}, ack, mine + ":6868"},
		"own link, NAK":                 {packet{kind: msgRequest, ciaddr: mine, ownLink: true}, nak, everyone},
		"own link, NAK after a move":    {packet{kind: msgRequest, ciaddr: far, ownLink: true, broadcast: true}, nak, everyone},
		"NAK beyond a router":           {packet{kind: msgRequest, ciaddr: far}, nak, far + ":6868"},
		"NAK beyond own link's gateway": {packet{kind: msgRequest, ciaddr: far, ownLink: true}, nak, far + ":6868"},
	} {
		if got := destination(siteConfig(t), c.in.request(t), c.outcome); got != netip.MustParseAddrPort(c.want) {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

package dhcp

import (
	"slices"
	"strings"
	"testing"

	"github.com/insomniacslk/dhcp/dhcpv4"
)

func TestAMalformedPacketIsRefused(t *testing.T) {
	t.Parallel()
	good := packet{kind: msgDiscover, giaddr: oob}.bytes()
	if _, err := parse(good); err != nil {
		t.Fatal(err)
	}
	edited := func(at int, with ...byte) []byte {
		data := slices.Clone(good)
		copy(data[at:], with)
		return data
	}
	for name, data := range map[string][]byte{
		"nothing":              nil,
		"half a header":        good[:100],
		"half an option":       good[:242],
		"two types":            append(slices.Clone(good[:243]), 53, 1, 3, 255),
		"an option cut short":  append(slices.Clone(good[:243]), 12, 200, 'x'),
		"a reply":              edited(0, 2),
		"a short address":      edited(2, 4),
		"a long address":       edited(2, 20),
		"a zero address":       edited(28, 0, 0, 0, 0, 0, 0),
		"a wrong cookie":       edited(236, 0),
		"BOOTP":                edited(240, 255),
		"a server's type":      packet{kind: dhcpv4.MessageTypeOffer}.bytes(),
		"an unknown type":      packet{kind: 99}.bytes(),
		"a type of two bytes":  packet{options: dhcpv4.Options{53: {1, 1}}}.bytes(),
		"a broadcast relay":    packet{kind: msgDiscover, giaddr: "255.255.255.255", options: agent(5, ip4(oob))}.bytes(),
		"a multicast relay":    packet{kind: msgDiscover, giaddr: "224.0.0.1", options: agent(5, ip4(oob))}.bytes(),
		"a multicast renewing": packet{kind: msgRequest, ciaddr: "224.0.0.1"}.bytes(),
	} {
		if _, err := parse(data); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestParseMakesLabelsSafeToStore(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ sent, class, circuit string }{
		{"Ethernet1/7", "Ethernet1/7", "Ethernet1/7"},
		{"iDRAC\x00", "iDRAC", "0x694452414300"},
		{"a\x00\xffb", "a\ufffd\ufffdb", "0x6100ff62"},
		{strings.Repeat("x", 200), strings.Repeat("x", maxLabel) + "…", strings.Repeat("x", maxLabel)},
	} {
		options := agent(1, []byte(c.sent))
		options[60] = []byte(c.sent)
		if r := (packet{kind: msgDiscover, giaddr: oob, options: options}).request(t); r.vendorClass != c.class || r.circuitID != c.circuit {
			t.Errorf("%q gives class %q and circuit %q, want %q and %q", c.sent, r.vendorClass, r.circuitID, c.class, c.circuit)
		}
	}
}

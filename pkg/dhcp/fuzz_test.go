package dhcp

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/model/record"
)

// FuzzPacket takes a packet through every pure step, and checks what holds for any reply.
func FuzzPacket(f *testing.F) {
	for _, p := range []packet{
		{kind: msgDiscover},
		{kind: msgDiscover, giaddr: oob, options: agent(5, ip4(admin))},
		{kind: msgDiscover, giaddr: admin, options: dhcpv4.Options{57: {5, 192}, 60: []byte("PXEClient:Arch:00007"), 77: []byte("iPXE"), 93: {0, 7}}},
		{kind: msgRequest, giaddr: oob, requested: mine, server: oob, options: agent(11, ip4(oob))},
		{kind: msgRequest, ciaddr: mine, options: dhcpv4.Options{61: {1, 2, 3}}},
		{kind: msgDecline, giaddr: oob, requested: mine, options: agent(1, []byte("eth7"))},
		{kind: msgRelease, ciaddr: mine},
		{kind: msgInform, ciaddr: mine},
	} {
		for state := range uint8(4) {
			f.Add(p.bytes(), state, state%2 == 1, state > 1)
		}
	}
	_, sloppy := sloppyPackets()
	for _, data := range sloppy {
		f.Add(data, uint8(3), false, false)
	}
	cfg := siteConfig(f)
	clients := []client{{}, leased(mine), reserved(other), leased("127.65.0.9"), {role: record.PortDormant}}
	f.Fuzz(func(t *testing.T, data []byte, state uint8, onOwnLink, toAll bool) {
		r, err := parse(data)
		if err != nil {
			return
		}
		if text := r.vendorClass + r.circuitID; !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			t.Fatalf("PostgreSQL would refuse %q", text)
		}
		r.broadcast = toAll
		if onOwnLink {
			r.local = ownLink()
		}
		seg, refusal := route(cfg, r)
		if refusal != "" {
			return
		}
		c := clients[int(state)%len(clients)]
		o := decide(cfg, r, seg, c)
		encoded := reply(cfg, r, seg, o, c.ip)
		if encoded == nil {
			return
		}
		out, err := dhcpv4.FromBytes(encoded)
		if err != nil {
			t.Fatalf("the reply does not parse: %v", err)
		}
		if given := addr(out.YourIPAddr); given.IsValid() != (o == offer || o == ack) || given.IsValid() && !seg.Prefix.Contains(given) {
			t.Errorf("%s in %s gives %s", o, seg.Prefix, given)
		}
		for _, code := range []uint8{61, 82} {
			if sent := r.options.get(dhcpv4.GenericOptionCode(code)); !bytes.Equal(out.Options[code], sent) {
				t.Errorf("option %d is %x, want %x", code, out.Options[code], sent)
			}
		}
		if to := destination(cfg, r, o).Addr(); !to.IsValid() || to.IsMulticast() || to == broadcast && !onOwnLink {
			t.Errorf("%s goes to %s", o, to)
		}
	})
}

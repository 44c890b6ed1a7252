package dhcp

import (
	"testing"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/model/record"
)

func TestAPacketIsRoutedToItsSegment(t *testing.T) {
	t.Parallel()
	cfg := siteConfig(t)
	for name, c := range map[string]struct {
		in      packet
		segment string
		refusal outcome
	}{
		"by giaddr":                        {in: packet{kind: msgDiscover, giaddr: oob}, segment: "oob"},
		"giaddr need not be the gateway":   {in: packet{kind: msgDiscover, giaddr: "127.64.15.2"}, segment: "oob"},
		"giaddr in no segment":             {in: packet{kind: msgDiscover, giaddr: "127.9.0.1"}, refusal: noSegment},
		"giaddr outranks ciaddr":           {in: packet{kind: msgRequest, giaddr: admin, ciaddr: mine}, segment: "admin"},
		"giaddr outranks the link":         {in: packet{kind: msgDiscover, giaddr: admin, ownLink: true}, segment: "admin"},
		"link selection outranks giaddr":   {in: packet{kind: msgDiscover, giaddr: oob, options: agent(5, ip4("127.65.0.0"))}, segment: "admin"},
		"link selection of no segment":     {in: packet{kind: msgDiscover, giaddr: oob, options: agent(5, ip4("127.9.0.1"))}, refusal: noSegment},
		"link selection needs a relay":     {in: packet{kind: msgDiscover, options: agent(5, ip4(oob))}, refusal: noSegment},
		"option 82 that is no list":        {in: packet{kind: msgDiscover, giaddr: oob, options: dhcpv4.Options{82: []byte("port 7")}}, segment: "oob"},
		"a client cannot pick its segment": {in: packet{kind: msgDiscover, giaddr: oob, options: dhcpv4.Options{118: ip4(admin)}}, segment: "oob"},
		"external DHCP":                    {in: packet{kind: msgDiscover, giaddr: theirs}, refusal: noSegment},
		"external DHCP, renewing":          {in: packet{kind: msgRequest, ciaddr: "127.67.0.9"}, refusal: noSegment},

		"a renewal, by ciaddr":             {in: packet{kind: msgRequest, ciaddr: mine}, segment: "oob"},
		"a renewal that a router brought":  {in: packet{kind: msgRequest, ciaddr: "127.65.0.9", ownLink: true}, segment: "admin"},
		"a broadcast on an own link":       {in: packet{kind: msgDiscover, ownLink: true, broadcast: true}, segment: "oob"},
		"a broadcast on another link":      {in: packet{kind: msgDiscover, broadcast: true}, refusal: noSegment},
		"rebinding on another link":        {in: packet{kind: msgRequest, ciaddr: mine, broadcast: true}, refusal: noSegment},
		"rebinding after a move":           {in: packet{kind: msgRequest, ciaddr: "127.65.0.9", ownLink: true, broadcast: true}, segment: "oob"},
		"ciaddr does not place a DISCOVER": {in: packet{kind: msgDiscover, ciaddr: mine}, refusal: noSegment},

		"our offer was chosen":          {in: packet{kind: msgRequest, giaddr: oob, server: us}, segment: "oob"},
		"another's was":                 {in: packet{kind: msgRequest, giaddr: oob, server: "127.0.0.2"}, refusal: otherServer},
		"a RELEASE for another":         {in: packet{kind: msgRelease, ciaddr: mine, server: "127.0.0.2"}, refusal: otherServer},
		"a DECLINE for another":         {in: packet{kind: msgDecline, giaddr: oob, server: "127.0.0.2"}, refusal: otherServer},
		"a DISCOVER that names another": {in: packet{kind: msgDiscover, giaddr: oob, server: "127.0.0.2"}, segment: "oob"},
		"the relay's override":          {in: packet{kind: msgRequest, giaddr: oob, server: oob, options: agent(11, ip4(oob))}, segment: "oob"},
		"our own id under an override":  {in: packet{kind: msgRequest, giaddr: oob, server: us, options: agent(11, ip4(oob))}, segment: "oob"},
		"a third id under an override":  {in: packet{kind: msgRequest, giaddr: oob, server: "127.0.0.2", options: agent(11, ip4(oob))}, refusal: otherServer},
	} {
		if seg, refusal := route(cfg, c.in.request(t)); seg.name != c.segment || refusal != c.refusal {
			t.Errorf("%s: segment %q and refusal %q, want %q and %q", name, seg.name, refusal, c.segment, c.refusal)
		}
	}
}

func TestEachPacketGetsTheAnswerOfRFC2131(t *testing.T) {
	t.Parallel()
	cfg := siteConfig(t)
	var (
		unlisted  = client{}
		dormant   = client{ip: leased(mine).ip, role: record.PortDormant}
		discover  = packet{kind: msgDiscover, giaddr: oob}
		selecting = packet{kind: msgRequest, giaddr: oob, server: us, requested: mine}
		rebooting = packet{kind: msgRequest, giaddr: oob, requested: mine}
		renewing  = packet{kind: msgRequest, ciaddr: mine, from: mine + ":68"}
		declining = packet{kind: msgDecline, giaddr: oob, server: us, requested: mine}
		releasing = packet{kind: msgRelease, server: us, ciaddr: mine}
	)
	for name, c := range map[string]struct {
		in     packet
		client client
		want   outcome
	}{
		"an unlisted device":             {discover, unlisted, allocate},
		"a known client":                 {discover, leased(mine), offer},
		"one that asks for another":      {packet{kind: msgDiscover, giaddr: oob, requested: other}, leased(mine), offer},
		"one that was moved":             {discover, leased("127.65.0.9"), allocate},
		"reserved below reserve_first":   {discover, reserved("127.64.0.2"), offer},
		"reserved elsewhere":             {discover, reserved("127.65.0.9"), wrongSegment},
		"reservations only, with one":    {packet{kind: msgDiscover, giaddr: fixed}, reserved("127.66.0.9"), offer},
		"reservations only, with none":   {packet{kind: msgDiscover, giaddr: fixed}, unlisted, noReservation},
		"reservations only, removed":     {packet{kind: msgDiscover, giaddr: fixed}, leased("127.66.0.9"), noReservation},
		"reserve_first was raised":       {discover, leased("127.64.0.4"), allocate},
		"it has the broadcast address":   {discover, leased("127.64.15.255"), allocate},
		"it has its relay's address":     {packet{kind: msgDiscover, giaddr: mine}, leased(mine), allocate},
		"it has the server's":            {packet{kind: msgDiscover, ownLink: true, broadcast: true}, leased("127.64.0.7"), allocate},
		"it has a name server's":         {discover, leased("127.64.0.53"), allocate},
		"it has a time server's":         {discover, leased("127.64.0.123"), allocate},
		"selecting":                      {selecting, leased(mine), ack},
		"selecting another address":      {selecting, leased(other), nak},
		"selecting an offer that lapsed": {selecting, unlisted, nak},
		"rebooting":                      {rebooting, leased(mine), ack},
		"rebooting with another address": {rebooting, leased(other), nak},
		"rebooting after a move":         {packet{kind: msgRequest, giaddr: admin, requested: mine}, leased(mine), nak},
		"rebooting, unknown":             {rebooting, unlisted, unknownClient},
		"renewing":                       {renewing, leased(mine), ack},
		"renewing another address":       {renewing, reserved(other), nak},
		"renewing, unknown":              {renewing, unlisted, adopt},
		"renewing the gateway, unknown":  {packet{kind: msgRequest, ciaddr: oob}, unlisted, nak},
		"renewing a removed reservation": {packet{kind: msgRequest, ciaddr: "127.66.0.9"}, leased("127.66.0.9"), nak},
		"renewing the gateway's address": {packet{kind: msgRequest, ciaddr: oob}, leased(oob), nak},
		"ciaddr outranks option 50":      {packet{kind: msgRequest, ciaddr: other, requested: mine}, leased(mine), nak},
		"rebinding":                      {packet{kind: msgRequest, giaddr: oob, ciaddr: mine}, leased(mine), ack},
		"rebinding after a move":         {packet{kind: msgRequest, giaddr: admin, ciaddr: mine}, leased(mine), nak},
		"requesting nothing":             {packet{kind: msgRequest, giaddr: oob}, leased(mine), malformed},
		"declining":                      {declining, leased(mine), declined},
		"declining another's":            {declining, leased(other), unknownClient},
		"declining nothing":              {packet{kind: msgDecline, giaddr: oob}, unlisted, unknownClient},
		"releasing":                      {releasing, leased(mine), released},
		"releasing another's":            {releasing, leased(other), unknownClient},
		"informing":                      {packet{kind: msgInform, ciaddr: mine}, unlisted, inform},
		"informing with no address":      {packet{kind: msgInform, giaddr: oob}, unlisted, unknownClient},
		"dormant, discovering":           {discover, dormant, dormantLink},
		"dormant, renewing":              {renewing, dormant, dormantLink},
		"dormant, with a reservation":    {discover, client{ip: dormant.ip, reserved: true, role: record.PortDormant}, offer},
		"dormant, releasing":             {releasing, dormant, released},
	} {
		r := c.in.request(t)
		seg, refusal := route(cfg, r)
		if got := decide(cfg, r, seg, c.client); got != c.want || refusal != "" {
			t.Errorf("%s: %q, routed as %q; want %q", name, got, refusal, c.want)
		}
	}
}

func TestOnlyAClientThatUsesAnAddressKeepsItWithoutARecord(t *testing.T) {
	t.Parallel()
	cfg := siteConfig(t)
	for name, c := range map[string]struct {
		in   packet
		want outcome
	}{
		"renewing from it":         {packet{ciaddr: mine, from: mine + ":68"}, adopt},
		"naming the server too":    {packet{ciaddr: mine, from: mine + ":68", server: us}, adopt},
		"rebinding":                {packet{ciaddr: mine, giaddr: oob, from: oob + ":67"}, adopt},
		"renewing from elsewhere":  {packet{ciaddr: mine, from: other + ":68"}, nak},
		"selecting a lapsed offer": {packet{ciaddr: mine, giaddr: oob, server: us, requested: mine}, nak},
		"asking for another":       {packet{ciaddr: mine, giaddr: oob, requested: other}, nak},
		"the gateway's":            {packet{ciaddr: oob, from: oob + ":68"}, nak},
		"a name server's":          {packet{ciaddr: "127.64.0.53", from: "127.64.0.53:68"}, nak},
		"the broadcast address":    {packet{ciaddr: "127.64.15.255", giaddr: oob}, nak},
	} {
		c.in.kind = msgRequest
		r := c.in.request(t)
		seg, _ := route(cfg, r)
		if got := decide(cfg, r, seg, client{}); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

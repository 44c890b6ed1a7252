package dhcp

import (
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/metrics"
)

func TestCopiesThroughTwoRelaysDoNotEndABatch(t *testing.T) {
	t.Parallel()
	const clients, unknown = 3, "127.9.0.1"
	s := &server{Env: &worker.Env{Config: siteConfig(t), Log: zap.NewNop(), Metrics: metrics.New()}}
	for name, relays := range map[string][]string{
		"both in the segment":      {oob, "127.64.0.2"},
		"the first in no segment":  {unknown, oob},
		"the second in no segment": {oob, unknown},
	} {
		queue := make(chan *request, clients*len(relays))
		for n := range clients {
			for _, relay := range relays {
				r := packet{kind: msgDiscover, giaddr: relay}.request(t)
				r.mac[5], r.arrived = byte(1+n), time.Now().Add(time.Hour)
				queue <- r
			}
		}
		batch, next := s.gather(<-queue, queue)
		if len(batch) != clients || next != nil {
			t.Errorf("%s: a batch of %d, want all %d clients", name, len(batch), clients)
		}
		for _, x := range batch {
			if x.segment.name != "oob" {
				t.Errorf("%s: the copy through %s was kept", name, x.relay)
			}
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

package freeport

import (
	"net"
	"testing"
)

func TestPickRepeatsNoPortAndAvoidsOneInUse(t *testing.T) {
	ports := Range{First: 9000, Last: 9999}
	first, err := ports.Pick(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if second, err := ports.Pick(t.Context()); err != nil || second == first || second.Port() < ports.First || second.Port() > ports.Last {
		t.Errorf("after %s came %s, %v", first, second, err)
	}
	udp, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(first))
	if err != nil {
		t.Fatal(err)
	}
	defer udp.Close()
	if got, err := (Range{First: first.Port(), Last: first.Port()}).Pick(t.Context()); err == nil {
		t.Errorf("%s is in use for UDP, and was picked", got)
	}
}

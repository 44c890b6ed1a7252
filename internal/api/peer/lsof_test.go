package peer

import (
	"net/netip"
	"strings"
	"testing"
)

var (
	clientEnd = netip.MustParseAddrPort("127.0.0.1:50000")
	serverEnd = netip.MustParseAddrPort("127.0.0.1:8080")
)

// serverListing is what lsof shows of the service's own end, which must never pass for the client's.
const serverListing = "p10\nu0\nf7\nn127.0.0.1:8080->127.0.0.1:50000\n"

func TestLsofListingNamesOnlyTheClientsUser(t *testing.T) {
	for listing, want := range map[string]UID{
		"p11\nu501\nf3\nn127.0.0.1:50000->127.0.0.1:8080\n":                   501,
		"p11\nu502\nf3\nn[::ffff:127.0.0.1]:50000->[::ffff:127.0.0.1]:8080\n": 502,
	} {
		if got, err := ownerInListing(serverListing+listing, clientEnd, serverEnd); got != want || err != nil {
			t.Errorf("got %d (%v) from %q, want %d", got, err, listing, want)
		}
	}
	for _, listing := range []string{
		"",
		"p11\nu0\nf3\nn127.0.0.1:50000\n",
		"p11\nu0\nf3\nn127.0.0.2:50000->127.0.0.1:8080\n",
		"p11\nf3\nn127.0.0.1:50000->127.0.0.1:8080\n",
	} {
		if got, err := ownerInListing(serverListing+listing, clientEnd, serverEnd); err == nil {
			t.Errorf("got %d from %q, want an error", got, listing)
		}
	}
}

func FuzzLsofListing(f *testing.F) {
	f.Add(serverListing + "p11\nu501\nf3\nn127.0.0.1:50000->127.0.0.1:8080\n")
	f.Fuzz(func(t *testing.T, listing string) {
		if uid, err := ownerInListing(listing, clientEnd, serverEnd); err == nil && !strings.Contains(listing, "50000->") {
			t.Errorf("got %d from a listing without the client", uid)
		}
	})
}

package embedded

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap/zaptest"
)

// publish adds a message to a stream and returns its sequence number.
func publish(t *testing.T, url string, options ...nats.Option) uint64 {
	t.Helper()
	conn, err := nats.Connect(url, options...)
	must(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	must(t, err)
	_, err = js.CreateOrUpdateStream(t.Context(), jetstream.StreamConfig{Name: "events"})
	must(t, err)
	ack, err := js.Publish(t.Context(), "events", nil)
	must(t, err)
	return ack.Sequence
}

func listen(t *testing.T, dir string) (*NATS, *url.URL, int) {
	t.Helper()
	n, err := ListenNATS(dir, 0, zaptest.NewLogger(t))
	must(t, err)
	t.Cleanup(n.Stop)
	u, err := url.Parse(n.URL())
	must(t, err)
	port, err := strconv.Atoi(u.Port())
	must(t, err)
	return n, u, port
}

func TestNATSKeepsItsDataAndOpensNoPort(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for want := uint64(1); want <= 2; want++ {
		n, err := StartNATS(dir, zaptest.NewLogger(t))
		must(t, err)
		t.Cleanup(n.Stop)
		if got := publish(t, "", n.Option()); got != want {
			t.Errorf("got sequence %d, want %d", got, want)
		}
		if n.server.Load().Addr() != nil {
			t.Errorf("it listens on %v", n.server.Load().Addr())
		}
		if _, err := StartNATS(dir, zaptest.NewLogger(t)); !errors.Is(err, ErrInUse) {
			t.Errorf("a second server got %v, want ErrInUse", err)
		}
		n.Stop()
	}
}

func TestListenNATSDemandsItsStoredToken(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first, u, _ := listen(t, dir)
	if u.Hostname() != "127.0.0.1" {
		t.Errorf("it listens on %s", u.Host)
	}
	if _, err := nats.Connect(u.Host); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("without the token: %v", err)
	}
	publish(t, first.URL())
	publish(t, "", first.Option())
	first.Stop()

	if _, again, _ := listen(t, dir); again.User.Username() != u.User.Username() {
		t.Error("the token changed")
	}
	for _, name := range []string{"nats.token", "jetstream"} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		if info.Mode()&0o077 != 0 {
			t.Errorf("%s is open to others: %v", name, info.Mode())
		}
	}
}

func TestListenNATSReportsATakenPort(t *testing.T) {
	t.Parallel()
	_, _, port := listen(t, t.TempDir())
	dir := t.TempDir()
	if _, err := ListenNATS(dir, port, zaptest.NewLogger(t)); err == nil || !strings.Contains(err.Error(), "address already in use") {
		t.Errorf("got %v", err)
	}
	listen(t, dir) // The failure must release the folder.
}

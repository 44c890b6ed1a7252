package testenv

import (
	"context"
	"net/url"
	"os"
	"testing"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/server/embedded"
)

type embeddedServers struct{ janitor *janitor }

func (e embeddedServers) startPostgres(ctx context.Context) (string, error) {
	dir, err := os.MkdirTemp("", "muster-test-")
	if err != nil {
		return "", err
	}
	if err := e.janitor.runAtExit("rm", "-rf", dir); err != nil {
		return "", err
	}
	server, err := embedded.StartPostgres(ctx, dir, zap.NewNop())
	if err != nil {
		return "", err
	}
	address, err := url.Parse(server.URL())
	if err == nil { // The host is the socket's folder, the only one that the server uses outside dir.
		err = e.janitor.runAtExit("rm", "-rf", address.Query().Get("host"))
	}
	e.janitor.add(server.Stop)
	if err != nil {
		return "", err
	}
	// As in the container. Each DROP DATABASE would flush all other tests' files.
	return server.URL(), execute(server.URL(), "ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()")
}

// privateNATS starts a whole server, which takes milliseconds.
func (embeddedServers) privateNATS(t testing.TB) (string, error) {
	server, err := embedded.ListenNATS(t.TempDir(), 0, zap.NewNop())
	if err != nil {
		return "", err
	}
	t.Cleanup(server.Stop)
	return server.URL(), nil
}

package testenv

import (
	"context"
	"fmt"
	"os"
	"testing"
)

const backendVariable = "MUSTER_TEST_BACKEND"

// backend is a source of servers.
type backend interface {
	// startPostgres starts the process's one server and returns a superuser's URL.
	startPostgres(ctx context.Context) (string, error)
	privateNATS(t testing.TB) (string, error)
}

// Describe says which servers tests would use, and why, without starting any.
func Describe() (string, error) {
	_, description, err := chooseBackend(os.Getenv(backendVariable), &janitor{}, findImages)
	return description, err
}

func chooseBackend(forced string, j *janitor, find func() (images, error)) (backend, string, error) {
	switch forced {
	case "embedded":
		return embeddedServers{j}, "embedded servers (forced by " + backendVariable + ")", nil
	case "containers", "":
	default:
		return nil, "", fmt.Errorf("%s is %q: want containers, embedded or nothing", backendVariable, forced)
	}
	found, err := find()
	switch {
	case err == nil:
		return &containers{images: found, janitor: j}, "containers (" + postgresImage + ", " + natsImage + ")", nil
	case forced != "":
		return nil, "", fmt.Errorf("%s=containers, but %w", backendVariable, err)
	default:
		return embeddedServers{j}, fmt.Sprintf("embedded servers (%v)", err), nil
	}
}

package testenv

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/testcontainers/testcontainers-go"
)

// scripts/build-images.sh builds these.
const (
	postgresImage = "muster-test-postgres"
	natsImage     = "muster-test-nats"
)

// images holds ids, not names: testcontainers pulls a name that it cannot
// find, and an id names nothing in any registry.
type images struct {
	engine         string // The engine's address.
	postgres, nats string
}

func findImages() (_ images, err error) {
	defer func() {
		// That is how testcontainers reports some machines without an engine.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("there is no Docker engine: %v", cause)
		}
	}()
	if _, err := exec.LookPath("docker"); err != nil {
		return images{}, fmt.Errorf("there is no Docker client: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	client, err := testcontainers.NewDockerClientWithOpts(ctx)
	if err != nil {
		return images{}, fmt.Errorf("there is no Docker engine: %w", err)
	}
	defer client.Close()
	found := images{engine: client.DaemonHost()}
	for name, id := range map[string]*string{postgresImage: &found.postgres, natsImage: &found.nats} {
		image, err := client.ImageInspect(ctx, name)
		if err != nil {
			return images{}, fmt.Errorf("the images of `make test-images` are not available: %w", err)
		}
		*id = image.ID
	}
	return found, nil
}

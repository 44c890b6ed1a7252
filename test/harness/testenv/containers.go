package testenv

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
	tcnats "github.com/testcontainers/testcontainers-go/modules/nats"
	tcpostgres "github.com/testcontainers/testcontainers-go/modules/postgres"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/muster/muster/internal/server/embedded"
)

const (
	postgresPort = "5432/tcp"
	natsPort     = "4222/tcp"

	// A container takes about a second to start and an account about a
	// millisecond, so each container comes with a stock of them.
	accountsPerContainer = 256
)

type containers struct {
	images  images
	janitor *janitor

	mu       sync.Mutex
	accounts []string // URLs of NATS accounts that no test has had.
}

func (c *containers) startPostgres(ctx context.Context) (string, error) {
	password := rand.Text()
	user := url.UserPassword("muster", password)
	server, err := tcpostgres.Run(ctx, c.images.postgres, append(
		c.options(postgresPort, "database system is ready to accept connections"),
		tcpostgres.WithUsername(user.Username()),
		tcpostgres.WithPassword(password),
		testcontainers.WithCmdArgs(embedded.PostgresTuning()...),
	)...)
	if err != nil {
		return "", err
	}
	address, err := c.address(ctx, server, postgresPort)
	if err != nil {
		return "", err
	}
	superuser := url.URL{Scheme: "postgres", User: user, Host: address, Path: "/postgres", RawQuery: "sslmode=disable"}
	return superuser.String(), nil
}

func (c *containers) privateNATS(t testing.TB) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.accounts) == 0 {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), stepLimit)
		defer cancel()
		var err error
		c.accounts, err = c.startNATS(ctx)
		if err != nil {
			return "", err
		}
	}
	account := c.accounts[0]
	c.accounts = c.accounts[1:]
	return account, nil
}

// startNATS starts a server and returns the URLs of its accounts.
func (c *containers) startNATS(ctx context.Context) ([]string, error) {
	password := rand.Text()
	var config strings.Builder
	// A stream's size limit is reserved against these, and accounts share them.
	config.WriteString("jetstream {store_dir: /data, max_file_store: 100TB, max_memory_store: 1TB}\naccounts {\n")
	for i := range accountsPerContainer {
		fmt.Fprintf(&config, "test%d {jetstream: enabled, users: [{user: test%[1]d, password: %q}]}\n", i, password)
	}
	config.WriteString("}\n")

	server, err := tcnats.Run(ctx, c.images.nats, append(
		c.options(natsPort, "Server is ready"),
		testcontainers.WithCmd("-js"), // The module would also trace every message.
		tcnats.WithConfigFile(strings.NewReader(config.String())),
	)...)
	if err != nil {
		return nil, err
	}
	address, err := c.address(ctx, server, natsPort)
	if err != nil {
		return nil, err
	}
	accounts := make([]string, accountsPerContainer)
	for i := range accounts {
		accounts[i] = fmt.Sprintf("nats://test%d:%s@%s", i, password, address)
	}
	return accounts, nil
}

// options publishes port, and no other, on loopback, waits for the log line
// that says it is served, and hands the container to the janitor.
func (c *containers) options(port, readyLine string) []testcontainers.ContainerCustomizer {
	return []testcontainers.ContainerCustomizer{
		testcontainers.CustomizeRequestOption(func(req *testcontainers.GenericContainerRequest) error {
			req.ExposedPorts = []string{port}
			return nil
		}),
		testcontainers.WithHostConfigModifier(func(host *container.HostConfig) {
			host.PortBindings = network.PortMap{
				network.MustParsePort(port): {{HostIP: netip.MustParseAddr("127.0.0.1")}},
			}
			host.ShmSize = 1 << 30 // PostgreSQL's parallel queries outgrow the default.
		}),
		testcontainers.WithWaitStrategyAndDeadline(stepLimit,
			wait.ForLog(readyLine).WithStartupTimeout(stepLimit),
			wait.ForMappedPort(port).WithStartupTimeout(stepLimit),
		),
		testcontainers.WithAdditionalLifecycleHooks(testcontainers.ContainerLifecycleHooks{
			PostCreates: []testcontainers.ContainerHook{func(_ context.Context,
				created testcontainers.Container) error {
				return c.janitor.runAtExit("docker", "--host", c.images.engine, "rm", "--force", "--volumes",
					created.GetContainerID())
			}},
		}),
	}
}

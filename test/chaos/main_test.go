// Package chaos ingests a site with the real binary, while its replicas, servers and network fail.
package chaos

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/muster/muster/test/harness"
)

// The defaults are the short run. `make chaos` sets the full one.
var (
	hosts     = flag.Int("chaos.hosts", 30, "hosts, each with two DPUs")
	kills     = flag.Int("chaos.kills", 4, "replicas to kill")
	firstSeed = flag.Uint64("chaos.seed", 1, "the first seed")
	seeds     = flag.Uint64("chaos.seeds", 1, "how many seeds to run, one after another")
	resumeBar = flag.Duration("chaos.resume", 0,
		"fail if work takes longer than this to resume after a fault (default: only report it)")
	keepLogs = flag.String("chaos.logs", "", "keep the processes' logs in this folder")
)

// natsNodeVariable makes the test binary a NATS node, so that one can be killed like any process.
const natsNodeVariable = "CHAOS_NATS_NODE"

func TestMain(m *testing.M) {
	if spec := os.Getenv(natsNodeVariable); spec != "" {
		fmt.Fprintln(os.Stderr, runNATSNode(spec))
		os.Exit(1)
	}
	os.Exit(harness.Main(m))
}

func runNATSNode(configFile string) error {
	opts, err := server.ProcessConfigFile(configFile)
	if err != nil {
		return err
	}
	node, err := server.NewServer(opts)
	if err != nil {
		return err
	}
	node.ConfigureLogger()
	node.Start()
	node.WaitForShutdown()
	return errors.New("the node shut down")
}

package kit

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/pkg/client"
)

const (
	// DefaultServer is the service's URL when neither --server nor MUSTER_SERVER gives one.
	DefaultServer  = "http://" + defaultAddress
	defaultAddress = "127.0.0.1:8080"
	caVariable     = "MUSTER_CA_FILE"
)

// Connect returns a client of the service that the flags and the environment name. The caller closes it.
func Connect(cmd *cobra.Command) (*client.Client, error) {
	opts := client.Options{
		Token:         strings.TrimSpace(os.Getenv("MUSTER_TOKEN")),
		ServerSetting: "--server or MUSTER_SERVER", CASetting: caVariable,
	}
	scheme := "http://"
	if path := os.Getenv(caVariable); path != "" {
		roots, err := secrets.ReadCAs(path)
		if err != nil {
			return nil, Usagef("%s: %w", caVariable, err)
		}
		scheme, opts.RootCAs = "https://", roots
	}
	server := cmp.Or(cmd.Flag("server").Value.String(), os.Getenv("MUSTER_SERVER"), defaultAddress)
	if !strings.Contains(server, "://") {
		server = scheme + server
	}
	c, err := client.New(server, opts)
	if err != nil {
		return nil, Usagef("--server or MUSTER_SERVER is no URL of a service: want one like %s", DefaultServer)
	}
	return c, nil
}

// WithClient returns the RunE of a command that talks to the service.
func WithClient(run func(*cobra.Command, *client.Client, []string) error) RunE {
	return func(cmd *cobra.Command, args []string) error {
		c, err := Connect(cmd)
		if err != nil {
			return err
		}
		defer c.Close()
		return run(cmd, c, args)
	}
}

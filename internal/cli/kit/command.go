// Package kit holds what the command groups share: the connection to the service, common flags
// and arguments, and printing. Begin with WithClient and Show.
package kit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// RunE is the work of a command.
type RunE = func(cmd *cobra.Command, args []string) error

// UsageError is wrong usage that is found only once a command runs. The exit code is 2.
type UsageError struct{ error }

func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// Walk visits a command and every command below it.
func Walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		Walk(sub, visit)
	}
}

// Group returns a command that only holds others. It is runnable, so that cobra refuses a misspelt subcommand.
func Group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(commands...)
	return cmd
}

// Call returns the RunE of a command that gets one result from the service and prints it.
func Call[T any](call func(*cobra.Command, *client.Client, []string) (T, error), describe func(*Printer, T)) RunE {
	return WithClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
		result, err := call(cmd, c, args)
		if err != nil {
			return err
		}
		return Show(cmd, result, func(p *Printer) { describe(p, result) })
	})
}

// ShowCommand returns a command that fetches and prints what one key names.
func ShowCommand[T any](name, short, example string,
	fetch func(*client.Client, context.Context, string) (*T, error), describe func(*Printer, *T),
) *cobra.Command {
	return &cobra.Command{
		Use: name + " KEY", Short: short, Long: short + "." + KeyHelp, Example: example, Args: OneKey,
		RunE: Call(func(cmd *cobra.Command, c *client.Client, args []string) (*T, error) {
			return fetch(c, cmd.Context(), args[0])
		}, describe),
	}
}

// ListCommand returns a command that prints a whole list as a table.
func ListCommand[T any](short, example string,
	list func(*client.Client, context.Context) iter.Seq2[T, error], header string, row func(T) []any,
) *cobra.Command {
	fetch := func(cmd *cobra.Command, c *client.Client, _ []string) (client.Page[T], error) {
		items, err := client.Collect(list(c, cmd.Context()))
		if e, ok := errors.AsType[*client.Error](err); ok && e.Detail != "" &&
			(e.Status == http.StatusBadRequest || e.Status == http.StatusUnprocessableEntity) {
			err = UsageError{err} // The request holds nothing but flags, so a flag is wrong.
		}
		return client.Page[T]{Items: items}, err
	}
	describe := func(p *Printer, page client.Page[T]) {
		p.Header(header)
		for _, item := range page.Items {
			p.Row(row(item)...)
		}
	}
	return &cobra.Command{Use: "list", Short: short, Example: example, Args: cobra.NoArgs, RunE: Call(fetch, describe)}
}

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

const (
	KeyHelp      = "\n\nA KEY is a MAC, address, serial, name or machine id."
	SessionUsage = "log in by a session, for a BMC that offers Basic authentication and does not take it"
)

// NoEmptyKey refuses an empty argument, which an unset shell variable gives.
func NoEmptyKey(_ *cobra.Command, keys []string) error {
	if slices.Contains(keys, "") {
		return errors.New("a KEY is empty")
	}
	return nil
}

// OneKey accepts exactly one argument, which is not empty.
var OneKey = cobra.MatchAll(cobra.ExactArgs(1), NoEmptyKey)

// OneOf refuses a flag whose value is not among the choices.
func OneOf(cmd *cobra.Command, flag string, choices ...string) error {
	if value := cmd.Flag(flag).Value.String(); !slices.Contains(choices, value) {
		return fmt.Errorf("--%s is %q: want %s", flag, value, strings.Join(choices, " or "))
	}
	return nil
}

// CheckFilter refuses an unknown --reason. It also refuses an empty --reason or --rack, which
// an unset shell variable gives, and which would widen the selection.
func CheckFilter(cmd *cobra.Command, f client.Filter) error {
	switch changed := cmd.Flags().Changed; {
	case changed("reason") && f.Reason == "":
		return errors.New("--reason is empty")
	case changed("rack") && (len(f.Racks) == 0 || slices.Contains(f.Racks, "")):
		return errors.New("--rack is empty")
	}
	return f.Check()
}

func KindNames() []string { return column.Strings(client.Kinds()) }

func ParseKinds(names []string) (kinds []inventory.Kind, _ error) {
	for _, name := range names {
		if !slices.Contains(KindNames(), name) {
			return nil, fmt.Errorf("--kind is %q: want some of %s", name, strings.Join(KindNames(), ", "))
		}
		kinds = append(kinds, inventory.Kind(name))
	}
	return kinds, nil
}

// Package kit holds what the command groups share: the connection to the service, common flags
// and arguments, and printing. Begin with WithClient and Show.
package kit

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/client"
)

// RunE is the work of a command.
type RunE = func(cmd *cobra.Command, args []string) error

// UsageError is wrong usage that is found only once a command runs. The exit code is 2.
type UsageError struct{ error }

// Usagef returns a UsageError.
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

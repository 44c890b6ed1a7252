// Package cli is the muster command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// Run runs one command line. It returns 0 on success, 1 on failure and 2 on wrong usage.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	// Whatever fails before a command's own work begins is wrong usage.
	began := false
	walk(root, func(cmd *cobra.Command) {
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				began = true
				return run(cmd, args)
			}
		}
	})
	cmd, err := root.ExecuteContextC(ctx)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case !began || misused:
		complain(stderr, err)
		if cmd.HasSubCommands() {
			_, _ = fmt.Fprintf(stderr, "Run '%s --help' for its commands.\n", cmd.CommandPath())
		} else {
			_, _ = fmt.Fprintf(stderr, "Usage: %s\nRun '%s --help' for more.\n", cmd.UseLine(), cmd.CommandPath())
		}
		return 2
	case ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))):
		err = errors.New("interrupted")
	}
	complain(stderr, err)
	return 1
}

// usageError is wrong usage that shows only once a command is at work.
type usageError struct{ error }

// complain prints an error, which may quote a device or a file.
func complain(stderr io.Writer, err error) {
	_ = printTo(stderr, func(p *printer) {
		for line := range strings.Lines("muster: " + strings.TrimSpace(err.Error())) {
			p.line("%s", line)
		}
	})
}

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		walk(sub, visit)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "muster",
		Short:         "Bring a bare-metal site into inventory",
		Version:       version(),
		Example:       "  muster demo --hosts 100\n  muster expected import racks.xlsx\n  muster status --watch\n  muster explain HOST-A001",
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			return oneOf(cmd, "output", "text", "json")
		},
	}
	root.PersistentFlags().StringP("output", "o", "text", "how to print results: text or json")
	root.PersistentFlags().String("server", "", "the service's `URL` (default $MUSTER_SERVER, else "+defaultServer+"); its token goes in $MUSTER_TOKEN, and its CA in $MUSTER_CA_FILE")
	root.AddCommand(
		newDemoCommand(), newServeCommand(), newConfigCommand(), newExpectedCommand(), newStatusCommand(), newWaitCommand(),
		newEndpointsCommand(), newMachinesCommand(), newRacksCommand(), newExplainCommand(), newProbeCommand(), newSimCommand(),
		newCredentialsCommand(), newDiscoverCommand(), newExportCommand(),
		newBenchCommand(), newTuneCommand(), newVerifyCommand(), newVersionCommand(), newCompletionCommand(),
	)
	// Cobra's own help command passes a misspelt topic as a success.
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = func(_ *cobra.Command, args []string) error {
			_, _, err := root.Find(args)
			return err
		}
	}
	root.AddCommand(newChangeCommands()...)
	addCompletions(root)
	return root
}

// group returns a command that only holds others. It runs, so that cobra refuses a misspelt one.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

func oneOf(cmd *cobra.Command, flag string, choices ...string) error {
	if value := cmd.Flag(flag).Value.String(); !slices.Contains(choices, value) {
		return fmt.Errorf("--%s is %q: want %s", flag, value, strings.Join(choices, " or "))
	}
	return nil
}

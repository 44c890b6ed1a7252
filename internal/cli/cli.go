// Package cli is the muster command. This package assembles the command tree and turns errors into exit codes.
//
// Each sub-package whose name ends in cmd holds one group of commands, and kit holds what they share.
// A command reaches the service only through pkg/client.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/acceptcmd"
	"github.com/muster/muster/internal/cli/bmccmd"
	"github.com/muster/muster/internal/cli/changescmd"
	"github.com/muster/muster/internal/cli/completioncmd"
	"github.com/muster/muster/internal/cli/expectedcmd"
	"github.com/muster/muster/internal/cli/exportcmd"
	"github.com/muster/muster/internal/cli/fleetcmd"
	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/cli/labcmd"
	"github.com/muster/muster/internal/cli/servecmd"
	"github.com/muster/muster/internal/cli/statuscmd"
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
	kit.Walk(root, func(cmd *cobra.Command) {
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				began = true
				return run(cmd, args)
			}
		}
	})
	cmd, err := root.ExecuteContextC(ctx)
	_, misused := errors.AsType[kit.UsageError](err)
	switch {
	case err == nil:
		return 0
	case !began || misused:
		printError(stderr, err)
		if cmd.HasSubCommands() {
			_, _ = fmt.Fprintf(stderr, "Run '%s --help' for its commands.\n", cmd.CommandPath())
		} else {
			_, _ = fmt.Fprintf(stderr, "Usage: %s\nRun '%s --help' for more.\n", cmd.UseLine(), cmd.CommandPath())
		}
		return 2
	case ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))):
		err = errors.New("interrupted")
	}
	printError(stderr, err)
	return 1
}

// printError removes control characters, since an error may quote a device or a file.
func printError(stderr io.Writer, err error) {
	_ = kit.PrintTo(stderr, func(p *kit.Printer) {
		for line := range strings.Lines("muster: " + strings.TrimSpace(err.Error())) {
			p.Line("%s", line)
		}
	})
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "muster",
		Short:   "Bring a bare-metal site into inventory",
		Version: version(),
		Example: "  muster demo --hosts 100\n  muster expected import racks.xlsx\n" +
			"  muster status --watch\n  muster explain HOST-A001",
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			return kit.OneOf(cmd, "output", "text", "json")
		},
	}
	root.PersistentFlags().StringP("output", "o", "text", "how to print results: text or json")
	root.PersistentFlags().String("server", "", "the service's `URL` (default $MUSTER_SERVER, else "+kit.DefaultServer+
		"); its token goes in $MUSTER_TOKEN, and its CA in $MUSTER_CA_FILE")
	root.AddCommand(slices.Concat(
		statuscmd.Commands(), fleetcmd.Commands(), changescmd.Commands(), bmccmd.Commands(),
		acceptcmd.Commands(), servecmd.Commands(), labcmd.Commands(),
	)...)
	root.AddCommand(expectedcmd.Command(), exportcmd.Command(), completioncmd.Command(), newVersionCommand())
	// Cobra's own help command passes a misspelt topic as a success.
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = func(_ *cobra.Command, args []string) error {
			_, _, err := root.Find(args)
			return err
		}
	}
	completioncmd.Register(root)
	return root
}

// linkedVersion is set by the linker.
var linkedVersion string

func version() string {
	if linkedVersion != "" {
		return linkedVersion
	}
	// A plain `go install` passes nothing to the linker, but records the module's version.
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  muster version", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return kit.ShowVerbatim(cmd, map[string]string{"version": version()}, "muster "+version()+"\n")
		},
	}
}

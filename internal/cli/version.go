package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
)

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

package cli

import "github.com/spf13/cobra"

func newBenchDHCPCommands() []*cobra.Command { return nil }

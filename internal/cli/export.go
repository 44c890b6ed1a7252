package cli

import "github.com/spf13/cobra"

func newExportCommands() []*cobra.Command { return nil }

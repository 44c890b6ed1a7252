package cli

import "github.com/spf13/cobra"

func newDiscoverCommands() []*cobra.Command { return nil }

func newExpectedFindCommands() []*cobra.Command { return []*cobra.Command{newCompareCommand()} }

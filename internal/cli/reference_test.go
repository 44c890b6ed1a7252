package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/test/harness/doctest"
)

func TestTheManualListsEveryCommand(t *testing.T) {
	root := newRootCommand()
	var index, sections strings.Builder
	kit.Walk(root, func(cmd *cobra.Command) {
		if cmd == root || cmd.Hidden || cmd.Name() == "help" {
			return
		}
		name, level := strings.TrimPrefix(cmd.CommandPath(), "muster "), "###"
		if cmd.Parent() == root {
			level = "##"
			fmt.Fprintf(&index, "| [`%s`](#%s) %s", name, name, doctest.Row(cmd.Short))
		}
		fmt.Fprintf(&sections, "\n%s %s\n\n", level, name)
		if !cmd.HasSubCommands() || cmd.HasAvailableLocalFlags() {
			fmt.Fprintf(&sections, "`%s`\n\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		}
		sections.WriteString(doctest.Prose(cmp.Or(cmd.Long, cmd.Short+".")) + "\n" + flagTable(cmd.LocalFlags()))
		if cmd.Example != "" {
			fmt.Fprintf(&sections, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
		}
	})
	doctest.Current(t, "commands.md", "\nEvery command takes these flags:\n"+flagTable(root.PersistentFlags())+
		"\n| Command | Does |\n|---|---|\n"+index.String()+sections.String())
}

func flagTable(flags *pflag.FlagSet) string {
	var rows strings.Builder
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden || f.Name == "help" {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		name, preset := strings.TrimSpace("--"+f.Name+" "+value), ""
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, f.DefValue) {
			preset = "`" + strings.Trim(f.DefValue, "[]") + "`"
		}
		rows.WriteString(doctest.Row("`"+name+"`", preset, usage))
	})
	if rows.Len() == 0 {
		return ""
	}
	return "\n| Flag | Default | Meaning |\n|---|---|---|\n" + rows.String()
}

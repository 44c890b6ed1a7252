// Package completioncmd holds the completion command, and what a shell is offered for each flag and argument.
package completioncmd

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
)

func Command() *cobra.Command {
	shell := func(name, example string, write func(*cobra.Command, io.Writer) error) *cobra.Command {
		return &cobra.Command{
			Use: name, Short: "Print the script for " + name, Example: example, Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				var script strings.Builder
				if err := write(cmd.Root(), &script); err != nil {
					return err
				}
				return kit.ShowVerbatim(cmd, map[string]string{"script": script.String()}, script.String())
			},
		}
	}
	cmd := kit.Group("completion", "Print a script that has a shell complete commands, keys, racks and reasons",
		shell("bash", "  muster completion bash > ~/.local/share/bash-completion/completions/muster",
			func(root *cobra.Command, w io.Writer) error { return root.GenBashCompletionV2(w, true) }),
		shell("zsh", `  muster completion zsh > "${fpath[1]}/_muster"`, (*cobra.Command).GenZshCompletion),
		shell("fish", "  muster completion fish > ~/.config/fish/completions/muster.fish",
			func(root *cobra.Command, w io.Writer) error { return root.GenFishCompletion(w, true) }))
	cmd.Long = cmd.Short + ".\n\nKeys, racks and reasons come from the service in MUSTER_SERVER. " +
		"Bash needs its bash-completion package."
	return cmd
}

// completer offers words, each perhaps followed by a tab and a description.
type completer func(cmd *cobra.Command, prefix string) []string

func choices(words ...string) completer {
	return func(*cobra.Command, string) []string { return words }
}

// fromService is a completer that asks the service. Errors are dropped, here and in
// the completers, since a completion has nowhere to report them.
func fromService(ask func(ctx context.Context, c *client.Client, prefix string) []string) completer {
	return func(cmd *cobra.Command, prefix string) []string {
		c, err := kit.Connect(cmd)
		if err != nil {
			return nil
		}
		defer c.Close()
		ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
		defer cancel()
		return ask(ctx, c, prefix)
	}
}

// Register adds completion to every command. It goes by the names of flags and arguments,
// so a new command needs nothing more.
func Register(root *cobra.Command) {
	byFlag := map[string]completer{
		"reason": completeReasons, "rack": fromService(completeRacks), "kind": completeKinds,
		"roles": choices(column.Strings(server.Roles())...), "output": choices("text", "json"),
		"for": choices("created", "ready"), "engine": choices("event", "cycle"),
		"dpu-policy": choices("auto", "manage", "nic", "ignore"),
	}
	takesPath := regexp.MustCompile(`\b(FILE|DIR)\b`).MatchString
	kit.Walk(root, func(cmd *cobra.Command) {
		add := func(flag *pflag.Flag) {
			if _, has := cmd.GetFlagCompletionFunc(flag.Name); has || takesPath(flag.Usage) {
				return
			}
			complete := cobra.NoFileCompletions
			if offer := byFlag[flag.Name]; offer != nil {
				complete = completeWith(offer, strings.HasSuffix(flag.Value.Type(), "Slice"))
			}
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // the flag exists, and has none
		}
		cmd.Flags().VisitAll(add)
		cmd.PersistentFlags().VisitAll(add)
		switch {
		case cmd.ValidArgsFunction != nil || len(cmd.ValidArgs) > 0 || takesPath(cmd.Use):
		case strings.Contains(cmd.Use, "KEY"):
			cmd.ValidArgsFunction = completeArgs(fromService(completeKeys), strings.Contains(cmd.Use, "..."))
		case cmd.CommandPath() == "muster rollouts resume":
			cmd.ValidArgsFunction = completeArgs(fromService(completeRollouts), false)
		default:
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
	})
}

func completeArgs(offer completer, many bool) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 && !many {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completeWith(offer, false)(cmd, args, typed)
	}
}

// offerable matches plain words. A shell may expand what it is offered, and a key can come from a device.
var offerable = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.:/@+-]*$`)

// completeWith completes a word or, in a list, the part after the last comma.
func completeWith(offer completer, list bool) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		var head string
		if list {
			head = typed[:strings.LastIndex(typed, ",")+1]
		}
		prefix := typed[len(head):]
		for _, line := range offer(cmd, prefix) {
			word, about, _ := strings.Cut(line, "\t")
			if offerable.MatchString(word) && strings.HasPrefix(strings.ToLower(word), strings.ToLower(prefix)) {
				offers = append(offers, strings.TrimSpace(head+word+"\t"+kit.Cell(about)))
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeReasons offers the reasons in use, or else all.
func completeReasons(cmd *cobra.Command, prefix string) (words []string) {
	inUse := fromService(reasonsInUse)(cmd, prefix)
	for _, why := range reason.All() {
		if len(inUse) == 0 || slices.Contains(inUse, string(why)) {
			words = append(words, string(why)+"\t"+why.Meaning())
		}
	}
	return words
}

func reasonsInUse(ctx context.Context, c *client.Client, prefix string) (codes []string) {
	for _, r := range reasonCounts(ctx, c) {
		if strings.HasPrefix(string(r.Reason), prefix) {
			codes = append(codes, string(r.Reason))
		}
	}
	return codes
}

func reasonCounts(ctx context.Context, c *client.Client) []client.ReasonCount {
	status, err := c.Status(ctx)
	if err != nil {
		return nil
	}
	return kit.ByUrgency(status)
}

func completeRacks(ctx context.Context, c *client.Client, _ string) []string {
	racks, _ := client.Collect(c.Racks(ctx))
	return column.Of(racks, func(rack client.Rack) string { return rack.ID })
}

func completeKinds(cmd *cobra.Command, _ string) []string {
	kinds := kit.KindNames()
	if cmd.Parent().Name() == "expected" {
		return slices.DeleteFunc(kinds, func(kind string) bool { return kind == "dpu" }) // A DPU has no entry.
	}
	return kinds
}

// completeKeys starts with the stragglers, since a site has too many keys to list.
func completeKeys(ctx context.Context, c *client.Client, prefix string) (words []string) {
	if prefix == "" {
		for _, r := range kit.Stragglers(reasonCounts(ctx, c)) {
			for _, mac := range r.Examples {
				words = append(words, mac.String()+"\t"+string(r.Reason))
			}
		}
		if len(words) > 0 {
			return words
		}
	}
	keys, err := c.Keys(ctx, prefix, 5000)
	if err != nil {
		return nil
	}
	return keys.Items
}

func completeRollouts(ctx context.Context, c *client.Client, _ string) (words []string) {
	rollouts, _ := client.Collect(c.Rollouts(ctx))
	for _, r := range rollouts {
		if r.Stopped {
			words = append(words, r.ID)
		}
	}
	return words
}

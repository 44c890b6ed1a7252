package cli

import (
	"context"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/site"
	service "github.com/muster/muster/internal/server"
	"github.com/muster/muster/internal/store"
)

func newCompletionCommand() *cobra.Command {
	shell := func(name, example string, write func(*cobra.Command, io.Writer) error) *cobra.Command {
		return &cobra.Command{
			Use: name, Short: "Print the script for " + name, Example: example, Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				var script strings.Builder
				if err := write(cmd.Root(), &script); err != nil {
					return err
				}
				return showVerbatim(cmd, map[string]string{"script": script.String()}, script.String())
			},
		}
	}
	cmd := group("completion", "Print a script that has a shell complete commands, keys, racks and reasons",
		shell("bash", "  muster completion bash > ~/.local/share/bash-completion/completions/muster",
			func(root *cobra.Command, w io.Writer) error { return root.GenBashCompletionV2(w, true) }),
		shell("zsh", `  muster completion zsh > "${fpath[1]}/_muster"`, (*cobra.Command).GenZshCompletion),
		shell("fish", "  muster completion fish > ~/.config/fish/completions/muster.fish",
			func(root *cobra.Command, w io.Writer) error { return root.GenFishCompletion(w, true) }))
	cmd.Long = cmd.Short + ".\n\nKeys, racks and reasons come from the service in MUSTER_SERVER. Bash needs its bash-completion package."
	return cmd
}

// completer offers words, each perhaps followed by a tab and a description.
type completer func(cmd *cobra.Command, prefix string) []string

func choices(words ...string) completer {
	return func(*cobra.Command, string) []string { return words }
}

// addCompletions goes by the names of flags and arguments, so that a new command is covered as it is.
func addCompletions(root *cobra.Command) {
	byFlag := map[string]completer{
		"reason": completeReasons, "rack": completeRacks, "kind": completeKinds, "roles": choices(store.Strings(service.Roles())...),
		"output": choices("text", "json"), "for": choices("created", "ready"), "dpu-policy": choices("auto", "manage", "nic", "ignore"),
		"engine": choices("event", "cycle"),
	}
	takesPath := regexp.MustCompile(`\b(FILE|DIR)\b`).MatchString
	walk(root, func(cmd *cobra.Command) {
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
			cmd.ValidArgsFunction = completeArgs(completeKeys, strings.Contains(cmd.Use, "..."))
		case cmd.CommandPath() == "muster rollouts resume":
			cmd.ValidArgsFunction = completeArgs(completeRollouts, false)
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

// offerable keeps a device's text from the shell, whose completion may expand what it is given.
var offerable = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.:/@+-]*$`)

// completeWith completes a word or, in a list, the part after the last comma.
func completeWith(offer completer, list bool) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		const patience = 2 * time.Second
		ctx, cancel := context.WithTimeout(cmd.Context(), patience)
		defer cancel()
		cmd.SetContext(ctx)
		var head string
		if list {
			head = typed[:strings.LastIndex(typed, ",")+1]
		}
		prefix := typed[len(head):]
		for _, line := range offer(cmd, prefix) {
			word, about, _ := strings.Cut(line, "\t")
			if offerable.MatchString(word) && strings.HasPrefix(strings.ToLower(word), strings.ToLower(prefix)) {
				offers = append(offers, strings.TrimSpace(head+word+"\t"+cell(about)))
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

// The completers offer nothing when the service does not answer: there is nowhere to say so.

// completeReasons offers the reasons in use, or else all.
func completeReasons(cmd *cobra.Command, prefix string) (words []string) {
	status, _ := get[site.Status](cmd, "/status", nil)
	inUse := slices.DeleteFunc(byUrgency(&status), func(r site.ReasonCount) bool { return !strings.HasPrefix(string(r.Reason), prefix) })
	for _, why := range reason.All() {
		if len(inUse) == 0 || slices.ContainsFunc(inUse, func(r site.ReasonCount) bool { return r.Reason == why }) {
			words = append(words, string(why)+"\t"+why.Meaning())
		}
	}
	return words
}

func completeRacks(cmd *cobra.Command, _ string) (words []string) {
	racks, _ := getAll[site.Rack](cmd, "/racks", url.Values{})
	for _, rack := range racks.Items {
		words = append(words, rack.ID)
	}
	return words
}

func completeKinds(cmd *cobra.Command, _ string) []string {
	kinds := kindNames()
	if cmd.Parent().Name() == "expected" {
		return slices.DeleteFunc(kinds, func(kind string) bool { return kind == "dpu" }) // it has no entries
	}
	return kinds
}

// completeKeys starts with the stragglers, since a site has too many keys to list.
func completeKeys(cmd *cobra.Command, prefix string) (words []string) {
	if prefix == "" {
		status, _ := get[site.Status](cmd, "/status", nil)
		for _, r := range stragglers(byUrgency(&status)) {
			for _, mac := range r.Examples {
				words = append(words, mac.String()+"\t"+string(r.Reason))
			}
		}
		if len(words) > 0 {
			return words
		}
	}
	keys, _ := get[site.Page[string]](cmd, "/keys", url.Values{"prefix": {prefix}, "limit": {"5000"}})
	return keys.Items
}

func completeRollouts(cmd *cobra.Command, _ string) (words []string) {
	rollouts, _ := get[site.Page[site.Rollout]](cmd, "/rollouts", nil)
	for _, r := range rollouts.Items {
		if r.Stopped {
			words = append(words, r.ID)
		}
	}
	return words
}

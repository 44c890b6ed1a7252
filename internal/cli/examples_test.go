package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/model/reason"
)

var (
	// shellToken is a comment, an operator, or a word with its quotes.
	shellToken  = regexp.MustCompile(`#.*|\$\(|\d?[<>]+|[|&;()]+|(?:'[^']*'|"[^"]*"|[^\s'"|&;<>()])+`)
	shellQuotes = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
)

// musterCalls returns the arguments of each run of muster in a line for a shell.
func musterCalls(line string) (calls [][]string) {
	within := false
	for _, token := range shellToken.FindAllString(line, -1) {
		switch {
		case strings.ContainsAny(token[:1], "#|&;()") || token == "$(" || strings.ContainsAny(token[len(token)-1:], "<>"):
			within = false
		case within:
			calls[len(calls)-1] = append(calls[len(calls)-1], shellQuotes.ReplaceAllString(token, "$1$2"))
		case token == "muster":
			calls, within = append(calls, nil), true
		}
	}
	return calls
}

// parseCall does all that the program does before it runs a command, and returns that command's path.
func parseCall(args []string) (string, error) {
	cmd, rest, err := newRootCommand().Find(args)
	if err != nil {
		return "", err
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return "", err
	}
	if cmd.HasSubCommands() && cmd.Flags().NArg() == 0 && cmd.Example == "" {
		return "", fmt.Errorf("%s only holds other commands", cmd.CommandPath())
	}
	return cmd.CommandPath(), errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	for _, wrong := range []string{"muster nonsense", "x | muster status --nonsense", "muster explain", "muster explain 'a' b > c", "muster endpoints"} {
		if _, err := parseCall(musterCalls(wrong)[0]); err == nil {
			t.Fatalf("%q passes", wrong)
		}
	}
	kit.Walk(newRootCommand(), func(cmd *cobra.Command) {
		shown := cmd.HasSubCommands() || cmd.Hidden || cmd.Name() == "help"
		for line := range strings.Lines(strings.ReplaceAll(cmd.Example, "\\\n", " ")) {
			for _, args := range musterCalls(line) {
				path, err := parseCall(args)
				shown = shown || path == cmd.CommandPath()
				if err != nil {
					t.Errorf("%s: %v", strings.TrimSpace(line), err)
				}
			}
		}
		if !shown {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
	})
}

func TestEveryNextStepParses(t *testing.T) {
	blank := regexp.MustCompile(`<[a-z-]+>`)
	for _, why := range reason.All() {
		for _, c := range append(why.NextStep(reason.Target{}).Commands, why.NextStepForAll().Commands...) {
			if _, err := parseCall(musterCalls(blank.ReplaceAllString(c.Line, "1"))[0]); err != nil {
				t.Errorf("%s: %s: %v", why, c.Line, err)
			}
		}
	}
}

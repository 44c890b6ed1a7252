package kit

import (
	"bufio"
	"errors"
	"strings"

	"github.com/spf13/cobra"
)

// Confirm shows a preview and a warning on stderr, and returns an error unless the operator types yes.
func Confirm(cmd *cobra.Command, warning string, preview func(*Printer)) error {
	if err := PrintTo(cmd.ErrOrStderr(), preview); err != nil {
		return err
	}
	cmd.PrintErr(warning, " Type yes to go on: ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // A failed read counts as no.
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	case line := <-answer:
		if line != "yes" && line != "y" {
			return errors.New("not confirmed, so nothing was done; in a script, give --yes")
		}
		return nil
	}
}

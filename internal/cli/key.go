package cli

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

const keyHelp = "\n\nA KEY is a MAC, address, serial, name or machine id."

// escapeKey makes a key one segment of a path, even if it is "..".
func escapeKey(key string) string { return strings.ReplaceAll(url.PathEscape(key), ".", "%2E") }

func noEmptyKey(_ *cobra.Command, keys []string) error {
	if slices.Contains(keys, "") {
		return errors.New("a KEY is empty")
	}
	return nil
}

func oneKey(cmd *cobra.Command, keys []string) error {
	return cobra.MatchAll(cobra.ExactArgs(1), noEmptyKey)(cmd, keys)
}

package expectedcmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/util/input"
)

// entryPassword says where a BMC's password comes from. It is never on the command line, which other users can see.
type entryPassword struct {
	fromEnv, fromStdin bool
	file               string
}

func (p *entryPassword) addFlags(cmd *cobra.Command, what string) {
	flags := cmd.Flags()
	flags.BoolVar(&p.fromEnv, "password", false, "take "+what+" from $MUSTER_BMC_PASSWORD")
	flags.BoolVar(&p.fromStdin, "password-stdin", false, "read "+what+" from standard input")
	flags.StringVar(&p.file, "password-file", "", "read "+what+" from this `FILE`")
	cmd.MarkFlagsMutuallyExclusive("password", "password-stdin", "password-file")
	// Cobra's own errors would print a password that was typed after the flag.
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if strings.Contains(err.Error(), `for "--password`) {
			return errPasswordTyped
		}
		return err
	})
	args := cmd.Args
	cmd.Args = func(cmd *cobra.Command, words []string) error {
		if p.fromEnv && len(words) > 1 {
			return errPasswordTyped
		}
		return args(cmd, words)
	}
}

var errPasswordTyped = errors.New("--password takes no value, since other users can see a command line: " +
	"set MUSTER_BMC_PASSWORD, or use --password-stdin or --password-file")

// read returns nil if no flag asks for a password.
func (p *entryPassword) read(cmd *cobra.Command) (*string, error) {
	switch {
	case p.fromEnv:
		if password, set := os.LookupEnv("MUSTER_BMC_PASSWORD"); set {
			return &password, nil
		}
		return nil, kit.Usagef("--password reads MUSTER_BMC_PASSWORD, which is not set")
	case p.fromStdin && kit.IsTerminal(cmd.InOrStdin()):
		return promptEntryPassword(cmd, int(cmd.InOrStdin().(*os.File).Fd()))
	case p.fromStdin:
		return passwordLine("standard input", cmd.InOrStdin())
	case p.file != "":
		f, err := os.Open(p.file)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return passwordLine(p.file, f)
	}
	return nil, nil
}

// promptEntryPassword reads without echo, and restores the terminal even after Ctrl-C.
func promptEntryPassword(cmd *cobra.Command, fd int) (*string, error) {
	state, err := term.MakeRaw(fd)
	if err != nil {
		return nil, err
	}
	defer func() { _ = term.Restore(fd, state) }() // it fails only if the terminal has gone
	password, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{cmd.InOrStdin(), cmd.ErrOrStderr()}, "").ReadPassword("Password: ")
	if err != nil {
		return nil, errors.New("no password was typed")
	}
	return &password, nil
}

// passwordLine reads a password of one line. It drops the line end, and keeps any other white space.
func passwordLine(name string, r io.Reader) (*string, error) {
	const enough = 4096 // the service knows the real limit
	data, err := io.ReadAll(io.LimitReader(r, enough))
	if err != nil {
		return nil, err
	}
	text, notText := input.Text(data)
	if notText != nil {
		return nil, fmt.Errorf("%s: %w", name, notText)
	}
	switch password := strings.TrimSuffix(string(text), "\n"); {
	case password == "":
		return nil, fmt.Errorf("%s holds no password; "+
			"for an empty one, set MUSTER_BMC_PASSWORD to nothing and give --password", name)
	case strings.Contains(password, "\n"):
		return nil, fmt.Errorf("%s holds more than one line: want the password alone", name)
	default:
		return &password, nil
	}
}

package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/test/harness/poll"
)

// Output is a program's output, which can be read while it is written.
type Output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// Command is one run of a program.
type Command struct {
	T              testing.TB
	Cmd            *exec.Cmd
	Stdout, Stderr Output
	// Ended is closed once the program has ended.
	Ended chan struct{}

	awaited bool
}

// Start starts a program in a process group of its own, and stops it when the test ends.
// A test that fails shows the output of each program for which it has not called Exit.
func Start(t testing.TB, cmd *exec.Cmd) *Command {
	t.Helper()
	c := &Command{T: t, Cmd: cmd, Ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &c.Stdout, &c.Stderr
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	Must(t, cmd.Start())
	go func() {
		defer close(c.Ended)
		_ = cmd.Wait() // Exit reads the code.
	}()
	t.Cleanup(func() {
		if t.Failed() && !c.awaited {
			t.Logf("%s:\n%s%s", cmd, &c.Stdout, &c.Stderr)
		}
		c.Stop(syscall.SIGTERM)
	})
	return c
}

func (c *Command) String() string {
	name, args := filepath.Base(c.Cmd.Path), strings.Join(c.Cmd.Args[1:], " ")
	return fmt.Sprintf("%s %s\nstdout: %.4000s\nstderr: %.4000s", name, args, &c.Stdout, &c.Stderr)
}

func (c *Command) hasEnded() bool {
	select {
	case <-c.Ended:
		return true
	default:
		return false
	}
}

func (c *Command) endsInTime() bool {
	select {
	case <-c.Ended:
		return true
	case <-time.After(poll.Limit):
		return false
	}
}

// Stop ends the program with the signal, or kills it if that does not work.
func (c *Command) Stop(signal syscall.Signal) {
	_ = c.Cmd.Process.Signal(signal) // It may have ended already.
	if !c.endsInTime() {
		_ = c.Cmd.Process.Kill()
		c.endsInTime()
	}
}

// Exit waits for the program to end, and wants the exit code.
func (c *Command) Exit(code int) *Command {
	c.T.Helper()
	c.awaited = true
	if !c.endsInTime() {
		c.T.Fatalf("it never ended: %s", c)
	}
	if got := c.Cmd.ProcessState.ExitCode(); got != code {
		c.T.Fatalf("exit code %d, want %d: %s", got, code, c)
	}
	return c
}

// Signal signals the whole process group, as a terminal does.
func (c *Command) Signal(signal syscall.Signal) *Command {
	c.T.Helper()
	if err := syscall.Kill(-c.Cmd.Process.Pid, signal); err != nil {
		c.T.Fatalf("%v: %s", err, c)
	}
	return c
}

// Await waits for something that the program brings about. The program must not end first.
func (c *Command) Await(what string, done func() bool) {
	c.T.Helper()
	poll.Until(c.T, what, func() bool {
		ended := c.hasEnded()
		if done() {
			return true
		}
		if ended {
			c.T.Fatalf("the program ended before %s", what)
		}
		return false
	})
}

// AwaitLog waits until the text is on stderr.
func (c *Command) AwaitLog(text string) {
	c.T.Helper()
	c.Await("it logs "+text, func() bool { return strings.Contains(c.Stderr.String(), text) })
}

// Prints wants the text on stdout, whatever the spaces between words, and nothing on stderr.
func (c *Command) Prints(text string) {
	c.T.Helper()
	if !strings.Contains(singleSpaced(c.Stdout.String()), text) || c.Stderr.String() != "" {
		c.T.Errorf("want %q on stdout alone: %s", text, c)
	}
}

// Complains wants the text on stderr, and nothing on stdout.
func (c *Command) Complains(text string) {
	c.T.Helper()
	if !strings.Contains(c.Stderr.String(), text) || c.Stdout.String() != "" {
		c.T.Errorf("want %q on stderr alone: %s", text, c)
	}
}

// Mentions wants the text on stdout or on stderr, whatever the spaces between words.
func (c *Command) Mentions(text string) {
	c.T.Helper()
	if !strings.Contains(singleSpaced(c.Stdout.String()+c.Stderr.String()), text) {
		c.T.Errorf("want %q: %s", text, c)
	}
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

// Printed decodes stdout, which must be one JSON value.
func Printed[T any](c *Command) (value T) {
	c.T.Helper()
	if err := json.Unmarshal([]byte(c.Stdout.String()), &value); err != nil {
		c.T.Fatalf("%v: %s", err, c)
	}
	return value
}

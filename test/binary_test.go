package test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/freeport"
)

// binaryDir holds the binary once a test has asked for it. TestMain removes it.
var binaryDir string

var buildBinary = sync.OnceValues(func() (path string, err error) {
	if binaryDir, err = os.MkdirTemp("", "muster-test-"); err != nil {
		return "", err
	}
	path = filepath.Join(binaryDir, "muster")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, "../cmd/muster").CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	// One test runs it as another user.
	return path, errors.Join(os.Chmod(binaryDir, 0o755), os.Chmod(path, 0o755))
})

// shell runs the real binary in a folder of its own, without the caller's MUSTER_* variables.
type shell struct {
	t    *testing.T
	dir  string
	env  []string
	user *syscall.Credential
	// typed is what every command reads from stdin.
	typed string
	// binary, if it is set, is run in place of the one built from this source.
	binary string
}

func newShell(t *testing.T) *shell {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "MUSTER_") })
	sh := &shell{t: t, dir: t.TempDir(), env: env}
	// Never the default, where a real service may listen.
	sh.set("MUSTER_SERVER", fmt.Sprintf("127.0.0.1:%d", sh.freePort()))
	return sh
}

func (sh *shell) must(err error) {
	sh.t.Helper()
	if err != nil {
		sh.t.Fatal(err)
	}
}

func (sh *shell) set(name string, value any) { sh.env = append(sh.env, fmt.Sprint(name, "=", value)) }

func (sh *shell) write(name, content string) {
	sh.must(os.WriteFile(filepath.Join(sh.dir, name), []byte(content), 0o600))
}

func (sh *shell) freePort() int {
	address, err := freeport.Range{First: 20000, Last: 29999}.Pick(sh.t.Context())
	sh.must(err)
	return int(address.Port())
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *transcript) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *transcript) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// command is a run of the binary, in a process group of its own.
type command struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

const commandPatience = 3 * time.Minute

func (sh *shell) start(line string) *command {
	sh.t.Helper()
	binary, err := buildBinary()
	sh.must(err)
	c := &command{t: sh.t, cmd: exec.Command(cmp.Or(sh.binary, binary), strings.Fields(line)...), ended: make(chan struct{})}
	c.cmd.Dir, c.cmd.Env, c.cmd.Stdout, c.cmd.Stderr = sh.dir, sh.env, &c.stdout, &c.stderr
	c.cmd.Stdin = strings.NewReader(sh.typed)
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: sh.user}
	sh.must(c.cmd.Start())
	go func() {
		defer close(c.ended)
		_ = c.cmd.Wait() // exit reads the code
	}()
	sh.t.Cleanup(func() {
		for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			_ = c.cmd.Process.Signal(signal) // it may have ended
			select {
			case <-c.ended:
			case <-time.After(commandPatience):
			}
		}
	})
	return c
}

// run runs a command to its end, and wants the exit code.
func (sh *shell) run(code int, line string) *command {
	sh.t.Helper()
	return sh.start(line).exit(code)
}

func (c *command) String() string {
	return fmt.Sprintf("muster %s\nstdout: %.4000s\nstderr: %.4000s", strings.Join(c.cmd.Args[1:], " "), &c.stdout, &c.stderr)
}

func (c *command) exit(code int) *command {
	c.t.Helper()
	select {
	case <-c.ended:
	case <-time.After(commandPatience):
		c.t.Fatalf("it never ended: %s", c)
	}
	if got := c.cmd.ProcessState.ExitCode(); got != code {
		c.t.Fatalf("exit code %d, want %d: %s", got, code, c)
	}
	return c
}

// signal signals the whole group, as a terminal does.
func (c *command) signal(signal syscall.Signal) *command {
	c.t.Helper()
	if err := syscall.Kill(-c.cmd.Process.Pid, signal); err != nil {
		c.t.Fatalf("%v: %s", err, c)
	}
	return c
}

// await waits for something that the command, which must still be running, brings about.
func (c *command) await(what string, check func() bool) {
	c.t.Helper()
	for deadline := time.After(commandPatience); !check(); {
		select {
		case <-c.ended:
			c.t.Fatalf("it ended before %s: %s", what, c)
		case <-deadline:
			c.t.Fatalf("never happened: %s: %s", what, c)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (c *command) awaitLog(text string) {
	c.t.Helper()
	c.await("it logs "+text, func() bool { return strings.Contains(c.stderr.String(), text) })
}

// prints wants the text on stdout, whatever the spaces between words, and nothing on stderr.
func (c *command) prints(text string) {
	c.t.Helper()
	if !strings.Contains(strings.Join(strings.Fields(c.stdout.String()), " "), text) || c.stderr.String() != "" {
		c.t.Errorf("want %q on stdout alone: %s", text, c)
	}
}

// complains wants the text on stderr, and nothing on stdout.
func (c *command) complains(text string) {
	c.t.Helper()
	if !strings.Contains(c.stderr.String(), text) || c.stdout.String() != "" {
		c.t.Errorf("want %q on stderr alone: %s", text, c)
	}
}

// printed decodes stdout, which must be one JSON value.
func printed[T any](c *command) (value T) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.stdout.String()), &value); err != nil {
		c.t.Fatalf("%v: %s", err, c)
	}
	return value
}

// embeddedPostgres returns the process and the socket's folder of the cluster that the pattern finds.
func (sh *shell) embeddedPostgres(dataDir string) (pid int, socketDir string) {
	sh.t.Helper()
	files, _ := filepath.Glob(filepath.Join(sh.dir, dataDir, "pgdata", "postmaster.pid")) // the pattern is well formed
	if len(files) != 1 {
		sh.t.Fatalf("%d running clusters in %s, want one", len(files), dataDir)
	}
	content, err := os.ReadFile(files[0])
	sh.must(err)
	lines := strings.Split(string(content), "\n")
	pid, err = strconv.Atoi(lines[0])
	sh.must(err)
	return pid, lines[4]
}

func (sh *shell) wantGone(pid int, socketDir string) {
	sh.t.Helper()
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		sh.t.Errorf("PostgreSQL, process %d, is still there (%v)", pid, err)
	}
	if _, err := os.Stat(socketDir); !errors.Is(err, os.ErrNotExist) {
		sh.t.Errorf("%s is still there (%v)", socketDir, err)
	}
}

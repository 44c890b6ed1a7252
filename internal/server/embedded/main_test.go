package embedded

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"
)

// roleVariable makes the test binary play a separate process, on os.Args[1].
const roleVariable = "EMBEDDED_TEST_ROLE"

func TestMain(m *testing.M) {
	var err error
	switch os.Getenv(roleVariable) {
	case "owner":
		err = playOwner(os.Args[1])
	case "client":
		_, err = queryErr[int](os.Args[1], "SELECT 1")
	default:
		goleak.VerifyTestMain(m)
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// playOwner acts as Muster does: it runs the server until Ctrl-C, uses it once
// more, and stops it.
func playOwner(dir string) error {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt)
	defer cancel()
	p, err := StartPostgres(ctx, dir, zap.NewNop())
	if err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, p.URL())
	if err != nil {
		return err
	}
	fmt.Println(p.PID(), p.URL())
	<-ctx.Done()
	// The pause lets a signal that wrongly reached the server take effect.
	_, err = conn.Exec(context.Background(), "SELECT pg_sleep(0.5)")
	return errors.Join(err, p.Stop())
}

// play prepares a run of this binary as the account, in its own process group.
func play(t *testing.T, a account, role, argument string) *exec.Cmd {
	t.Helper()
	binary, err := os.Executable()
	must(t, err)
	if a != self() { // The build folder is closed to others.
		code, err := os.ReadFile(binary)
		must(t, err)
		binary = filepath.Join(homeFor(t, a), "embedded.test")
		// A fork while the copy is open would make it a busy text file.
		syscall.ForkLock.RLock()
		err = os.WriteFile(binary, code, 0o755)
		syscall.ForkLock.RUnlock()
		must(t, errors.Join(err, a.adopt(binary)))
	}
	cmd := exec.Command(binary, argument)
	cmd.Dir = "/"
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: a.credential()}
	return cmd
}

// owner is a process that runs a server.
type owner struct {
	*exec.Cmd
	output    io.Reader
	serverPID int
	url       string
}

func startOwner(t *testing.T, a account, dir string) owner {
	t.Helper()
	o := owner{Cmd: play(t, a, "owner", dir)}
	pipe, err := o.StdoutPipe()
	must(t, err)
	must(t, o.Start())
	t.Cleanup(func() {
		_ = o.Process.Signal(os.Interrupt)
		_ = o.Wait()
	})
	output := bufio.NewReader(pipe)
	o.output = output
	line, _ := output.ReadString('\n')
	if _, err := fmt.Sscan(line, &o.serverPID, &o.url); err != nil {
		rest, _ := io.ReadAll(output)
		t.Fatalf("the owner said: %s%s", line, rest)
	}
	return o
}

// interrupt signals the whole group, as a terminal does, and expects a clean end.
func (o owner) interrupt(t *testing.T) {
	t.Helper()
	must(t, syscall.Kill(-o.Process.Pid, syscall.SIGINT))
	said, _ := io.ReadAll(o.output)
	if err := o.Wait(); err != nil {
		t.Fatalf("the owner ended with %v: %s", err, said)
	}
}

// homeFor returns a folder that the account owns and can reach.
func homeFor(t *testing.T, a account) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "muster-test-") //nolint:usetesting // t.TempDir is closed to other users.
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, a.adopt(dir))
	return dir
}

func start(t *testing.T, dir string) *Postgres {
	t.Helper()
	p, err := StartPostgres(t.Context(), dir, zaptest.NewLogger(t))
	must(t, err)
	t.Cleanup(func() { _ = p.Stop() }) // Tests that care check it themselves.
	return p
}

func queryErr[T any](url, sql string) (T, error) {
	var value T
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return value, err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, sql).Scan(&value)
	return value, err
}

func query[T any](t *testing.T, url, sql string) T {
	t.Helper()
	value, err := queryErr[T](url, sql)
	must(t, err)
	return value
}

// remember commits a row that recall looks for.
func remember(t *testing.T, url string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "CREATE TABLE memory AS SELECT 'kept' AS word")
	must(t, err)
}

func recall(t *testing.T, url string) {
	t.Helper()
	if got := query[string](t, url, "SELECT word FROM memory"); got != "kept" {
		t.Errorf("the committed row holds %q", got)
	}
}

// await polls until done; go test's timeout is the only limit.
func await(done func() bool) {
	for !done() {
		time.Sleep(pollInterval)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package testenv

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/nats-io/nats.go"
)

const endingVariable = "TESTENV_TEST_ENDING"

func TestServersServeOtherProcessesAndEndWithTheirOwn(t *testing.T) {
	if ending := os.Getenv(endingVariable); ending != "" {
		holdServers(t, ending)
		return
	}
	Slow(t)
	t.Parallel()
	for _, ending := range []string{"return", "crash"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			if ending == "crash" && runtime.GOOS != "linux" {
				t.Skip("only Linux ends a child with its parent")
			}
			database, jetStream, finish := startHolder(t, ending)
			if !postgresAnswers(t, database) || !natsAnswers(jetStream) {
				t.Error("another process cannot reach the servers")
			}
			if err := finish(); (err != nil) != (ending == "crash") {
				t.Errorf("the holder ended with %v", err)
			}
			// go test's timeout is the only limit.
			for postgresAnswers(t, database) || natsAnswers(jetStream) {
				time.Sleep(50 * time.Millisecond)
			}
		})
	}
}

// holdServers prints its servers' URLs, and ends when its input does.
func holdServers(t *testing.T, ending string) {
	fmt.Println(Database(t), NATS(t))
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		t.Fatal(err)
	}
	if ending == "crash" {
		os.Exit(2)
	}
}

func startHolder(t *testing.T, ending string) (database, jetStream string, finish func() error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^TestServersServeOtherProcesses")
	// A crash skips t.TempDir's removal, so that folder must be ours.
	cmd.Env = append(os.Environ(), endingVariable+"="+ending, "GOTMPDIR="+t.TempDir())
	cmd.Stderr = t.Output()
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	if _, err := fmt.Sscanln(line, &database, &jetStream); err != nil {
		t.Fatalf("the holder said %q and ended with %v", line, errors.Join(input.Close(), cmd.Wait()))
	}
	return database, jetStream, func() error { return errors.Join(input.Close(), cmd.Wait()) }
}

// postgresAnswers counts a missing database too, which only a live server
// reports. Another server that has since taken the port refuses the password.
func postgresAnswers(t *testing.T, url string) bool {
	conn, err := pgx.Connect(t.Context(), url)
	if err == nil {
		conn.Close(t.Context())
		return true
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == invalidCatalogName
}

func natsAnswers(url string) bool {
	conn, err := nats.Connect(url)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

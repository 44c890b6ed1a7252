// Muster brings a bare-metal site into inventory.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/muster/muster/internal/cli"
)

// echo is how soon a signal may be the first one again: timeout(1), for one, sends it
// to the process and then to its group.
const echo = 200 * time.Millisecond

func main() {
	allowLowPorts()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, exitOnSecondSignal)
	code := cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func exitOnSecondSignal() {
	time.Sleep(echo)
	again := make(chan os.Signal, 1)
	signal.Notify(again, os.Interrupt, syscall.SIGTERM)
	<-again
	fmt.Fprintln(os.Stderr, "muster: ended at once by a second signal")
	os.Exit(1)
}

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

// repeatWindow is how long a repeat of the first signal is ignored. For example, timeout(1)
// sends its signal to the process and then again to its group.
const repeatWindow = 200 * time.Millisecond

func main() {
	allowLowPorts()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, exitOnSecondSignal)
	code := cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func exitOnSecondSignal() {
	time.Sleep(repeatWindow)
	again := make(chan os.Signal, 1)
	signal.Notify(again, os.Interrupt, syscall.SIGTERM)
	<-again
	fmt.Fprintln(os.Stderr, "muster: ended at once by a second signal")
	os.Exit(1)
}

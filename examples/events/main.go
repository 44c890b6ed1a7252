// Command events prints Muster's events, a line of JSON each. It is a durable consumer: when
// it is started again, it goes on from where it stopped.
//
//	go run ./examples/events -socket muster-data/nats.sock
//	NATS_URL=nats://nats.example:4222 go run ./examples/events -subject 'muster.machine.*'
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/inventory"
)

func main() {
	socket := flag.String("socket", "", "the embedded server's socket, in place of $NATS_URL")
	name := flag.String("name", "example", "the consumer's name, under which NATS keeps its place")
	subject := flag.String("subject", string(inventory.MachineReady), "the events to print")
	flag.Parse()
	if err := run(os.Getenv("NATS_URL"), *socket, jetstream.ConsumerConfig{Durable: *name, FilterSubject: *subject}); err != nil {
		log.Fatal(err)
	}
}

// unixSocket is a dialer that ignores the server's address.
type unixSocket string

func (path unixSocket) Dial(_, _ string) (net.Conn, error) { return net.Dial("unix", string(path)) }

func run(url, socket string, config jetstream.ConsumerConfig) error {
	options := []nats.Option{nats.MaxReconnects(-1)}
	switch {
	case socket != "":
		url, options = "", append(options, nats.SetCustomDialer(unixSocket(socket)))
	case url == "":
		return errors.New("set NATS_URL, or give -socket")
	}
	conn, err := nats.Connect(url, options...)
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The stream may not be there yet, and the consumer goes if NATS loses its data.
	for ctx.Err() == nil {
		if err := consume(ctx, js, config); ctx.Err() == nil {
			log.Print(err)
			time.Sleep(time.Second)
		}
	}
	return nil
}

func consume(ctx context.Context, js jetstream.JetStream, config jetstream.ConsumerConfig) error {
	// By default a consumer starts at the oldest event, and wants each one acknowledged.
	consumer, err := js.CreateOrUpdateConsumer(ctx, "MUSTER", config)
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(100), jetstream.PullHeartbeat(5*time.Second))
	if err != nil {
		return err
	}
	defer messages.Stop()
	for {
		message, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		var event inventory.Event
		if err := json.Unmarshal(message.Data(), &event); err != nil {
			log.Printf("skipped a message that is no event: %v", err)
		} else if err := handle(event); err != nil {
			return err // it is not acknowledged, so it comes again
		}
		if err := message.Ack(); err != nil {
			return err
		}
	}
}

// handle is where your work goes. It must be safe to repeat, and should act on what
// GET /api/v1/machines/{machine_id} says now.
func handle(event inventory.Event) error { return json.NewEncoder(os.Stdout).Encode(event) }

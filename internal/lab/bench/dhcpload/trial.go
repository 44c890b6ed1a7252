package dhcpload

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// The first byte of a MAC tells a trial's clients from those of its warm-up.
	trialMAC, warmUpMAC = "02:00:00:00:00:00", "06:00:00:00:00:00"
	// grace is how long perfdhcp listens after its last DISCOVER. It is short, so that a long queue cannot pass for speed.
	grace         = 200 * time.Millisecond
	startPatience = 2 * time.Minute
)

func (r *rig) trial(ctx context.Context, server Server, rate int) (t Trial, err error) {
	dir, err := os.MkdirTemp(r.dir, "trial-")
	if err != nil {
		return t, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	s, err := setups[server](r, ctx, dir)
	if err != nil {
		return t, err
	}
	t, err = r.underLoad(ctx, s, rate)
	if err != nil {
		return t, err
	}
	t.Stored, err = s.stored(ctx)
	if err == nil && t.Stored < t.Acknowledged {
		err = fmt.Errorf("it acknowledged %d leases, and stored only %d", t.Acknowledged, t.Stored)
	}
	if err == nil {
		r.Progress(server, t)
	}
	return t, err
}

// underLoad ends by killing the server, so that it has no chance to store leases that it had acknowledged early.
func (r *rig) underLoad(ctx context.Context, s setup, rate int) (t Trial, err error) {
	running, kill := context.WithCancel(ctx)
	defer kill()
	var log bytes.Buffer
	cmd := r.server.command(running, s.environ, s.args...)
	cmd.Stdout, cmd.Stderr = &log, &log
	if err := cmd.Start(); err != nil {
		return t, err
	}
	var server errgroup.Group
	server.Go(func() error {
		defer kill()
		if err := cmd.Wait(); running.Err() == nil {
			return errors.Join(errors.New("the server ended early"), err)
		}
		return nil
	})
	err = r.warmUp(running, s)
	if err == nil {
		t, err = r.offer(running, s, rate)
	}
	kill()
	if err := cmp.Or(server.Wait(), err); err != nil {
		return t, fmt.Errorf("%w\n%s", err, &log)
	}
	return t, nil
}

// warmUp waits for a first lease, and then has the server open its connections and prepare its statements.
func (r *rig) warmUp(ctx context.Context, s setup) error {
	// Given a count for both halves of an exchange, perfdhcp ends as soon as it has every reply.
	for began := time.Now(); time.Since(began) < startPatience; {
		t, err := r.perfdhcp(ctx, s, warmUpMAC, 100, max(grace, time.Since(began)/4), "-n", "1", "-n", "1")
		if err != nil {
			return err
		}
		if t.Acknowledged > 0 {
			_, err := r.perfdhcp(ctx, s, warmUpMAC, 1000, time.Second, "-n", "200", "-n", "200")
			return err
		}
	}
	return fmt.Errorf("the server gave no lease in %s", startPatience)
}

func (r *rig) offer(ctx context.Context, s setup, rate int) (Trial, error) {
	before, err := r.load.overflows()
	if err != nil {
		return Trial{}, err
	}
	seconds := r.Duration.Seconds()
	t, err := r.perfdhcp(ctx, s, trialMAC, rate, grace, "-p", strconv.Itoa(int(seconds)))
	if err != nil {
		return Trial{}, err
	}
	after, err := r.load.overflows()
	t.Rate, t.GeneratorDrops = rate, after-before
	t.OfferedPerSecond, t.ServedPerSecond = float64(t.Clients)/seconds, float64(t.Acknowledged)/seconds
	t.DropShare = 1 - float64(t.Acknowledged)/float64(max(t.Clients, 1))
	return t, err
}

// perfdhcp counts a trial's clients and acknowledgements. It takes its MACs in order, so none comes twice.
func (r *rig) perfdhcp(
	ctx context.Context, s setup, firstMAC string, rate int, wait time.Duration, until ...string,
) (t Trial, _ error) {
	patience := strconv.Itoa(int(r.Duration.Seconds()) + 1)
	args := append([]string{
		r.tools["perfdhcp"], "-4", "-g", "single", "-l", relayAddress,
		"-b", "mac=" + firstMAC, "-R", strconv.Itoa(maxClients),
		"-r", strconv.Itoa(rate), "-W", strconv.FormatInt(wait.Microseconds(), 10),
		// By default it may forget a request after a second, which is less than an address check takes.
		"-d", patience, "-d", patience,
	}, slices.Concat(s.loadArgs, until)...)
	out, err := r.load.command(ctx, nil, append(args, serverAddress)...).CombinedOutput()
	const someDropped = 3
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != someDropped) {
		return t, fmt.Errorf("perfdhcp: %w: %s", err, out)
	}
	m := statistics.FindSubmatch(out)
	if m == nil {
		return t, fmt.Errorf("perfdhcp printed no statistics: %s", out)
	}
	_, err = fmt.Sscan(string(m[1])+" "+string(m[2]), &t.Clients, &t.Acknowledged)
	return t, err
}

var statistics = regexp.MustCompile(
	`(?s)DISCOVER-OFFER\*+\s+sent packets: (\d+)\s.*REQUEST-ACK\*+\s+sent packets: \d+\s+received packets: (\d+)\s`)

package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/heap"
)

// floorPlan is the work of the bare client, which runs in its own process, as the service does.
type floorPlan struct {
	Concurrency int                 `json:"concurrency"`
	Proxy       string              `json:"proxy"`
	Requests    map[string][]string `json:"requests"`
	Targets     []floorTarget       `json:"targets"`
}

type floorTarget struct {
	Address netip.AddrPort `json:"address"`
	Model   string         `json:"model"`
	Login   string         `json:"login"`
}

// FloorCommand is the hidden subcommand of `bench` that calls Floor.
const FloorCommand = "floor"

// floors measures the wire floor of the probes and then, with inspection, that of the inspections.
func (r *run) floors(ctx context.Context, result *Result, probes map[string][]string) error {
	probed, err := r.floor(ctx, probes)
	if err != nil {
		return err
	}
	result.FloorSeconds, result.FloorRequests = probed.seconds, probed.requests
	result.Processes = append(result.Processes, Usage{Name: "floor client", CPUSeconds: probed.cpuSeconds})
	if !r.inspects() {
		return nil
	}
	inspections, err := r.inspectionRequests(ctx)
	if err != nil {
		return fmt.Errorf("the requests of an inspection: %w", err)
	}
	inspected, err := r.floor(ctx, inspections)
	result.InspectionFloorSeconds, result.InspectionFloorRequests = inspected.seconds, inspected.requests
	result.Processes = append(result.Processes, Usage{Name: "inspection's floor client", CPUSeconds: inspected.cpuSeconds})
	return err
}

// floorConcurrency gives the bare client as many of the service's slots as it can use. With too few it
// would wait for the BMCs, and with too many it would spend its time on memory: either would flatter the service.
func floorConcurrency(probes config.Concurrency, latency time.Duration) int {
	// Ten requests then take as long as the bare client needs, on a few cores, to serve the fixed slots.
	const covered = 40 * time.Millisecond
	wanted := float64(probes.Fixed) * max(latency.Seconds()/covered.Seconds(), 1)
	return min(int(wanted), probes.Most)
}

type floorResult struct {
	seconds, cpuSeconds float64
	requests            int
}

// floor has the bare client make each model's requests to every healthy BMC that took part in the ingestion.
func (r *run) floor(ctx context.Context, requests map[string][]string) (result floorResult, _ error) {
	plan := floorPlan{Proxy: r.cfg.SiteExplorer.BMCProxy, Requests: requests}
	plan.Concurrency = floorConcurrency(r.cfg.SiteExplorer.Probes(), r.Fleet.Latency) * r.Replicas
	if r.Cycle != nil {
		plan.Concurrency = r.Cycle.ConcurrentExplorations
	}
	for _, b := range r.groups.healthy {
		login := base64.StdEncoding.EncodeToString([]byte(b.Username + ":" + b.Password()))
		plan.Targets = append(plan.Targets, floorTarget{netip.AddrPortFrom(b.Addr(), r.fleet.Port()), b.Model(), login})
	}
	before := r.fleet.Stats().Requests
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, r.binary, "bench", FloorCommand)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(store.JSON(plan)), &stderr
	cmd.Env = []string{} // It inherits no variables, like a replica.
	out, err := cmd.Output()
	if err != nil {
		return result, fmt.Errorf("the wire floor: %w: %s", err, &stderr)
	}
	result.requests = r.fleet.Stats().Requests - before
	result.cpuSeconds = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	result.seconds, err = strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	return result, err
}

// Floor makes a plan's requests, over one TLS connection for each BMC, and writes how many seconds that took.
func Floor(ctx context.Context, in io.Reader, out io.Writer) error {
	var plan floorPlan
	if err := json.NewDecoder(in).Decode(&plan); err != nil {
		return err
	}
	heap.Widen() // as the service does
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(plan.Concurrency, 1))
	began := time.Now()
	for _, target := range plan.Targets {
		group.Go(func() error { return plan.visit(ctx, target) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	_, err := fmt.Fprintln(out, time.Since(began).Seconds())
	return err
}

func (p *floorPlan) visit(ctx context.Context, target floorTarget) error {
	address := cmp.Or(p.Proxy, target.Address.String())
	if at, err := netip.ParseAddrPort(address); err != nil || !at.Addr().IsLoopback() {
		return fmt.Errorf("%s is not the simulator", address)
	}
	tcp, err := (&net.Dialer{KeepAlive: -1}).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer tcp.Close()
	defer context.AfterFunc(ctx, func() { _ = tcp.Close() })()
	// The key exchange is the same cheap kind as the explorer's. The simulator's certificate is self-signed.
	conn := tls.Client(tcp, &tls.Config{InsecureSkipVerify: true, CurvePreferences: []tls.CurveID{tls.X25519}})
	reader := bufio.NewReader(conn)
	served := 0
	for _, uri := range p.Requests[target.Model] {
		const request = "GET %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Basic %s\r\n\r\n"
		if _, err := fmt.Fprintf(conn, request, uri, target.Address, target.Login); err != nil {
			return err
		}
		resp, err := http.ReadResponse(reader, nil)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, resp.Body)
		if err := errors.Join(err, resp.Body.Close()); err != nil {
			return err
		}
		switch {
		case resp.StatusCode == http.StatusUnauthorized, resp.StatusCode >= http.StatusInternalServerError:
			return fmt.Errorf("%s answered GET %s with %s", target.Address, uri, resp.Status)
		case resp.StatusCode == http.StatusOK:
			served++
		}
	}
	if 2*served <= len(p.Requests[target.Model]) {
		return fmt.Errorf("%s served only %d of its requests", target.Address, served)
	}
	return nil
}

// firstProbe cuts a recording before its second visit to the service root.
func firstProbe(uris []string) []string {
	for i, uri := range uris {
		if i > 0 && uri == uris[0] {
			return uris[:i]
		}
	}
	return uris
}

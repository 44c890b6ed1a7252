package redfish_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// BenchmarkProbe sets a probe beside a net/http client that makes the same requests and
// discards the replies. Both figures include the server, which replays from memory.
func BenchmarkProbe(b *testing.B) {
	benchmarkBesideDiscard(b, "explore", func(ctx context.Context, c *redfish.Client, _ *inventory.Report) ([]string, error) {
		report, err := c.Explore(ctx)
		if err != nil {
			return nil, err
		}
		return report.Warnings, nil
	})
}

// BenchmarkInspect does the same for an inspection.
func BenchmarkInspect(b *testing.B) {
	benchmarkBesideDiscard(b, "inspect", func(ctx context.Context, c *redfish.Client, r *inventory.Report) ([]string, error) {
		found, err := c.Inspect(ctx, r)
		if err != nil {
			return nil, err
		}
		return found.Warnings, nil
	})
}

type reading func(context.Context, *redfish.Client, *inventory.Report) (warnings []string, _ error)

func benchmarkBesideDiscard(b *testing.B, label string, read reading) {
	for _, name := range []string{"dell-r750-bf2", "bluefield3-dpu", "nvidia-gb200"} {
		source := serveCapture(b, name)
		report := source.explore()
		source.with(func() { source.log = nil })
		must(b, converse(b.Context(), source.address(), report, read))
		var targets []string
		bodies := map[string][]byte{}
		for _, s := range source.requests(func(seen) bool { return true }) {
			target := v1 + s.path
			if s.path == "" {
				target += "/"
			} else if s.query != "" {
				target += "?" + s.query
			}
			targets, bodies[target] = append(targets, target), source.render(v1+s.path, s.query != "")
		}
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(len(bodies[r.RequestURI])))
			if bodies[r.RequestURI] == nil {
				w.WriteHeader(http.StatusNotFound)
			}
			_, _ = w.Write(bodies[r.RequestURI])
		}))
		b.Cleanup(server.Close)

		b.Run(name+"/"+label, func(b *testing.B) {
			overlap(b, func() error { return converse(b.Context(), server.Listener.Addr().String(), report, read) })
		})
		b.Run(name+"/discard", func(b *testing.B) {
			overlap(b, func() error { return discard(server.URL, targets) })
		})
	}
}

// overlap runs many at once, as the service does, so that the figure is CPU and not waiting.
func overlap(b *testing.B, run func() error) {
	b.ReportAllocs()
	b.SetParallelism(16)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if err := run(); err != nil {
				b.Error(err)
			}
		}
	})
}

func converse(ctx context.Context, address string, report *inventory.Report, read reading) error {
	c := redfish.NewClient(redfish.Config{Address: address})
	defer c.Close()
	if err := c.Login(ctx, goodLogin); err != nil {
		return err
	}
	warnings, err := read(ctx, c, report)
	if len(warnings) > 0 {
		return errors.New(warnings[0])
	}
	return err
}

func discard(base string, targets []string) error {
	client := &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true, CurvePreferences: []tls.CurveID{tls.X25519}},
	}}
	defer client.CloseIdleConnections()
	for _, target := range targets {
		resp, err := client.Get(base + target)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, resp.Body)
		if err := errors.Join(err, resp.Body.Close()); err != nil {
			return err
		}
	}
	return nil
}

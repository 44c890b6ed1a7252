package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/singleflight"
)

// addHealth registers the routes for probes and scrapers. Anyone may ask them, so those who
// ask at once share one look at the database.
func addHealth(mux *http.ServeMux, ready func(context.Context) error, metrics prometheus.Gatherer) {
	var shared singleflight.Group
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		_, err, _ := shared.Do("", func() (any, error) { return nil, ready(context.WithoutCancel(r.Context())) })
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{CoalesceGather: true}))
}

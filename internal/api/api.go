// Package api is the HTTP interface: the JSON routes, their OpenAPI description, health and metrics.
//
// A request passes guard.go, which checks its token and rate, and waits for a turn at the database in lanes.go.
// A route in one of the routes_*.go files then calls one method of operator.Site. Begin with register.go,
// which has the ways to declare a route. The types on the wire are those of pkg/client.
package api

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/singleflight"

	"github.com/muster/muster/internal/api/web"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// Options is what the handler needs beyond the site.
type Options struct {
	Version string
	// Token is the admin's. Without one, only loopback names are served, every local user may read,
	// and the service's own user and root are the admins.
	Token string
	// ReadToken, if set, is good for GET alone.
	ReadToken string
	// Started reports whether the database is migrated and the key checked.
	Started func() bool
	// Ready says why the replica cannot do its work, or returns nil.
	Ready func(context.Context) error
}

type server struct {
	site operator.Site
	api  huma.API
	// Surveys read the whole site. Bulk requests change it, and have their own lane so that no reader holds them up.
	ordinary, surveys, bulk *lane
}

// New returns the handler of every route.
func New(site operator.Site, opts Options) http.Handler {
	mux, pool := http.NewServeMux(), &site.Config.Database
	s := &server{
		site: site, api: humago.New(mux, humaConfig(opts.Version)),
		ordinary: newLane("requests", func() int { return max(pool.MaxConnections/4, 1) }),
		surveys:  newLane("requests that read the whole site", func() int { return max(pool.MaxConnections/8, 1) }),
		bulk:     newLane("imports or reprocessing", func() int { return 1 }),
	}
	s.api.UseMiddleware(admitQuery)
	s.addQueries()
	s.addDiagnoses(mux)
	s.addActions()
	s.addChanges()
	s.addExpected()
	s.addAdoptions()
	s.addExport()
	s.addAcceptance()
	s.addCurves()
	s.addGrid()
	s.addSearch()
	web.Register(mux)
	addHealth(mux, opts.Ready, site.Metrics.Registry)
	return &guard{Options: opts, next: mux, clients: newClients(time.Now)}
}

func humaConfig(version string) huma.Config {
	cfg := huma.DefaultConfig("Muster", version)
	// There is no documentation page, which would load outside scripts, and there are no $schema links in bodies.
	cfg.DocsPath, cfg.SchemasPath, cfg.CreateHooks = "", "", nil
	cfg.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", nameSchema)
	cfg.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	cfg.Security = []map[string][]string{{"token": {}}}
	// Control characters are escaped, since curl prints an answer to the terminal as it is.
	escaped := huma.Format{
		Marshal:   func(w io.Writer, v any) error { return huma.DefaultJSONFormat.Marshal(text.Escaping(w), v) },
		Unmarshal: huma.DefaultJSONFormat.Unmarshal,
	}
	cfg.Formats = map[string]huma.Format{"application/json": escaped, "json": escaped}
	return cfg
}

// nameSchema tells apart the types of different packages that share a name.
func nameSchema(t reflect.Type, hint string) string {
	switch t {
	case reflect.TypeFor[inventory.Finding](), reflect.TypeFor[*inventory.Finding]():
		return "AcceptanceFinding"
	case reflect.TypeFor[inventory.Port]():
		return "PartPort"
	}
	return huma.DefaultSchemaNamer(t, hint)
}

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

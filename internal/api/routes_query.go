package api

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func (s *server) addQueries() {
	route(s, get("/status", "get-status", "Progress per phase"), noInput(s.site.Status))
	survey(s, get("/timings", "list-timings", "Times and rates per phase"), pagesOf(s.site.Timings))
	survey(s, get("/outstanding", "get-outstanding", "Expected hardware that has not passed a phase"), s.outstanding)
	route(s, get("/keys", "list-keys", "MACs, serials and names that start with a prefix"), s.keys)
	route(s, get("/endpoints", "list-endpoints", "Endpoints, by MAC"), s.endpoints)
	route(s, get("/endpoints/{key}", "get-endpoint", "One endpoint, with its report"), byKey(s.site.Endpoint))
	route(s, get("/machines", "list-machines", "Machines, by id"), s.machines)
	route(s, get("/machines/{key}", "get-machine", "One machine"), byKey(s.site.Machine))
	route(s, get("/racks", "list-racks", "Racks, and how complete each is"), byPage(s.site.Racks))
}

func (s *server) addDiagnoses(mux *http.ServeMux) {
	survey(s, get("/verify", "verify", "Check the stored state against a rebuild, and its invariants"),
		noInput(s.site.Verify))
	survey(s, get("/comparison", "compare-expected", "The expected inventory against what was found"), s.compare)
	route(s, get("/explain/{key}", "explain", "Where one BMC stands, why, and what to do"), byKey(s.site.Explain))
	// A name may hold a slash, and someone who types it into a URL will not escape it.
	mux.HandleFunc("GET "+prefix+"/explain/{head}/{tail...}", func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context())
		r.URL.RawPath = prefix + "/explain/" + url.PathEscape(r.PathValue("head")+"/"+r.PathValue("tail"))
		mux.ServeHTTP(w, r)
	})
}

// InRacks is the query that narrows an answer to some racks.
type InRacks struct {
	Racks []string `query:"rack,explode" maxItems:"1000" doc:"Only those in this rack; may be repeated."`
}

// racks drops the empty value that a form sends for no rack.
func (in InRacks) racks() []string {
	return slices.DeleteFunc(slices.Clone(in.Racks), func(rack string) bool { return rack == "" })
}

// Filtering is the query that narrows a list.
type Filtering struct {
	InRacks

	Reason client.Reason `query:"reason" doc:"Only those with this reason or alert."`
}

func (f Filtering) filter() client.Filter { return client.Filter{Reason: f.Reason, Racks: f.racks()} }

func (s *server) outstanding(ctx context.Context, in *struct {
	InRacks
	Phase inventory.Phase `query:"phase" enum:"dhcp,exploration,preingestion,identification,creation,init" default:"init"`
	Limit int             `query:"limit" minimum:"1" maximum:"5000" default:"20"`
}) (*client.Outstanding, error) {
	return s.site.Outstanding(ctx, in.Phase, in.Limit, in.racks()...)
}

func (s *server) keys(ctx context.Context, in *struct {
	Prefix string `query:"prefix" maxLength:"256"`
	Limit  int    `query:"limit" minimum:"1" maximum:"5000" default:"500"`
}) (client.Page[string], error) {
	keys, err := s.site.Keys(ctx, in.Prefix, in.Limit)
	return client.Page[string]{Items: keys}, err
}

func (s *server) endpoints(ctx context.Context, in *struct {
	Paging
	Filtering
}) (client.Page[client.Endpoint], error) {
	if err := s.site.CheckRacks(ctx, in.racks()); err != nil {
		return client.Page[client.Endpoint]{}, err
	}
	return s.site.Endpoints(ctx, in.filter(), in.Cursor, in.Limit)
}

func (s *server) machines(ctx context.Context, in *struct {
	Paging
	Filtering
	Kinds []inventory.Kind `query:"kind" enum:"host,dpu,switch,power_shelf" doc:"By default, host and dpu."`
}) (client.Page[client.Machine], error) {
	if err := s.site.CheckRacks(ctx, in.racks()); err != nil {
		return client.Page[client.Machine]{}, err
	}
	return s.site.Machines(ctx, in.filter(), in.Kinds, in.Cursor, in.Limit)
}

func (s *server) compare(ctx context.Context, in *struct {
	Rack string `query:"rack" maxLength:"256"`
}) (*client.Comparison, error) {
	return s.site.Compare(ctx, text.Clean(in.Rack, len(in.Rack)))
}

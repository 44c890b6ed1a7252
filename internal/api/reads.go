package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Paging is the query of every list.
type Paging struct {
	Cursor string `query:"cursor" maxLength:"256" doc:"The next of the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"5000" default:"500"`
}

// Key names one BMC.
type Key struct {
	Key string `path:"key" maxLength:"256" doc:"A MAC, address, serial, name or machine id."`
}

// InRacks is the query that narrows an answer to some racks.
type InRacks struct {
	Racks []string `query:"rack,explode" maxItems:"1000" doc:"Only those in this rack; may be repeated."`
}

// Filtering is the query that narrows a list.
type Filtering struct {
	InRacks

	Reason reason.Reason `query:"reason" doc:"Only those with this reason or alert."`
}

// racks takes an empty value for none, as a form sends it.
func (in InRacks) racks() []string {
	return slices.DeleteFunc(slices.Clone(in.Racks), func(rack string) bool { return rack == "" })
}

func (f Filtering) filter() client.Filter { return client.Filter{Reason: f.Reason, Racks: f.racks()} }

func (s *server) addReads() {
	get := func(path, id, summary string) huma.Operation { return operation(http.MethodGet, path, id, summary) }

	route(s, get("/status", "get-status", "Progress per phase"),
		func(ctx context.Context, _ *struct{}) (*client.Status, error) { return s.site.Status(ctx) })
	survey(s, get("/timings", "list-timings", "Times and rates per phase"),
		func(ctx context.Context, in *Paging) (client.Page[client.Timing], error) {
			timings, err := s.site.Timings(ctx)
			if err != nil {
				return client.Page[client.Timing]{}, err
			}
			return query.PageOf(timings, in.Cursor, in.Limit)
		})
	survey(s, get("/outstanding", "get-outstanding", "Expected hardware that has not passed a phase"),
		func(ctx context.Context, in *struct {
			InRacks
			Phase inventory.Phase `query:"phase" enum:"dhcp,exploration,preingestion,identification,creation,init" default:"init"`
			Limit int             `query:"limit" minimum:"1" maximum:"5000" default:"20"`
		}) (*client.Outstanding, error) {
			return s.site.Outstanding(ctx, in.Phase, in.Limit, in.racks()...)
		})
	survey(s, get("/verify", "verify", "Check the stored state against a rebuild, and its invariants"),
		func(ctx context.Context, _ *struct{}) (*client.Verdict, error) { return s.site.Verify(ctx) })
	survey(s, get("/comparison", "compare-expected", "The expected inventory against what was found"),
		func(ctx context.Context, in *struct {
			Rack string `query:"rack" maxLength:"256"`
		}) (*client.Comparison, error) {
			return s.site.Compare(ctx, text.Clean(in.Rack, len(in.Rack)))
		})

	route(s, get("/explain/{key}", "explain", "Where one BMC stands, why, and what to do"),
		func(ctx context.Context, in *Key) (*client.Explanation, error) { return s.site.Explain(ctx, in.Key) })
	route(s, get("/keys", "list-keys", "MACs, serials and names that start with a prefix"),
		func(ctx context.Context, in *struct {
			Prefix string `query:"prefix" maxLength:"256"`
			Limit  int    `query:"limit" minimum:"1" maximum:"5000" default:"500"`
		}) (client.Page[string], error) {
			keys, err := s.site.Keys(ctx, in.Prefix, in.Limit)
			return client.Page[string]{Items: keys}, err
		})

	route(s, get("/endpoints", "list-endpoints", "Endpoints, by MAC"),
		func(ctx context.Context, in *struct {
			Paging
			Filtering
		}) (client.Page[client.Endpoint], error) {
			if err := s.site.CheckRacks(ctx, in.racks()); err != nil {
				return client.Page[client.Endpoint]{}, err
			}
			return s.site.Endpoints(ctx, in.filter(), in.Cursor, in.Limit)
		})
	route(s, get("/endpoints/{key}", "get-endpoint", "One endpoint, with its report"),
		func(ctx context.Context, in *Key) (*client.EndpointDetail, error) {
			return s.site.Endpoint(ctx, in.Key)
		})

	route(s, get("/machines", "list-machines", "Machines, by id"),
		func(ctx context.Context, in *struct {
			Paging
			Filtering
			Kinds []string `query:"kind" enum:"host,dpu,switch,power_shelf" doc:"By default, host and dpu."`
		}) (client.Page[client.Machine], error) {
			if err := s.site.CheckRacks(ctx, in.racks()); err != nil {
				return client.Page[client.Machine]{}, err
			}
			filter := query.MachineFilter{Filter: in.filter()}
			for _, kind := range in.Kinds {
				filter.Kinds = append(filter.Kinds, inventory.Kind(kind))
			}
			return s.site.Machines(ctx, filter, in.Cursor, in.Limit)
		})
	route(s, get("/machines/{key}", "get-machine", "One machine"),
		func(ctx context.Context, in *Key) (*client.Machine, error) { return s.site.Machine(ctx, in.Key) })

	route(s, get("/racks", "list-racks", "Racks, and how complete each is"),
		func(ctx context.Context, in *Paging) (client.Page[client.Rack], error) {
			return s.site.Racks(ctx, in.Cursor, in.Limit)
		})
}

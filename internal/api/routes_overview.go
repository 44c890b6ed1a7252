package api

import (
	"context"
	"strings"
	"time"

	"github.com/muster/muster/pkg/client"
)

// These routes serve the status page. No handler holds a turn in one lane while it waits for another.

func (s *server) addCurves() {
	windows := map[string]*shared[client.DatedCurves]{}
	for name, window := range map[string]time.Duration{"all": 0, "day": 24 * time.Hour, "hour": time.Hour} {
		windows[name] = share(s, func(ctx context.Context) (client.DatedCurves, error) {
			return s.site.SurveyCurves(ctx, window)
		})
	}
	register(s, get("/curves", "get-curves", "BMCs past each phase, over time"),
		func(ctx context.Context, in *struct {
			Window string `query:"window" enum:"all,day,hour" default:"all" doc:"How far to look back from the latest change."`
		}) (*client.DatedCurves, error) {
			v, err := windows[in.Window].get(ctx)
			if err != nil {
				return nil, err
			}
			curves := v.value
			curves.Freshness = v.freshness()
			return &curves, nil
		})
}

func (s *server) addGrid() {
	grid := share(s, s.site.SurveyGrid)
	register(s, get("/grid", "get-grid", "Every rack's units by condition, and its machines by verdict"),
		func(ctx context.Context, _ *struct{}) (*client.DatedGrid, error) {
			v, err := grid.get(ctx)
			if err != nil {
				return nil, err
			}
			return &client.DatedGrid{Racks: v.value.Racks, Freshness: v.freshness()}, nil
		})
	register(s, get("/grid/units", "list-grid-units", "One rack's units, with their DPUs"),
		func(ctx context.Context, in *struct {
			Paging
			Rack string `query:"rack" maxLength:"1024" doc:"Without it, the units that have no rack."`
		}) (client.Page[client.GridUnit], error) {
			v, err := grid.get(ctx)
			if err != nil {
				return client.Page[client.GridUnit]{}, err
			}
			return inTurn(ctx, s.ordinary, func() (client.Page[client.GridUnit], error) {
				return s.site.GridUnits(ctx, v.value, in.Rack, in.Cursor, in.Limit)
			})
		})
}

func (s *server) addSearch() {
	keys := share(s, s.site.SurveyKeys)
	register(s, get("/search", "search", "Endpoints by a key, or by part of one"),
		func(ctx context.Context, in *struct {
			Text  string `query:"q" maxLength:"256" doc:"All or part of a MAC, address, serial, name or circuit id, or the start of a machine id."`
			Exact bool   `query:"exact" doc:"Seek no partial matches."`
		}) (*client.Matches, error) {
			found, err := inTurn(ctx, s.ordinary, func() (*client.Matches, error) {
				return s.site.SearchExact(ctx, in.Text)
			})
			if err != nil || found.Exact || in.Exact || strings.TrimSpace(in.Text) == "" {
				return found, err
			}
			v, err := keys.get(ctx)
			if err != nil {
				return nil, err
			}
			return inTurn(ctx, s.ordinary, func() (*client.Matches, error) {
				return s.site.SearchPartial(ctx, v.value, in.Text)
			})
		})
}

package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/pkg/client"
)

// Mending is one page of a request to mend many.
type Mending struct {
	DryRun bool   `query:"dry_run"`
	Cursor string `query:"cursor" maxLength:"256" doc:"The next of the page before."`
	// A page is one transaction, which holds its BMCs from the stages.
	Limit int `query:"limit" minimum:"1" maximum:"250" default:"250"`
	Body  client.MendSelection
}

func (m Mending) request() command.BulkRequest {
	return command.BulkRequest{MendSelection: m.Body, DryRun: m.DryRun, Cursor: m.Cursor, Limit: m.Limit}
}

func (s *server) mendMany(path, id, summary string, remedy command.Action) {
	bulk(s, operation(http.MethodPost, path, id, summary), selectionLimit, func(ctx context.Context, in *Mending) (*client.Mended, error) {
		return s.site.ApplyToSelection(ctx, remedy, in.request())
	})
}

func (s *server) addWrites() {
	mend := func(op huma.Operation, do func(context.Context, string) (*client.Result, error)) {
		route(s, op, func(ctx context.Context, in *Key) (*client.Result, error) { return do(ctx, in.Key) })
	}
	mend(operation(http.MethodPost, "/endpoints/{key}/refresh", "refresh-endpoint", "Probe now"), s.site.Refresh)
	mend(operation(http.MethodPost, "/endpoints/{key}/clear-error", "clear-error", "Have every stage try again"), s.site.ClearError)
	mend(operation(http.MethodPost, "/endpoints/{key}/accept-certificate", "accept-certificate", "Trust a BMC's new certificate"), s.site.AcceptCertificate)
	mend(operation(http.MethodDelete, "/endpoints/{key}", "delete-endpoint", "Forget an endpoint"), s.site.DeleteEndpoint)

	route(s, operation(http.MethodDelete, "/machines/{key}", "delete-machine", "Delete a machine, and a host's DPUs"),
		func(ctx context.Context, in *struct {
			Key
			Endpoints bool `query:"endpoints" doc:"Also forget the BMCs, and free their addresses."`
		}) (*client.Result, error) {
			return s.site.DeleteMachine(ctx, in.Key.Key, in.Endpoints)
		})

	s.mendMany("/endpoints/refresh", "refresh-endpoints", "Probe a selection now", command.ActionRefresh)
	s.mendMany("/endpoints/clear-error", "clear-errors", "Have every stage try a selection again", command.ActionClear)
	s.mendMany("/endpoints/accept-certificate", "accept-certificates", "Trust a selection's new certificates", command.ActionAccept)
	s.mendMany("/endpoints/delete", "delete-endpoints", "Forget a selection", command.ActionDelete)
	bulk(s, operation(http.MethodPost, "/machines/delete", "delete-machines", "Delete a selection's machines"), selectionLimit,
		func(ctx context.Context, in *struct {
			Mending
			Endpoints bool `query:"endpoints" doc:"Also forget the BMCs, and free their addresses."`
		}) (*client.Mended, error) {
			return s.site.DeleteMachines(ctx, in.request(), in.Endpoints)
		})
}

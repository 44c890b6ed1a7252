package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/pkg/client"
)

func (s *server) addActions() {
	s.actOnOne(command.ActionRefresh, post("/endpoints/{key}/refresh", "refresh-endpoint", "Probe now"))
	s.actOnMany(command.ActionRefresh, post("/endpoints/refresh", "refresh-endpoints", "Probe a selection now"))
	s.actOnOne(command.ActionClear, post("/endpoints/{key}/clear-error", "clear-error", "Have every stage try again"))
	s.actOnMany(command.ActionClear,
		post("/endpoints/clear-error", "clear-errors", "Have every stage try a selection again"))
	s.actOnOne(command.ActionAccept,
		post("/endpoints/{key}/accept-certificate", "accept-certificate", "Trust a BMC's new certificate"))
	s.actOnMany(command.ActionAccept,
		post("/endpoints/accept-certificate", "accept-certificates", "Trust a selection's new certificates"))
	s.actOnOne(command.ActionDelete, remove("/endpoints/{key}", "delete-endpoint", "Forget an endpoint"))
	s.actOnMany(command.ActionDelete, post("/endpoints/delete", "delete-endpoints", "Forget a selection"))

	route(s, remove("/machines/{key}", "delete-machine", "Delete a machine, and a host's DPUs"), s.deleteMachine)
	bulk(s, post("/machines/delete", "delete-machines", "Delete a selection's machines"),
		selectionLimit, s.deleteMachines)
	// This is a POST, so that nothing prefetches it, and neither the read token nor a page of another origin can ask.
	route(s, post("/endpoints/{key}/reveal-login", "reveal-login", "Show a BMC's login, and record that it was shown"),
		s.revealLogin)
}

func (s *server) actOnOne(action command.Action, op huma.Operation) {
	route(s, op, func(ctx context.Context, in *Key) (*client.Result, error) {
		return s.site.Apply(ctx, in.Key, action)
	})
}

func (s *server) actOnMany(action command.Action, op huma.Operation) {
	bulk(s, op, selectionLimit, func(ctx context.Context, in *Selecting) (*client.Mended, error) {
		return s.site.ApplyToSelection(ctx, action, in.request())
	})
}

// Selecting is one page of a request that acts on a selection.
type Selecting struct {
	DryRun bool   `query:"dry_run"`
	Cursor string `query:"cursor" maxLength:"256" doc:"The next of the page before."`
	// The limit is low because a page is one transaction, which keeps the stages from its BMCs.
	Limit int `query:"limit" minimum:"1" maximum:"250" default:"250"`
	Body  client.MendSelection
}

func (in Selecting) request() command.BulkRequest {
	return command.BulkRequest{MendSelection: in.Body, DryRun: in.DryRun, Cursor: in.Cursor, Limit: in.Limit}
}

// Sender is the address that a request came from, for the history.
type Sender struct{ address string }

// Resolve is called by huma as it reads the request.
func (s *Sender) Resolve(ctx huma.Context) []error {
	s.address = ctx.RemoteAddr()
	return nil
}

func (s *server) deleteMachine(ctx context.Context, in *struct {
	Key
	Endpoints bool `query:"endpoints" doc:"Also forget the BMCs, and free their addresses."`
}) (*client.Result, error) {
	return s.site.DeleteMachine(ctx, in.Key.Key, in.Endpoints)
}

func (s *server) deleteMachines(ctx context.Context, in *struct {
	Selecting
	Endpoints bool `query:"endpoints" doc:"Also forget the BMCs, and free their addresses."`
}) (*client.Mended, error) {
	return s.site.DeleteMachines(ctx, in.request(), in.Endpoints)
}

func (s *server) revealLogin(ctx context.Context, in *struct {
	Key
	Sender
}) (*client.RevealedLogin, error) {
	return s.site.RevealLogin(ctx, in.Key.Key, in.address)
}

package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/muster/muster/internal/site"
)

func (s *server) addWrites() {
	mend := func(op huma.Operation, do func(context.Context, string) (*site.Result, error)) {
		route(s, op, func(ctx context.Context, in *Key) (*site.Result, error) { return do(ctx, in.Key) })
	}
	mend(operation(http.MethodPost, "/endpoints/{key}/refresh", "refresh-endpoint", "Probe now"), s.site.Refresh)
	mend(operation(http.MethodPost, "/endpoints/{key}/clear-error", "clear-error", "Have every stage try again"), s.site.ClearError)
	mend(operation(http.MethodPost, "/endpoints/{key}/accept-certificate", "accept-certificate", "Trust a BMC's new certificate"), s.site.AcceptCertificate)
	mend(operation(http.MethodDelete, "/endpoints/{key}", "delete-endpoint", "Forget an endpoint"), s.site.DeleteEndpoint)

	route(s, operation(http.MethodDelete, "/machines/{key}", "delete-machine", "Delete a machine, and a host's DPUs"),
		func(ctx context.Context, in *struct {
			Key
			Endpoints bool `query:"endpoints" doc:"Also forget the BMCs, and free their addresses."`
		}) (*site.Result, error) {
			return s.site.DeleteMachine(ctx, in.Key.Key, in.Endpoints)
		})
}

package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/muster/muster/internal/site"
	"github.com/muster/muster/internal/text"
)

func (s *server) addWrites() {
	importFile := operation(http.MethodPost, "/expected", "import-expected", "Import an inventory file, all or nothing")
	bulk(s, importFile, importLimit, func(ctx context.Context, in *struct {
		Name    string `query:"name" default:"inventory" maxLength:"4096" doc:"The file's name, for messages."`
		Replace bool   `query:"replace" doc:"Remove the entries that the file leaves out, of the kinds that it lists."`
		DryRun  bool   `query:"dry_run"`
		RawBody []byte
	}) (*site.Imported, error) {
		return s.site.Import(ctx, text.Clean(in.Name, len(in.Name)), in.RawBody, site.ImportOptions{Replace: in.Replace, DryRun: in.DryRun})
	})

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

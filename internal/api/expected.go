package api

import (
	"context"
	"net/http"

	"github.com/muster/muster/internal/site"
	"github.com/muster/muster/internal/text"
	"github.com/muster/muster/pkg/inventory"
)

func (s *server) addExpected() {
	importFile := operation(http.MethodPost, "/expected", "import-expected", "Import an inventory file, all or nothing")
	bulk(s, importFile, importLimit, func(ctx context.Context, in *struct {
		Name    string `query:"name" default:"inventory" maxLength:"4096" doc:"The file's name, for messages."`
		Replace bool   `query:"replace" doc:"Remove the entries that the file leaves out, of the kinds that it lists."`
		DryRun  bool   `query:"dry_run"`
		RawBody []byte
	}) (*site.Imported, error) {
		return s.site.Import(ctx, text.Clean(in.Name, len(in.Name)), in.RawBody, site.ImportOptions{Replace: in.Replace, DryRun: in.DryRun})
	})

	route(s, operation(http.MethodGet, "/expected", "list-expected", "The expected inventory, without logins"),
		func(ctx context.Context, in *Paging) (site.Page[inventory.Expected], error) {
			return s.site.Expected(ctx, in.Cursor, in.Limit)
		})
}

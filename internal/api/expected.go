package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/util/heap"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func (s *server) importFile(ctx context.Context, r *ImportRequest) (*client.Imported, error) {
	const maxName = 4096
	if r.Name == "" {
		r.Name = "inventory"
	}
	return s.site.Import(ctx, text.Clean(r.Name, maxName), r.Content, command.ImportOptions{
		Options: r.Options(), Replace: r.Replace, DryRun: r.DryRun, Confirm: &r.Confirm,
	})
}

// withTightHeap keeps an import's garbage, from its body to its answer, from doubling the service's memory.
func withTightHeap(ctx huma.Context, next func(huma.Context)) {
	relax := heap.Tighten()
	defer relax()
	next(ctx)
}

func (s *server) addExpected() {
	importFile := operation(http.MethodPost, "/expected", "import-expected", "Import an inventory file, all or nothing")
	importFile.Middlewares = huma.Middlewares{withTightHeap}
	bulk(s, importFile, importLimit, func(ctx context.Context, in *struct {
		Name     string   `query:"name" maxLength:"4096" doc:"The file's name, for messages."`
		Replace  bool     `query:"replace" doc:"Remove the entries that the file leaves out, of the kinds that it lists, and clear what it does not mention."`
		Confirm  string   `query:"confirm" doc:"For a replace that removes anything: the confirmation from a dry run, or any."`
		DryRun   bool     `query:"dry_run"`
		Kind     string   `query:"kind" doc:"The kind of the entries that do not tell theirs."`
		Columns  []string `query:"column,explode" doc:"What a column holds, as HEADING=KEY."`
		Sheets   []string `query:"sheet,explode" doc:"A sheet to read; by default, all that are visible."`
		Encoding string   `query:"encoding" doc:"The code page of text that is not Unicode."`
		RawBody  []byte
	}) (*client.Imported, error) {
		return s.importFile(ctx, &ImportRequest{
			Name: in.Name, Content: in.RawBody, Replace: in.Replace, Confirm: in.Confirm, DryRun: in.DryRun,
			Kind: in.Kind, Columns: in.Columns, Sheets: in.Sheets, Encoding: in.Encoding,
		})
	})

	withLogin := operation(http.MethodPost, "/expected/import", "import-expected-request", "Import an inventory file, with a login for its entries to share")
	withLogin.Middlewares = huma.Middlewares{withTightHeap}
	confidential(s, withLogin, importLimit, func(ctx context.Context, _ *secretBody, r *ImportRequest) (*client.Imported, error) {
		if err := checkShape(r.Content, importLimit.values); err != nil {
			return nil, expected.Problems{{Where: "the file", Cause: err.Error()}}
		}
		return s.importFile(ctx, r)
	})

	route(s, operation(http.MethodGet, "/expected", "list-expected", "The expected inventory, without logins; entries with no MAC yet come last"),
		func(ctx context.Context, in *Paging) (client.Page[inventory.Expected], error) {
			return s.site.Expected(ctx, in.Cursor, in.Limit)
		})
	s.addExpectedEntries()
}

type keyedSecretBody struct {
	Key

	RawBody []byte `contentType:"application/json"`
}

func (b *keyedSecretBody) raw() []byte { return b.RawBody }

func (s *server) addExpectedEntries() {
	const all, one = "/expected/entries", "/expected/entries/{key}"
	confidential(s, operation(http.MethodPost, all, "add-expected-entry", "Add one entry"), entryLimit,
		func(ctx context.Context, _ *secretBody, edit *expected.Edit) (*client.EditedEntry, error) {
			return s.site.AddExpected(ctx, *edit)
		})
	confidential(s, operation(http.MethodPatch, one, "set-expected-entry", "Change some values of one entry"), entryLimit,
		func(ctx context.Context, in *keyedSecretBody, edit *expected.Edit) (*client.EditedEntry, error) {
			return s.site.SetExpected(ctx, in.Key.Key, *edit)
		})
	route(s, operation(http.MethodGet, one, "get-expected-entry", "One entry, without its login"),
		func(ctx context.Context, in *Key) (*inventory.Expected, error) {
			return s.site.ExpectedEntry(ctx, in.Key)
		})
	route(s, operation(http.MethodDelete, one, "remove-expected-entry", "Remove one entry"),
		func(ctx context.Context, in *Key) (*client.EditedEntry, error) {
			return s.site.RemoveExpected(ctx, in.Key)
		})
}

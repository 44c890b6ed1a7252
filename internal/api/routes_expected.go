package api

import (
	"cmp"
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/parse"
	"github.com/muster/muster/internal/util/heap"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
)

func (s *server) addExpected() {
	bulk(s, withTightHeap(post("/expected", "import-expected", "Import an inventory file, all or nothing")),
		importLimit, s.importRawFile)
	const withLogin = "Import an inventory file, with a login for its entries to share"
	confidential(s, withTightHeap(post("/expected/import", "import-expected-request", withLogin)),
		importLimit, s.importWithLogin)
	route(s, get("/expected", "list-expected",
		"The expected inventory, without logins; entries with no MAC yet come last"), byPage(s.site.Expected))

	const all, one = "/expected/entries", "/expected/entries/{key}"
	route(s, get(one, "get-expected-entry", "One entry, without its login"), byKey(s.site.ExpectedEntry))
	route(s, remove(one, "remove-expected-entry", "Remove one entry"), byKey(s.site.RemoveExpected))
	confidential(s, post(all, "add-expected-entry", "Add one entry"), entryLimit,
		func(ctx context.Context, _ *SecretBody, edit *client.Edit) (*client.EditedEntry, error) {
			return s.site.AddExpected(ctx, *edit)
		})
	confidential(s, patch(one, "set-expected-entry", "Change some values of one entry"), entryLimit,
		func(ctx context.Context, in *keyedSecretBody, edit *client.Edit) (*client.EditedEntry, error) {
			return s.site.SetExpected(ctx, in.Key.Key, *edit)
		})
}

type keyedSecretBody struct {
	Key
	SecretBody
}

// withTightHeap keeps an import's garbage, from its body to its answer, from doubling the service's memory.
func withTightHeap(op huma.Operation) huma.Operation {
	op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		relax := heap.Tighten()
		defer relax()
		next(ctx)
	})
	return op
}

func (s *server) importRawFile(ctx context.Context, in *struct {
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
	return s.importFile(ctx, &client.ImportRequest{
		Name: in.Name, Content: in.RawBody, Replace: in.Replace, Confirm: in.Confirm, DryRun: in.DryRun,
		Kind: in.Kind, Columns: in.Columns, Sheets: in.Sheets, Encoding: in.Encoding,
	})
}

// importWithLogin checks the shape of the file itself, since admitBody saw only its base64.
func (s *server) importWithLogin(
	ctx context.Context, _ *SecretBody, r *client.ImportRequest,
) (*client.Imported, error) {
	if err := checkShape(r.Content, importLimit.values); err != nil {
		return nil, expected.Problems{{Where: "the file", Cause: err.Error()}}
	}
	return s.importFile(ctx, r)
}

func (s *server) importFile(ctx context.Context, r *client.ImportRequest) (*client.Imported, error) {
	const maxName = 4096
	return s.site.Import(ctx, text.Clean(cmp.Or(r.Name, "inventory"), maxName), r.Content, command.ImportOptions{
		Options: parse.OptionsOf(r), Replace: r.Replace, DryRun: r.DryRun, Confirm: &r.Confirm,
	})
}

package api

import (
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/test/harness/doctest"
)

var schemaName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

type describedSchema struct {
	Ref   string `json:"$ref"`
	Items *describedSchema
}

type describedBody struct {
	Content map[string]struct{ Schema describedSchema }
}

// name is that of the body's schema.
func (b describedBody) name() string {
	content, isJSON := b.Content["application/json"]
	switch schema := content.Schema; {
	case schema.Ref != "":
		return "`" + path.Base(schema.Ref) + "`"
	case schema.Items != nil:
		return "A list of `" + path.Base(schema.Items.Ref) + "`"
	case !isJSON && len(b.Content) > 0:
		return "The file"
	}
	return ""
}

func TestTheManualListsEveryRoute(t *testing.T) {
	answer := askWithoutDatabase(t, http.MethodGet, "/openapi.json", "")
	var description struct {
		Components struct{ Schemas map[string]json.RawMessage }
		Paths      map[string]map[string]struct {
			Summary     string
			Parameters  []struct{ Name, In string }
			RequestBody describedBody
			Responses   map[string]describedBody
		}
	}
	if err := json.Unmarshal(answer.Body.Bytes(), &description); err != nil || len(description.Paths) == 0 {
		t.Fatalf("%v in %.200s", err, answer.Body)
	}
	for name := range description.Components.Schemas {
		if !schemaName.MatchString(name) {
			t.Errorf("OpenAPI allows no schema named %q: give its type a name", name)
		}
	}
	var table strings.Builder
	for _, at := range slices.Sorted(maps.Keys(description.Paths)) {
		for _, method := range slices.Sorted(maps.Keys(description.Paths[at])) {
			op := description.Paths[at][method]
			var query []string
			for _, p := range op.Parameters {
				if p.In == "query" {
					query = append(query, "`"+p.Name+"`")
				}
			}
			route := "`" + strings.ToUpper(method) + " " + strings.TrimPrefix(at, "/api/v1") + "`"
			table.WriteString(doctest.Row(route, op.Summary, strings.Join(query, ", "), op.RequestBody.name(), op.Responses["200"].name()))
		}
	}
	doctest.Current(t, "api.md", "\n| Route | Does | Query | Body | Answer |\n|---|---|---|---|---|\n"+table.String())
}

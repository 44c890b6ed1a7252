package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/operator"
)

func TestCheckShape(t *testing.T) {
	t.Parallel()
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	list := func(n int) string { return "[" + strings.Repeat("0,", n-1) + "0]" }
	const values = maxMembers + 10
	for name, c := range map[string]struct{ body, want string }{
		"empty":              {"", "<nil>"},
		"deep enough":        {nested(maxDepth), "<nil>"},
		"too deep":           {"\ufeff " + nested(maxDepth+1), "nests deeper"},
		"too deep in UTF-16": {strings.Repeat("[\x00", maxDepth+1), "nests deeper"},
		"brackets in text":   {`["\"` + strings.Repeat("[", 99) + `"]`, "<nil>"},
		"after a backslash":  {`["\\",` + nested(maxDepth) + `]`, "nests deeper"},
		"closed too often":   {"[]]]]" + nested(maxDepth+1), "nests deeper"},
		"long enough":        {list(maxMembers), "<nil>"},
		"too long":           {list(maxMembers + 1), "members"},
		"too many in all":    {"[" + list(maxMembers) + "," + list(10) + "]", "values"},
		"not JSON":           {"mac" + strings.Repeat(",", values+1), "<nil>"},
	} {
		if got := fmt.Sprint(checkShape([]byte(c.body), values)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// askWithoutDatabase serves a request that is answered before any query.
func askWithoutDatabase(t *testing.T, method, path, body string) *httptest.ResponseRecorder {
	s := operator.NewSite(&worker.Env{Config: config.Default(), Metrics: metrics.New()})
	request, answer := httptest.NewRequestWithContext(asOwnUser(t.Context()), method, "http://localhost"+path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	New(s, Options{Version: "dev", Started: func() bool { return true }}).ServeHTTP(answer, request)
	return answer
}

func TestNoRefusalRepeatsAPassword(t *testing.T) {
	description, routes := gjson.Parse(askWithoutDatabase(t, http.MethodGet, "/openapi.json", "").Body.String()), 0
	for path, methods := range description.Get("paths").Map() {
		for method, op := range methods.Map() {
			schema := strings.TrimPrefix(op.Get("requestBody.content.application/json.schema.$ref").String(), "#/components/schemas/")
			if !description.Get("components.schemas." + schema + ".properties.password").Exists() {
				continue
			}
			routes++
			for _, body := range []string{`{"password":"s3cret","unknown":1}`, `{"password":["s3cret"]}`, `{"password":"s3cret"`} {
				answer := askWithoutDatabase(t, strings.ToUpper(method), strings.ReplaceAll(path, "{key}", "k"), body)
				if answer.Code != http.StatusBadRequest || strings.Contains(answer.Body.String(), "s3cret") {
					t.Errorf("%s %s answers %d %s", method, path, answer.Code, answer.Body)
				}
			}
		}
	}
	if routes < 4 {
		t.Errorf("only %d routes take a password", routes)
	}
}

package api

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// admitQuery refuses a query of which any part would be ignored. An ignored filter gives a wrong
// answer that looks right, and an ignored dry_run changes the site.
// Huma can refuse unknown names too, but it does not say which names a route accepts.
func admitQuery(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	if err := checkQuery(r.URL.RawQuery, ctx.Operation().Parameters); err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	next(ctx)
}

func checkQuery(raw string, parameters []*huma.Param) error {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return fmt.Errorf("the query cannot be read: %w", err)
	}
	accepted := map[string]*huma.Param{}
	for _, p := range parameters {
		if p.In == "query" {
			accepted[p.Name] = p
		}
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		p := accepted[name]
		if p == nil {
			names := strings.Join(slices.Sorted(maps.Keys(accepted)), ", ")
			return fmt.Errorf("unknown query parameter %.64q: this route takes %s", name, cmp.Or(names, "no query"))
		}
		// A bare name, as in ?dry_run, means true.
		bare := slices.Contains(strings.Split(raw, "&"), name)
		if err := checkValues(p, query[name], bare); err != nil {
			return err
		}
	}
	return nil
}

// checkValues leaves ranges and lists of allowed values to huma, whose refusals name them.
func checkValues(p *huma.Param, values []string, bare bool) error {
	repeated, repeatable := len(values) > 1, p.Explode != nil && *p.Explode
	switch {
	case repeated && !repeatable && p.Schema.Type == huma.TypeArray:
		return fmt.Errorf("give the query parameter %s only once, with commas between its values", p.Name)
	case repeated && !repeatable:
		return fmt.Errorf("give the query parameter %s only once", p.Name)
	case repeated && slices.Contains(values, ""):
		return fmt.Errorf("one of the values of the query parameter %s is empty", p.Name)
	case p.Schema.Type == huma.TypeBoolean && !bare:
		if _, err := strconv.ParseBool(values[0]); err != nil {
			return fmt.Errorf("the query parameter %s is %.64q: want true or false", p.Name, values[0])
		}
	}
	return nil
}

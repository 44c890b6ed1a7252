package config

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/input"
)

const envPrefix = "MUSTER_"

var (
	notInVariable = regexp.MustCompile(`[^A-Z0-9]`)
	// otherVariable matches the client's and the tests' variables, and those that Kubernetes
	// injects for each Service whose name starts with "muster".
	otherVariable = regexp.MustCompile(`^MUSTER_(SERVER|TOKEN|CA_FILE|BMC_PASSWORD|TEST_\w*` +
		`|(\w+_)?(SERVICE_HOST|SERVICE_PORT\w*|PORT_\d+_(TCP|UDP|SCTP)\w*))=` +
		`|^\w+_PORT=(tcp|udp|sctp)://`)
)

// setting is a key that a variable can override.
type setting struct {
	path []string
	typ  reflect.Type
}

func variableName(path ...string) string {
	return envPrefix + notInVariable.ReplaceAllString(strings.ToUpper(strings.Join(path, "_")), "_")
}

// override writes the variables' values over the file's, before either is given a type.
func (l *loader) override(doc table, environ []string) {
	settings := map[string][]setting{}
	collectSettings(settings, nil, reflect.TypeFor[Config](), doc)
	for alias, own := range nicoAliases {
		settings[variableName(alias)] = settings[variableName(own)]
	}
	for _, entry := range environ {
		name, text, _ := strings.Cut(entry, "=")
		// Compose files and charts pass an empty variable for a setting that is not made.
		if !strings.HasPrefix(name, envPrefix) || text == "" || otherVariable.MatchString(entry) {
			continue
		}
		switch found := settings[name]; len(found) {
		case 0:
			l.unknownVariable(name, slices.Sorted(maps.Keys(settings)))
		case 1:
			k := keyOf(found[0].path...)
			l.variables[k] = name
			if value, ok := variableValue(text, found[0].typ); ok {
				put(doc, found[0].path, value)
			} else {
				l.fail(k, "want a TOML list or inline table, or plain items separated by commas")
			}
		default:
			cause := "stands for both " + keyOf(found[0].path...) + " and " + keyOf(found[1].path...) + ": rename one"
			l.problems = append(l.problems, Problem{Source: name, Cause: string(cause)})
		}
	}
}

// collectSettings lists every key. Named tables, such as networks, are those that the file has.
func collectSettings(into map[string][]setting, path []string, t reflect.Type, value any) {
	entries, _ := value.(table)
	below := func(name string, t reflect.Type) {
		collectSettings(into, append(slices.Clone(path), name), t, entries[name])
	}
	switch {
	case isTable(t):
		for name, f := range fields(t) {
			below(name, f.Type)
		}
	case t.Kind() == reflect.Map && isTable(t.Elem()):
		for name := range sorted(entries) {
			below(name, t.Elem())
		}
	default:
		into[variableName(path...)] = append(into[variableName(path...)], setting{path, t})
	}
}

func variableValue(text string, t reflect.Type) (any, bool) {
	if t.Kind() != reflect.Slice && t.Kind() != reflect.Map {
		return text, true
	}
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "[") || t.Kind() == reflect.Map {
		var doc table
		err := toml.Unmarshal([]byte("v = "+text), &doc)
		return doc["v"], err == nil
	}
	return column.Of(strings.Split(text, ","), func(item string) any { return item }), true
}

// unknownVariable refuses what was meant as a key. Other programs may share the prefix, so
// a name that is like none of ours is only a warning.
func (l *loader) unknownVariable(name string, known []string) {
	p := Problem{Source: name, Cause: "names no key of the configuration"}
	if meant, ok := input.Closest(name, known); ok {
		p.Cause += "; did you mean " + meant + "?"
		l.problems = append(l.problems, p)
		return
	}
	for top, f := range fields(reflect.TypeFor[Config]()) {
		if strings.HasPrefix(name, variableName(top)+"_") {
			if f.Type.Kind() == reflect.Map {
				p.Cause += "; a variable can change one of the file's " + top + ", but not add one"
			}
			l.problems = append(l.problems, p)
			return
		}
	}
	p.Cause += ", and is ignored"
	l.warnings = append(l.warnings, p)
}

// put sets a value, making tables on the way. A value that stands where a table should is left
// for decode to report.
func put(doc table, path []string, value any) {
	for _, name := range path[:len(path)-1] {
		if doc[name] == nil {
			doc[name] = table{}
		}
		inner, ok := doc[name].(table)
		if !ok {
			return
		}
		doc = inner
	}
	doc[path[len(path)-1]] = value
}

package config

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

const manual = "../../docs/configuration.md"

// defaults lists every key as the manual writes it, with the value that it starts from.
func defaults(into map[string]reflect.Value, path string, v reflect.Value) {
	switch t := v.Type(); {
	case isTable(t):
		for name, f := range fields(t) {
			defaults(into, strings.TrimPrefix(path+"."+name, "."), v.FieldByIndex(f.Index))
		}
	case t == reflect.TypeFor[map[string]Network]():
		defaults(into, path+".NAME", reflect.ValueOf(defaultNetwork()))
	case t.Kind() == reflect.Map && isTable(t.Elem()):
		defaults(into, path+".NAME", reflect.Zero(t.Elem()))
	case t.Kind() == reflect.Slice && isTable(t.Elem()):
		defaults(into, path+"[]", reflect.Zero(t.Elem()))
	default:
		into[path] = v
	}
}

func TestManualListsEveryKeyAndDefault(t *testing.T) {
	keys := map[string]reflect.Value{}
	defaults(keys, "", reflect.ValueOf(*Default()))
	keys["pools.NAME.ranges[].auto_assign"] = reflect.ValueOf(true) // what nil stands for

	rows := regexp.MustCompile("(?m)^\\| `([^`]+)` \\| (unset|required|`[^`]+`) \\| .+ \\|$")
	for _, row := range rows.FindAllStringSubmatch(readFile(t, manual), -1) {
		name, written := row[1], row[2]
		want, ok := keys[name]
		if !ok {
			t.Errorf("%s is no key, or is listed twice", name)
			continue
		}
		delete(keys, name)
		got := reflect.New(want.Type()).Elem()
		if strings.HasPrefix(written, "`") {
			var doc table
			if err := toml.Unmarshal([]byte("v = "+strings.Trim(written, "`")), &doc); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if err := decodeScalar(doc["v"], got); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
		}
		if !reflect.DeepEqual(got.Interface(), want.Interface()) {
			t.Errorf("%s: the manual says %s, but the default is %v", name, written, want)
		}
	}
	for name := range keys {
		t.Errorf("%s is not in the manual", name)
	}
}

func TestManualListsNICoKeys(t *testing.T) {
	_, section, _ := strings.Cut(readFile(t, manual), "## Settings from NICo")
	for _, k := range slices.AppendSeq(slices.Collect(maps.Keys(nicoIgnored)), maps.Keys(nicoFixed)) {
		if !strings.Contains(section, "`"+k[strings.LastIndex(k, ".")+1:]+"`") {
			t.Errorf("%s is not in the manual", k)
		}
	}
}

func TestManualExamplesLoad(t *testing.T) {
	var text string
	for _, block := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(readFile(t, manual), -1) {
		text += block[1]
	}
	if c := mustParse(t, text); len(c.Warnings()) > 0 || len(c.HostModels) == 0 {
		t.Errorf("warnings %q, models %v", c.Warnings(), c.HostModels)
	}
}

package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/internal/util/column"
)

const Root = "/redfish/v1"

type object = tree.Object

// docs maps paths to bodies that are not compiled yet.
type docs map[string]object

// add stores a resource, lists it in its parent if that is a collection, and returns a link to it. Vendor
// data that no client reads brings it up to size bytes, so that it costs what a real one does.
func (d docs) add(uri, schema string, size int, body object) object {
	kind, _, _ := strings.Cut(schema, ".")
	id := path.Base(uri)
	full := object{"@odata.id": uri, "@odata.type": "#" + schema + "." + kind, "Id": id, "Name": id}
	maps.Copy(full, body)
	pad(full, size)
	d[uri] = full
	if parent := d[path.Dir(uri)]; parent["Members"] != nil {
		members := append(list(parent, "Members"), link(uri))
		parent["Members"], parent["Members@odata.count"] = members, len(members)
	}
	return link(uri)
}

// collection stores an empty collection and returns a link to it.
func (d docs) collection(uri, of string) object {
	d[uri] = Collection(uri, of)
	return link(uri)
}

func Collection(uri, of string, members ...string) tree.Object {
	return object{
		"@odata.id": uri, "@odata.type": "#" + of + "Collection." + of + "Collection", "Name": of + " list",
		"Members": links(members...), "Members@odata.count": len(members),
	}
}

func pad(body object, size int) {
	encoded, _ := json.Marshal(body)
	missing := size - len(encoded) - len(`"Oem":{"Simulated":{}},`)
	if missing <= 0 {
		return
	}
	values := []any{"Enabled", 4096, "Not applicable to this platform", false, nil, "2026-01-01T00:00:00+00:00"}
	data := object{}
	for i := 0; missing > 0; i++ {
		key, value := fmt.Sprintf("PlatformProperty%03d", i), values[i%len(values)]
		data[key] = value
		encoded, _ = json.Marshal(value)
		missing -= len(key) + len(encoded) + len(`"":,`)
	}
	if child(body, "Oem") == nil {
		body["Oem"] = object{}
	}
	child(body, "Oem")["Simulated"] = data
}

func link(uri string) object { return object{"@odata.id": uri} }

func links(uris ...string) []any { return column.Of(uris, func(uri string) any { return link(uri) }) }

func healthy() object { return object{"Health": "OK", "HealthRollup": "OK", "State": "Enabled"} }

// orNull turns empty text into the null that BMCs give for an unknown value.
func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// child returns the object at the end of the keys, or nil.
func child(o object, keys ...string) object {
	for _, key := range keys {
		o, _ = o[key].(object)
	}
	return o
}

func text(o object, key string) string {
	s, _ := o[key].(string)
	return s
}

func list(o object, key string) []any {
	items, _ := o[key].([]any)
	return items
}

func texts(o object, key string) []string {
	out, _ := o[key].([]string)
	for _, item := range list(o, key) {
		if s, ok := item.(string); ok {
			out = append(out, s)
		}
	}
	return out
}

// target returns the path that the link at the end of the keys points to.
func target(o object, keys ...string) string { return tree.Key(text(child(o, keys...), "@odata.id")) }

// members returns the paths of a collection's members that exist.
func (d docs) members(uri string) []string {
	var out []string
	for _, item := range list(d[uri], "Members") {
		if o, ok := item.(object); ok && d[target(o)] != nil {
			out = append(out, target(o))
		}
	}
	return out
}

// ports returns the Ethernet interfaces of a system or a manager.
func (d docs) ports(uri string) []string { return d.members(target(d[uri], "EthernetInterfaces")) }

func (d docs) paths() []string { return slices.Sorted(maps.Keys(d)) }

// system returns the host's own system: the first that has a BIOS, else the first.
func (d docs) system() string { return d.preferred(Root+"/Systems", "Bios") }

// manager returns the BMC itself: the first manager that has a network port, else the first.
func (d docs) manager() string { return d.preferred(Root+"/Managers", "EthernetInterfaces") }

func (d docs) preferred(collection, key string) string {
	all := d.members(collection)
	if len(all) == 0 {
		return ""
	}
	return all[max(0, slices.IndexFunc(all, func(uri string) bool { return d[uri][key] != nil }))]
}

package tree

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Object is a JSON object of objects, []any, []string, strings, numbers, booleans, nil or slots.
type Object = map[string]any

// Resource is a compiled body.
type Resource struct {
	// Status is not 0 for a body that is a refusal.
	Status int

	// parts is the body, and stub the body with nothing but its names.
	parts, stub []part
}

// part is encoded text ([]byte), a Slot, a *link or a *memberList.
type part any

// memberList is the Members of a collection that holds nothing but links.
type memberList struct {
	collection string
	links      []link
}

type link struct {
	// target is empty for a link that is never expanded.
	target string
	text   []byte
	// related is set inside a Links property, which $expand tells apart.
	related bool
}

// Key returns the form in which a URI's path is looked up.
func Key(uri string) string {
	if plain, err := url.PathUnescape(uri); err == nil {
		uri = plain
	}
	return strings.TrimSuffix(uri, "/")
}

func Compile(body Object) *Resource {
	if members, ok := asMemberList(body); ok {
		body = maps.Clone(body)
		body["Members"] = members
	}
	names := maps.Clone(body)
	maps.DeleteFunc(names, func(key string, _ any) bool { return !slices.Contains(nameKeys, key) })
	return &Resource{parts: compile(body), stub: compile(names)}
}

var nameKeys = []string{"@odata.id", "@odata.type", "Id", "Name"}

func compile(body Object) []part {
	var c compiler
	c.object(body, false)
	return append(c.parts, c.text)
}

func asMemberList(body Object) (*memberList, bool) {
	items, ok := body["Members"].([]any)
	links := make([]link, len(items))
	for i := 0; ok && i < len(items); i++ {
		links[i], ok = asLink(items[i], false)
	}
	collection, _ := body["@odata.id"].(string)
	return &memberList{collection, links}, ok
}

func asLink(v any, related bool) (link, bool) {
	o, _ := v.(Object)
	uri, ok := o["@odata.id"].(string)
	if !ok || len(o) != 1 {
		return link{}, false
	}
	l := link{related: related, text: append(AppendEscaped([]byte(`{"@odata.id":"`), uri), `"}`...)}
	if !strings.Contains(uri, "#") {
		l.target = Key(uri)
	}
	return l, true
}

type compiler struct {
	parts []part
	text  []byte
}

// add ends the text so far, and puts a part after it.
func (c *compiler) add(p part) { c.parts, c.text = append(c.parts, c.text, p), nil }

func (c *compiler) value(v any, related bool) {
	switch v := v.(type) {
	case Object:
		if l, ok := asLink(v, related); ok {
			c.add(&l)
		} else {
			c.object(v, related)
		}
	case []any:
		array(c, v, related)
	case []string:
		array(c, v, related)
	case string:
		c.string(v)
	case Slot, *memberList:
		c.add(v)
	case nil:
		c.text = append(c.text, "null"...)
	case bool, int, int64, float64, json.Number:
		c.text = fmt.Append(c.text, v)
	default:
		panic(fmt.Sprintf("tree: a body cannot hold a %T", v))
	}
}

func (c *compiler) object(o Object, related bool) {
	c.text = append(c.text, '{')
	for i, key := range slices.Sorted(maps.Keys(o)) {
		if i > 0 {
			c.text = append(c.text, ',')
		}
		c.string(key)
		c.text = append(c.text, ':')
		// Annotations such as @Redfish.Settings hold no subordinate resources.
		c.value(o[key], related || key == "Links" || strings.HasPrefix(key, "@"))
	}
	c.text = append(c.text, '}')
}

func array[T any](c *compiler, items []T, related bool) {
	c.text = append(c.text, '[')
	for i, item := range items {
		if i > 0 {
			c.text = append(c.text, ',')
		}
		c.value(item, related)
	}
	c.text = append(c.text, ']')
}

func (c *compiler) string(s string) {
	c.text = append(c.text, '"')
	for {
		before, slot, after, found := Cut(s)
		c.text = AppendEscaped(c.text, before)
		if !found {
			break
		}
		c.add(slot)
		s = after
	}
	c.text = append(c.text, '"')
}

// AppendEscaped appends s as the inside of a JSON string. It keeps invalid UTF-8, as a careless BMC does.
func AppendEscaped(buf []byte, s string) []byte {
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			buf = append(buf, '\\', c)
		case c < ' ':
			buf = fmt.Appendf(buf, `\u%04x`, c)
		default:
			buf = append(buf, c)
		}
	}
	return buf
}

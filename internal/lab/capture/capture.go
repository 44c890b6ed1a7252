// Package capture reads recorded Redfish trees.
package capture

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
)

// Tree maps a URI path, without a trailing slash, to the body that a BMC gave for it.
// A body with a top-level "error" is a refusal. A later page of a collection is keyed with its query.
type Tree map[string]json.RawMessage

// Key returns the key that answers a request: that of a page with this query, or else
// the path, escaped as in the request if the tree spells it so.
func (t Tree) Key(u *url.URL) string {
	escaped := strings.TrimRight(u.EscapedPath(), "/")
	for _, key := range []string{escaped + "?" + u.RawQuery, escaped} {
		if t[key] != nil {
			return key
		}
	}
	return strings.TrimRight(u.Path, "/")
}

// JoinMembers adds a later page's members to a collection's, less those that it has already.
func JoinMembers(collection, page map[string]any) {
	members, _ := collection["Members"].([]any)
	more, _ := page["Members"].([]any)
	listed := make(map[string]bool, len(members))
	for _, m := range members {
		listed[fmt.Sprint(m)] = true
	}
	for _, m := range more {
		if !listed[fmt.Sprint(m)] {
			members = append(members, m)
		}
	}
	collection["Members"] = members
}

// TakeNextLink removes a page's link to the next page, and returns it.
func TakeNextLink(page map[string]any) string {
	next := ""
	for _, key := range []string{"Members@odata.nextLink", "@odata.nextLink"} {
		link, _ := page[key].(string)
		next = cmp.Or(next, link)
		delete(page, key)
	}
	return next
}

// Load reads a tree from a JSON file, gzipped or not.
func Load(path string) (Tree, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if zr, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		if data, err = io.ReadAll(zr); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	var tree Tree
	if err := json.Unmarshal(data, &tree); err != nil {
		return nil, fmt.Errorf("%s: want one JSON object that maps paths to bodies: %w", path, err)
	}
	if tree["/redfish/v1"] == nil {
		return nil, fmt.Errorf("%s: the tree has no /redfish/v1", path)
	}
	return tree, nil
}

// Package capture loads and saves recorded Redfish trees. Package recorder makes them, and the simulator replays them.
package capture

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Tree maps a URI path, without a trailing slash, to the body that a BMC gave for it.
// A body with a top-level "error" is a refusal. A later page of a collection is keyed with its query.
type Tree map[string]json.RawMessage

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

// EditStrings replaces each string in a body, in a fixed order. edit is also given the object and the key that hold it.
func EditStrings(body map[string]any, edit func(owner map[string]any, key, text string) string) {
	var walk func(key string, value any) any
	walk = func(key string, value any) any {
		switch v := value.(type) {
		case map[string]any:
			EditStrings(v, edit)
		case []any:
			for i := range v {
				v[i] = walk(key, v[i])
			}
		case string:
			return edit(body, key, v)
		}
		return value
	}
	for _, key := range slices.Sorted(maps.Keys(body)) {
		body[key] = walk(key, body[key])
	}
}

// Load reads a tree from a JSON file, gzipped or not.
func Load(path string) (Tree, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if zr, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		data, err = io.ReadAll(zr)
		if err != nil {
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

// Save writes dir/name.json.gz, for its owner alone, and returns the path. A name that is taken gets a number.
func (t Tree) Save(dir, name string) (string, error) {
	path := filepath.Join(dir, name+".json.gz")
	for n := 2; ; n++ {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			path = filepath.Join(dir, fmt.Sprintf("%s-%d.json.gz", name, n))
			continue
		}
		if err != nil {
			return "", err
		}
		zw := gzip.NewWriter(f)
		encoder := json.NewEncoder(zw)
		encoder.SetIndent("", " ") // its owner should read it before passing it on
		encoder.SetEscapeHTML(false)
		if err := errors.Join(encoder.Encode(t), zw.Close(), f.Close()); err != nil {
			return "", errors.Join(err, os.Remove(path))
		}
		return path, nil
	}
}

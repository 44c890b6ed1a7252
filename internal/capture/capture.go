// Package capture reads recorded Redfish trees.
package capture

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
)

// Tree maps a URI path, without a trailing slash, to the body that a BMC gave for it.
// A body with a top-level "error" is a refusal.
type Tree map[string]json.RawMessage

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

package capture

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Save writes the tree as dir/name.json.gz, for its owner alone, and returns the path. It
// overwrites nothing: a name that is taken gets a number.
func (t Tree) Save(dir, name string) (string, error) {
	for n := 1; ; n++ {
		path := filepath.Join(dir, name+".json.gz")
		if n > 1 {
			path = filepath.Join(dir, fmt.Sprintf("%s-%d.json.gz", name, n))
		}
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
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

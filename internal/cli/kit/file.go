package kit

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// OutputFile is where a command writes its result. A file takes the place of the old one only once it is whole.
type OutputFile struct {
	io.Writer

	file *os.File
	// target is what file is renamed to, unless it is a pipe or a device.
	target string
}

// CreateOutput opens a file, or stdout if the path is empty or "-". A secret file is private. The caller must Discard it.
func CreateOutput(path string, stdout io.Writer, secret bool) (_ *OutputFile, err error) {
	if path == "" || path == "-" {
		return &OutputFile{Writer: stdout}, closeToOthers(stdout, secret)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	out := &OutputFile{}
	if old, statErr := os.Stat(path); statErr == nil && !old.Mode().IsRegular() {
		out.file, err = os.OpenFile(path, os.O_WRONLY, 0)
	} else {
		mode := fs.FileMode(0o644)
		if secret {
			mode = 0o600
		} else if statErr == nil {
			mode = old.Mode().Perm()
		}
		out.target = path
		temporary := filepath.Join(filepath.Dir(path), ".muster-"+rand.Text())
		out.file, err = os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	out.Writer = out.file
	return out, nil
}

// closeToOthers makes a file private if the shell has redirected stdout to it and it will hold logins.
func closeToOthers(stdout io.Writer, secret bool) error {
	if f, ok := stdout.(*os.File); ok && secret {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() && info.Mode()&0o077 != 0 {
			if err := f.Chmod(0o600); err != nil {
				return fmt.Errorf("stdout is a file that others can read: use --file: %w", err)
			}
		}
	}
	return nil
}

// Commit puts the file in its place.
func (f *OutputFile) Commit() error {
	if f.target == "" {
		return nil
	}
	if err := f.file.Sync(); err != nil {
		return err
	}
	return os.Rename(f.file.Name(), f.target)
}

// Discard closes the file, and removes it unless it has been committed.
func (f *OutputFile) Discard() {
	if f.file != nil {
		_ = f.file.Close()
	}
	if f.target != "" {
		_ = os.Remove(f.file.Name())
	}
}

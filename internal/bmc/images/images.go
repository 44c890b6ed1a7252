// Package images hands out firmware images that are known to be whole. Begin with [Store.Open]:
// checksum.go sums a file, download.go fetches a URL, and verify.go checks a configuration's images ahead of need.
package images

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/muster/muster/internal/config"
)

// Store remembers the sums of files, and keeps downloads. Its zero value is ready, and any goroutine may use it.
type Store struct {
	mu      sync.Mutex
	entries map[source]*entry
}

// source is what decides an image's bytes. Models that name the same source share an entry.
type source struct{ filename, url, checksum string }

// entry is what is known of one source.
type entry struct {
	// turn is a lock that a context can stop waiting for. It guards the other fields.
	turn chan struct{}

	// summed is the local file as it was when it had this sum.
	summed os.FileInfo
	sum    string

	downloaded *os.File
	size       int64
	// failure is the error of the last download, which stands until retryAt.
	failure error
	retryAt time.Time
}

// Open returns the image's bytes, if they have the configured checksum. The caller closes the file.
// A file is summed once while it stays unchanged. An image with only an http or https URL is downloaded once.
func (s *Store) Open(ctx context.Context, image config.Image) (file *os.File, size int64, err error) {
	e := s.entry(source{image.Filename, image.URL, image.Checksum})
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return nil, 0, ctx.Err()
	}
	if image.Filename == "" {
		return e.openDownload(ctx, image)
	}
	return e.openFile(ctx, image)
}

// Close frees the space of the downloads. It must follow the last call of Open; files that are open stay readable.
func (s *Store) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		if e.downloaded != nil {
			err = errors.Join(err, e.downloaded.Close())
		}
	}
	s.entries = nil
	return err
}

// Name returns the file name under which an image is uploaded. Some BMCs go by its extension.
func Name(image config.Image) string {
	if image.Filename != "" {
		return filepath.Base(image.Filename)
	}
	u, err := url.Parse(image.URL)
	if err != nil || u.Path == "" || u.Path == "/" {
		return "image"
	}
	return path.Base(u.Path)
}

func (s *Store) entry(from source) *entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries == nil {
		s.entries = map[source]*entry{}
	}
	if s.entries[from] == nil {
		s.entries[from] = &entry{turn: make(chan struct{}, 1)}
	}
	return s.entries[from]
}

func (e *entry) openFile(ctx context.Context, image config.Image) (*os.File, int64, error) {
	// The kind of file is checked before it is opened, since opening a named pipe would block.
	switch info, err := os.Stat(image.Filename); {
	case err != nil:
		return nil, 0, err
	case info.IsDir():
		return nil, 0, fmt.Errorf("%s is a directory", image.Filename)
	case !info.Mode().IsRegular():
		return nil, 0, fmt.Errorf("%s is not a regular file", image.Filename)
	case info.Size() == 0:
		return nil, 0, fmt.Errorf("%s is empty", image.Filename)
	}
	file, err := os.Open(image.Filename)
	if err != nil {
		return nil, 0, err
	}
	if err := e.check(ctx, file, image); err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, e.summed.Size(), nil
}

// check compares the file with the image's checksum. It reads the file only if that has changed since the last time.
func (e *entry) check(ctx context.Context, file *os.File, image config.Image) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !unchanged(e.summed, info) {
		sum, err := sumLike(ctx, image.Checksum, file, info.Size())
		if err != nil {
			return fmt.Errorf("%s: %w", image.Filename, err)
		}
		e.summed, e.sum = info, sum
	}
	return compare(image.Filename, e.sum, image.Checksum)
}

func unchanged(before, now os.FileInfo) bool {
	return before != nil && os.SameFile(before, now) &&
		before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}

package images

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
)

var firmware = strings.Repeat("firmware\x00", 20_000)

func sumOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func newStore(t *testing.T) *Store {
	s := new(Store)
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func wantFirmware(t *testing.T, s *Store, image config.Image) {
	t.Helper()
	file, size, err := s.Open(t.Context(), image)
	if err != nil {
		t.Error(err)
		return
	}
	defer file.Close()
	if got, err := io.ReadAll(file); err != nil || string(got) != firmware || size != int64(len(firmware)) {
		t.Errorf("read %d of %d bytes: %v", len(got), size, err)
	}
}

func TestEachKindOfChecksumOpensAFile(t *testing.T) {
	path, data := write(t, filepath.Join(t.TempDir(), "bmc.bin"), firmware), []byte(firmware)
	s := newStore(t)
	for _, sum := range []any{md5.Sum(data), sha1.Sum(data), sha256.Sum256(data), sha512.Sum512(data)} {
		wantFirmware(t, s, config.Image{Filename: path, Checksum: fmt.Sprintf("%X", sum)})
	}
}

func TestABadFileIsNamedWithItsFault(t *testing.T) {
	dir := t.TempDir()
	stale := write(t, filepath.Join(dir, "stale"), "old")
	for path, want := range map[string]string{
		dir:                          "is a directory",
		os.DevNull:                   "is not a regular file",
		filepath.Join(dir, "absent"): "no such file",
		stale:                        "has the checksum " + sumOf("old") + ", not " + sumOf(firmware),

		write(t, filepath.Join(dir, "nothing"), ""): "is empty",
	} {
		_, _, err := newStore(t).Open(t.Context(), config.Image{Filename: path, Checksum: sumOf(firmware)})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s gives %v, want %q", path, err, want)
		}
	}
}

func TestAFileIsSummedAgainOnlyOnceItChanges(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "bmc.bin"), firmware)
	s, image := newStore(t), config.Image{Filename: path, Checksum: sumOf(firmware)}
	// Other bytes of the same length show whether the file is read again.
	for i, step := range []struct {
		content  string
		modified int64
		opens    bool
	}{
		{firmware, 1, true}, {strings.ToUpper(firmware), 1, true}, {strings.ToUpper(firmware), 2, false},
		{firmware, 3, true},
	} {
		if err := os.Chtimes(write(t, path, step.content), time.Time{}, time.Unix(step.modified, 0)); err != nil {
			t.Fatal(err)
		}
		file, _, err := s.Open(t.Context(), image)
		if (err == nil) != step.opens {
			t.Errorf("step %d gives %v", i, err)
		}
		_ = file.Close()
	}
}

func TestManyReadersShareOneDownloadThatLeavesNoFile(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	var requests atomic.Int32
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if user, password, _ := r.BasicAuth(); user != "alice" || password != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, firmware)
	})
	image := config.Image{URL: strings.Replace(url, "//", "//alice:hunter2@", 1) + "/fw/bmc.bin?v=1"}
	s := newStore(t)
	var readers sync.WaitGroup
	for range 16 {
		readers.Go(func() { wantFirmware(t, s, image) })
	}
	readers.Wait()
	if left, _ := os.ReadDir(temp); requests.Load() != 1 || len(left) > 0 || Name(image) != "bmc.bin" {
		t.Errorf("%d requests for %s left %v", requests.Load(), Name(image), left)
	}
}

func TestAFailedDownloadIsNotRepeatedAndNamesNoSecret(t *testing.T) {
	var requests atomic.Int32
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/absent":
			w.WriteHeader(http.StatusNotFound)
		case "/stale":
			_, _ = io.WriteString(w, "old")
		case "/page":
			_, _ = io.WriteString(w, "<html>Sign in")
		case "/cut":
			w.Header().Set("Content-Length", "100")
		case "/huge":
			w.Header().Set("Content-Length", fmt.Sprint(int64(maxDownload+1)))
		case "/dropped":
			panic(http.ErrAbortHandler)
		}
	})
	s := newStore(t)
	for path, want := range map[string]string{
		"/absent": "404", "/stale": sumOf("old") + ", not " + sumOf(firmware), "/page": "web page",
		"/cut": "unexpected EOF", "/huge": "larger than", "/dropped": "EOF", "/nothing": "is empty",
	} {
		image := config.Image{URL: strings.Replace(url, "//", "//secret:secret@", 1) + path + "?token=secret"}
		if path == "/stale" {
			image.Checksum = sumOf(firmware)
		}
		requests.Store(0)
		for range 2 {
			_, _, err := s.Open(t.Context(), image)
			text := fmt.Sprint(err)
			if !strings.Contains(text, want) || !strings.Contains(text, url+path) || strings.Contains(text, "secret") {
				t.Errorf("%s gives %v, want %q", path, err, want)
			}
		}
		if requests.Load() != 1 {
			t.Errorf("%s was fetched %d times", path, requests.Load())
		}
	}
}

func TestAnEndlessDownloadIsCutOff(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, firmware)
		}
	})
	_, _, err := download(t.Context(), config.Image{URL: url}, 1<<20)
	if !strings.Contains(fmt.Sprint(err), "larger than 1 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestAStalledDownloadHoldsUpNoOtherImageAndNoLaterCaller(t *testing.T) {
	var requests atomic.Int32
	stalled := make(chan struct{})
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			close(stalled)
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, firmware)
	})
	s, slow := newStore(t), config.Image{URL: url + "/slow", Checksum: sumOf(firmware)}
	ctx, cancel := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	callers.Go(func() {
		if _, _, err := s.Open(ctx, slow); !errors.Is(err, context.Canceled) {
			t.Errorf("the caller that gave up got %v", err)
		}
	})
	<-stalled
	callers.Go(func() { wantFirmware(t, s, slow) })
	wantFirmware(t, s, config.Image{URL: url + "/other"})
	cancel()
	callers.Wait()
}

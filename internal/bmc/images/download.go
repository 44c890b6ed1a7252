package images

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/muster/muster/internal/config"
)

const (
	// maxDownload keeps an endless reply from filling the disk. A BlueField's OS image, the largest, has under 2 GiB.
	maxDownload = 4 << 30
	// retryAfter keeps a fleet from fetching a broken image once for each BMC.
	retryAfter = 30 * time.Second
)

// web asks for no compression, so that a .tar.gz arrives as the bytes that its checksum covers.
var web = &http.Client{Transport: &http.Transport{
	Proxy: http.ProxyFromEnvironment, DisableCompression: true, DisableKeepAlives: true,
	TLSHandshakeTimeout: time.Minute, ResponseHeaderTimeout: time.Minute,
}}

func (e *entry) openDownload(ctx context.Context, image config.Image) (*os.File, int64, error) {
	if e.downloaded == nil && !time.Now().Before(e.retryAt) {
		e.downloaded, e.size, e.failure = download(ctx, image, maxDownload)
		if ctx.Err() == nil { // a caller that gave up says nothing of the URL
			e.retryAt = time.Now().Add(retryAfter)
		}
	}
	if e.failure != nil {
		return nil, 0, e.failure
	}
	file, err := reopen(e.downloaded, e.size)
	return file, e.size, err
}

// download fetches an image into a file that has no name, so that no crash leaves it behind.
func download(ctx context.Context, image config.Image, limit int64) (*os.File, int64, error) {
	u, err := url.Parse(image.URL)
	if err != nil || u.Host == "" {
		return nil, 0, errors.New("the image has neither a filename nor a valid url")
	}
	// Errors name the URL without its login, and without its query, which may hold a token.
	name := (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
	if u.Scheme != "http" && u.Scheme != "https" {
		return nil, 0, fmt.Errorf("cannot download %s: give the image a filename, or an http or https url", name)
	}
	file, err := unlinkedFile()
	if err != nil {
		return nil, 0, fmt.Errorf("cannot download %s: %w; set TMPDIR to a writable directory", name, err)
	}
	size, err := fetch(ctx, image, file, limit)
	if err != nil {
		return nil, 0, errors.Join(fmt.Errorf("cannot download %s: %w", name, err), file.Close())
	}
	if image.Checksum == "" {
		return file, size, nil
	}
	sum, err := sumLike(ctx, image.Checksum, file, size)
	if err == nil {
		err = compare(name, sum, image.Checksum)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, size, nil
}

func fetch(ctx context.Context, image config.Image, to io.Writer, limit int64) (int64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, image.URL, nil)
	if err != nil {
		return 0, withoutURL(err)
	}
	reply, err := web.Do(request)
	if err != nil {
		return 0, withoutURL(err)
	}
	defer reply.Body.Close()
	tooLarge := fmt.Errorf("it is larger than %d MiB: give the image a filename", limit>>20)
	switch {
	case reply.StatusCode != http.StatusOK:
		return 0, fmt.Errorf("the server answers %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	case reply.ContentLength > limit:
		return 0, tooLarge
	case image.Checksum == "" && strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html"):
		return 0, errors.New("the server answers with a web page") // such as a vendor's login form
	}
	size, err := io.Copy(to, io.LimitReader(reply.Body, limit+1))
	switch {
	case err != nil:
		return 0, err
	case size > limit:
		return 0, tooLarge
	case size == 0:
		return 0, errors.New("it is empty")
	}
	return size, nil
}

// withoutURL drops the URL that net/http puts before an error's cause.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

func unlinkedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "muster-image-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// reopen returns a download with an offset of its own, so that uploads can read it side by side.
// Only Linux can open a file that has no name. Elsewhere each reader gets a copy.
func reopen(download *os.File, size int64) (*os.File, error) {
	if runtime.GOOS == "linux" {
		return os.Open(fmt.Sprintf("/proc/self/fd/%d", download.Fd()))
	}
	file, err := unlinkedFile()
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(io.NewOffsetWriter(file, 0), io.NewSectionReader(download, 0, size)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

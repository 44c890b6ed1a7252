package cli

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/util/pace"
)

const (
	requestTimeout = 5 * time.Minute
	caVariable     = "MUSTER_CA_FILE"
)

// httpClient is shared, so that a command's requests share a connection.
var httpClient = sync.OnceValues(func() (*http.Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ExpectContinueTimeout = 10 * time.Second // longer than the service makes a request wait its turn
	if path := os.Getenv(caVariable); path != "" {
		roots, err := secrets.ReadCAs(path)
		if err != nil {
			return nil, usageError{fmt.Errorf("%s: %w", caVariable, err)}
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return &http.Client{
		Transport: patient{transport}, Timeout: requestTimeout,
		// The API sends none, and one could take the token out of TLS.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
})

// patient asks again after a 429, which means that nothing was done. It passes on the last
// refusal while there is still time to read it.
type patient struct{ http.RoundTripper }

func (p patient) RoundTrip(req *http.Request) (*http.Response, error) {
	for start := time.Now(); ; {
		resp, err := p.RoundTripper.RoundTrip(req)
		if err != nil || resp.StatusCode != http.StatusTooManyRequests {
			return resp, err
		}
		seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16) // a second will do
		pause := time.Duration(max(seconds, 1)) * time.Second
		if time.Since(start)+pause > requestTimeout/2 {
			return resp, nil
		}
		_ = resp.Body.Close()
		if !pace.Sleep(req.Context(), pause) {
			return nil, req.Context().Err()
		}
		if req = req.Clone(req.Context()); req.GetBody != nil {
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

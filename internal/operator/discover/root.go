package discover

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

const (
	// connectTimeout leaves time for one lost SYN.
	connectTimeout = 2500 * time.Millisecond
	maxHeaderBytes = 64 << 10
	maxRootBytes   = 256 << 10
	maxText        = 200
)

// Find is a Redfish service, and what its root shows to anyone. Few show a serial or a MAC.
type Find struct {
	IP             netip.Addr    `json:"ip"`
	Port           uint16        `json:"port"`
	Vendor         string        `json:"vendor"`
	Product        string        `json:"product"`
	RedfishVersion string        `json:"redfish_version"`
	UUID           string        `json:"uuid"`
	Serial         string        `json:"serial"`
	MAC            inventory.MAC `json:"mac"`
	DPU            bool          `json:"dpu"`
	// LoginRequired marks a server that hides even the root, and so may be no BMC at all.
	LoginRequired bool   `json:"login_required"`
	Certificate   string `json:"certificate_sha256"`
}

var errNobody = errors.New("nothing listens")

// anyTLS accepts whatever the oldest BMC offers, since nothing secret is sent.
// It lists the curves because some BMCs hang on a post-quantum key share.
func anyTLS() *tls.Config {
	config := &tls.Config{
		InsecureSkipVerify: true, MinVersion: tls.VersionTLS10,
		CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521},
	}
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		config.CipherSuites = append(config.CipherSuites, suite.ID)
	}
	return config
}

// fetchRoot uses a bare transport, which knows neither redirects nor the environment's proxy.
func fetchRoot(ctx context.Context, at netip.AddrPort, timeout time.Duration) (Find, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	transport := &http.Transport{
		TLSClientConfig: anyTLS(), TLSHandshakeTimeout: timeout, MaxResponseHeaderBytes: maxHeaderBytes,
		DisableKeepAlives: true, DisableCompression: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: min(connectTimeout, timeout/2)}).DialContext(ctx, network, address)
			if err != nil {
				return nil, errors.Join(errNobody, err)
			}
			return conn, nil
		},
	}
	find, status, err := readRoot(ctx, transport, at, "/redfish/v1/")
	if status/100 == 3 || status == http.StatusNotFound {
		find, _, err = readRoot(ctx, transport, at, "/redfish/v1") // services differ on the slash
	}
	switch {
	case err == nil || errors.Is(err, errNobody):
	case status == 0 && (errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)):
		err = errNobody // A port forwarder passes on a refusal as a reset.
	case ctx.Err() != nil:
		err = fmt.Errorf("it takes the connection, but gave no whole answer within %s", timeout)
	}
	return find, err
}

// readRoot also returns the HTTP status, or 0 if there was no answer.
func readRoot(ctx context.Context, transport http.RoundTripper, at netip.AddrPort, path string) (Find, int, error) {
	req := &http.Request{
		Method: http.MethodGet, URL: &url.URL{Scheme: "https", Host: at.String(), Path: path},
		Header: http.Header{"User-Agent": {"muster"}, "Accept": {"application/json"}, "Odata-Version": {"4.0"}},
	}
	resp, err := transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		return Find{}, 0, err
	}
	defer resp.Body.Close()
	sum := sha256.Sum256(resp.TLS.PeerCertificates[0].Raw) // never empty on the client's side
	find := Find{IP: at.Addr(), Port: at.Port(), Certificate: hex.EncodeToString(sum[:])}
	status := resp.StatusCode
	switch {
	case status == http.StatusUnauthorized:
		find.LoginRequired = true
		return find, status, nil
	case status/100 == 3:
		return find, status, fmt.Errorf("%s redirects (HTTP %d), which is not followed", path, status)
	case status != http.StatusOK:
		return find, status, fmt.Errorf("%s answers HTTP %d %s", path, status, http.StatusText(status))
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxRootBytes+1))
	switch {
	case err != nil:
	case len(body) > maxRootBytes:
		err = fmt.Errorf("%s is larger than %d KiB, which no service root is", path, maxRootBytes>>10)
	case !find.decode(body):
		err = fmt.Errorf("%s is no Redfish service root", path)
	}
	return find, status, err
}

// decode passes over a field of the wrong type, and reports whether the body is a service root.
func (f *Find) decode(body []byte) bool {
	type link struct {
		ID string `json:"@odata.id"`
	}
	var root struct {
		Vendor, Product, RedfishVersion, UUID string
		Systems, Chassis, Managers            link
		Oem                                   map[string]*struct{ ServiceTag, ManagerMACAddress string }
	}
	err := json.Unmarshal([]byte(strings.TrimPrefix(string(body), "\ufeff")), &root)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		return false
	}
	f.Vendor, f.Product = clean(root.Vendor), clean(root.Product)
	f.RedfishVersion, f.UUID = clean(root.RedfishVersion), clean(root.UUID)
	_, f.DPU = (&redfish.Root{Vendor: f.Vendor, Product: f.Product}).FactoryLogin()
	for _, name := range slices.Sorted(maps.Keys(root.Oem)) {
		if oem := root.Oem[name]; oem != nil && !strings.HasPrefix(name, "@") {
			mac, _ := inventory.ParseMAC(oem.ManagerMACAddress) // A malformed MAC counts as none.
			f.Vendor = cmp.Or(f.Vendor, clean(name))
			f.Serial = cmp.Or(f.Serial, clean(oem.ServiceTag))
			f.MAC = cmp.Or(f.MAC, mac)
		}
	}
	return root.RedfishVersion+root.Systems.ID+root.Chassis.ID+root.Managers.ID != ""
}

func clean(s string) string { return text.Clean(strings.TrimSpace(s), maxText) }

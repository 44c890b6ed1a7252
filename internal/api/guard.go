package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// guard stands before every route. Those outside /api hold nothing about any one machine,
// and need no token, for the sake of probes and scrapers.
func guard(next http.Handler, opts Options) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	want := sha256.Sum256([]byte(opts.Token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(token))
		switch {
		case opts.Token == "" && !isLoopback(r.Host):
			// A web page can point its own name at 127.0.0.1, but cannot hide that name.
			refuse(w, http.StatusForbidden, "without api.token_file, Muster answers only to localhost and loopback addresses")
		case !strings.HasPrefix(r.URL.Path, "/api/"):
			next.ServeHTTP(w, r)
		case opts.Token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1):
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "the bearer token is missing or wrong: set MUSTER_TOKEN")
		case crossOrigin.Check(r) != nil:
			refuse(w, http.StatusForbidden, "a page of another origin may not change anything")
		case !opts.Started():
			refuse(w, http.StatusServiceUnavailable, "Muster is still starting")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func refuse(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, detail)) // the client has gone
}

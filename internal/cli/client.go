package cli

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/operator/site"
	"github.com/muster/muster/internal/util/text"
)

const (
	defaultServer = "http://127.0.0.1:8080"
	// shownProblems is how many of a refusal's details are printed.
	shownProblems = 100
)

// call is one request to the service's API.
type call struct {
	method, path string
	query        url.Values
	body         []byte
}

// refusal is an answer other than success.
type refusal struct{ huma.ErrorModel }

func (r *refusal) Error() string {
	const limit = 2000
	lines := []string{text.Clean(cmp.Or(r.Detail, r.Title), limit)}
	for _, e := range r.Errors[:min(len(r.Errors), shownProblems)] {
		lines = append(lines, text.Clean(e.Location+": "+e.Message, limit))
	}
	if len(r.Errors) > shownProblems {
		lines = append(lines, "… and more.")
	}
	return strings.Join(lines, "\n")
}

// serverURL returns the service's address, without a trailing slash.
func serverURL(cmd *cobra.Command) (string, error) {
	server := cmp.Or(cmd.Flag("server").Value.String(), os.Getenv("MUSTER_SERVER"), strings.TrimPrefix(defaultServer, "http://"))
	switch {
	case strings.Contains(server, "://"):
	case os.Getenv(caVariable) != "":
		server = "https://" + server
	default:
		server = "http://" + server
	}
	if u, err := url.Parse(server); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", usageError{fmt.Errorf("--server or MUSTER_SERVER is no URL of a service: want one like %s", defaultServer)}
	}
	return strings.TrimRight(server, "/"), nil
}

func send[T any](cmd *cobra.Command, c call) (result T, _ error) {
	server, err := serverURL(cmd)
	if err != nil {
		return result, err
	}
	target := server + "/api/v1" + c.path + "?" + c.query.Encode()
	req, err := http.NewRequestWithContext(cmd.Context(), c.method, target, bytes.NewReader(c.body))
	if err != nil {
		return result, err
	}
	if c.body != nil {
		req.Header.Set("Content-Type", "application/json") // an import goes by its content
		req.Header.Set("Expect", "100-continue")           // so that a refusal is not lost in a broken upload
	}
	if token := strings.TrimSpace(os.Getenv("MUSTER_TOKEN")); token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	client, err := httpClient()
	if err != nil {
		return result, err
	}
	resp, err := client.Do(req)
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return result, fmt.Errorf("the certificate of %s is not trusted (set %s to its issuer's): %w", req.URL.Host, caVariable, untrusted.Err)
	}
	if err != nil {
		return result, fmt.Errorf("no Muster answers at %s (set --server or MUSTER_SERVER): %w", req.URL.Host, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		r := &refusal{huma.ErrorModel{Title: fmt.Sprintf("%s answers %s: is it Muster, of this version, and does it want https://?", req.URL.Host, resp.Status)}}
		_ = json.NewDecoder(resp.Body).Decode(&r.ErrorModel) // the status alone will do
		r.Status = resp.StatusCode
		return result, r
	}
	if err := json.NewDecoder(resp.Body).Decode(&result); err != nil {
		return result, fmt.Errorf("the answer from %s is not Muster's: %w", req.URL.Host, err)
	}
	return result, nil
}

func get[T any](cmd *cobra.Command, path string, query url.Values) (T, error) {
	return send[T](cmd, call{method: http.MethodGet, path: path, query: query})
}

// getAll reads every page of a list.
func getAll[T any](cmd *cobra.Command, path string, query url.Values) (all site.Page[T], _ error) {
	all.Items = []T{}
	for query.Set("limit", "2000"); ; {
		page, err := get[site.Page[T]](cmd, path, query)
		if all.Items = append(all.Items, page.Items...); err != nil || page.Next == "" {
			return all, err
		}
		query.Set("cursor", page.Next)
	}
}

// list prints every item of a list, as a table with the given header.
func list[T any](cmd *cobra.Command, path string, query url.Values, header string, row func(T) []any) error {
	all, err := getAll[T](cmd, path, query)
	if r, ok := errors.AsType[*refusal](err); ok && (r.Status == http.StatusBadRequest || r.Status == http.StatusUnprocessableEntity) && r.Detail != "" {
		return usageError{err} // the query holds nothing but flags
	}
	if err != nil {
		return err
	}
	return show(cmd, all, func(p *printer) {
		p.header(header)
		for _, item := range all.Items {
			p.row(row(item)...)
		}
	})
}

func showResult(cmd *cobra.Command, result site.Result) error {
	return show(cmd, result, func(p *printer) {
		if len(result.MACs) == 0 {
			p.line("%s", result.Message)
		}
		for _, mac := range result.MACs {
			p.line("%s: %s", mac, result.Message)
		}
	})
}

package test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/cli"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/test/harness"
)

// apiClient talks to a site's replica over HTTP.
type apiClient struct {
	t *testing.T
	s *harness.Site
}

// do sends "METHOD /path" with headers given as names and values, and wants the status.
func (c apiClient) do(status int, request, body string, headers ...string) string {
	c.t.Helper()
	got, err := c.send(request, body, headers...)
	if err != nil {
		c.t.Fatalf("%s %v: %v", request, headers, err)
	}
	if got.status != status {
		c.t.Errorf("%s %v: status %d, want %d: %.500s", request, headers, got.status, status, got.body)
	}
	return got.body
}

type apiAnswer struct {
	status int
	header http.Header
	body   string
}

// send is like do, but checks nothing, so any goroutine may call it.
func (c apiClient) send(request, body string, headers ...string) (apiAnswer, error) {
	method, path, _ := strings.Cut(request, " ")
	target := "http://" + c.s.Service.API.String() + path
	req, err := http.NewRequestWithContext(c.t.Context(), method, target, strings.NewReader(body))
	if err != nil {
		return apiAnswer{}, err
	}
	for header := range slices.Chunk(headers, 2) {
		req.Header.Set(header[0], header[1])
		if header[0] == "Host" {
			req.Host = header[1]
		}
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return apiAnswer{}, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	return apiAnswer{resp.StatusCode, resp.Header, string(reply)}, err
}

func (c apiClient) object(status int, request string) (reply jsonObject) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.do(status, request, "")), &reply); err != nil {
		c.t.Fatalf("%s: %v", request, err)
	}
	return reply
}

// list follows a list to its end, and returns its items by the given field, which must not repeat.
func (c apiClient) list(path, key string) map[string]jsonObject {
	c.t.Helper()
	items := map[string]jsonObject{}
	for cursor, more := "", true; more; more = cursor != "" {
		page := c.object(200, "GET "+path+"&cursor="+url.QueryEscape(cursor))
		for _, item := range page["items"].([]any) {
			id := item.(jsonObject)[key].(string)
			if items[id] != nil {
				c.t.Fatalf("%s lists %s twice", path, id)
			}
			items[id] = item.(jsonObject)
		}
		cursor = page["next"].(string)
	}
	return items
}

func (c apiClient) wantFields(what string, got, want jsonObject) {
	c.t.Helper()
	for name, value := range want {
		if field, ok := got[name]; !ok || fmt.Sprint(field) != fmt.Sprint(value) {
			c.t.Errorf("%s: %s is %v, want %v", what, name, field, value)
		}
	}
}

// runCommand runs a command against the site. It does so in this process, where the race detector sees it.
func runCommand(t *testing.T, s *harness.Site, args ...string) (code int, stdout, stderr string) {
	var out, remarks strings.Builder
	args = append([]string{"--server", s.Service.API.String()}, args...)
	code = cli.Run(t.Context(), args, strings.NewReader(""), &out, &remarks)
	return code, out.String(), remarks.String()
}

func wantCount(t *testing.T, what string, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %d, want %d", what, got, want)
	}
}

func clearError(t *testing.T, s *harness.Site, b *sim.BMC) {
	t.Helper()
	_, err := s.Apply(t.Context(), b.MAC.String(), command.ActionClear)
	s.Must(err)
}

func refresh(t *testing.T, s *harness.Site, bmcs ...*sim.BMC) {
	t.Helper()
	for _, b := range bmcs {
		_, err := s.Apply(t.Context(), b.MAC.String(), command.ActionRefresh)
		s.Must(err)
	}
}

package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const callTimeout = 5 * time.Minute

func get[T any](ctx context.Context, c *Client, path string, query url.Values) (*T, error) {
	return call[T](ctx, c, http.MethodGet, path, query, nil)
}

func post[T any](ctx context.Context, c *Client, path string, query url.Values, body any) (*T, error) {
	return call[T](ctx, c, http.MethodPost, path, query, body)
}

// call sends one request and decodes the answer. A []byte body is sent as it is, and any other as JSON.
func call[T any](ctx context.Context, c *Client, method, path string, query url.Values, body any) (*T, error) {
	var result T
	decode := func(d *json.Decoder) error { return d.Decode(&result) }
	if err := c.exchange(ctx, method, path, query, body, decode); err != nil {
		return nil, err
	}
	return &result, nil
}

// exchange is call for a caller that decodes the answer itself.
func (c *Client) exchange(
	ctx context.Context, method, path string, query url.Values, body any, decode func(*json.Decoder) error,
) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	req, err := c.newRequest(ctx, method, path+"?"+query.Encode(), body)
	if err != nil {
		return err
	}
	host := req.URL.Host
	resp, err := c.sendWhileBusy(req)
	if err != nil {
		return &ConnectionError{host, err, c.opts.ServerSetting, c.opts.CASetting}
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		const notMuster = "%s answers %s: is it Muster, of this version, and does it want https://?"
		refusal := &Error{Title: fmt.Sprintf(notMuster, host, resp.Status)}
		_ = json.NewDecoder(resp.Body).Decode(refusal) // If the body is not Muster's, that title stands.
		refusal.Status = resp.StatusCode
		return refusal
	}
	if err := decode(json.NewDecoder(resp.Body)); err != nil {
		return fmt.Errorf("the answer from %s is not Muster's: %w", host, err)
	}
	return nil
}

func (c *Client) newRequest(ctx context.Context, method, target string, body any) (_ *http.Request, err error) {
	content, raw := body.([]byte)
	if body != nil && !raw {
		content, err = json.Marshal(body)
		if err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, c.server+"/api/v1"+target, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json") // An import's format is told from its content.
		req.Header.Set("Expect", "100-continue")           // Otherwise a refusal may be lost in a broken upload.
	}
	if c.opts.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.opts.Token)
	}
	return req, nil
}

// sendWhileBusy repeats a request after a 429, which means that nothing was done.
// It returns the last 429 while there is still time to read it.
func (c *Client) sendWhileBusy(req *http.Request) (*http.Response, error) {
	ctx, start := req.Context(), time.Now()
	for {
		resp, err := c.http.Do(req)
		if err != nil {
			return nil, errors.Unwrap(err) // The wrapper only repeats the URL.
		}
		seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16) // By default, one second.
		pause := time.Duration(max(seconds, 1)) * time.Second
		if resp.StatusCode != http.StatusTooManyRequests || time.Since(start)+pause > callTimeout/2 {
			return resp, nil
		}
		_ = resp.Body.Close()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
		req = req.Clone(ctx)
		req.Body, _ = req.GetBody() // The body is in memory, so this cannot fail.
	}
}

// escape makes a key one segment of a path, even if the key is "..".
func escape(key string) string { return strings.ReplaceAll(url.PathEscape(key), ".", "%2E") }

func flag(name string, value bool) url.Values { return url.Values{name: {strconv.FormatBool(value)}} }

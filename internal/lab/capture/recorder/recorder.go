// Package recorder reads a BMC's tree into a capture. It follows links, so it needs no
// knowledge of the machine. It sends only GETs, one at a time. Begin with [Record].
package recorder

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

const (
	maxBytes = 128 << 20
	maxPages = 64
	// maxTries is for a BMC that says it is busy, and maxSilent for resources in a row that get no answer.
	maxTries  = 4
	maxSilent = 3
	maxWait   = time.Minute
)

type Options struct {
	// Host is the BMC's name or address, as its own absolute links would give it.
	Host string
	// Login is the client's, which is redacted wherever the BMC repeats it.
	Login inventory.Login
	// Pause is the wait after each reply, and Limit the most requests to send.
	Pause time.Duration
	Limit int
	// OnResource, if set, is called with the number recorded so far.
	OnResource func(int)
}

// Recording is a tree without its secrets.
type Recording struct {
	Tree capture.Tree
	// Unreadable counts the resources that are in the tree as refusals, and Redacted the secrets removed.
	Unreadable, Redacted int
	// Stopped says why the tree is not whole, if it is not.
	Stopped error
}

type object = map[string]any

type recorder struct {
	Options
	Recording

	client   *redfish.Client
	frontier frontier
	scrubber *scrubber

	requests, bytes, silent int
}

// Record keeps what it has read, whatever stops it. The client must be logged in.
func Record(ctx context.Context, client *redfish.Client, opts Options) *Recording {
	r := &recorder{Options: opts, client: client, scrubber: newScrubber(opts.Login)}
	r.Tree = capture.Tree{}
	start := place{path: root, uri: root + "/"}
	r.frontier = frontier{host: opts.Host, seen: map[string]bool{root: true}, first: []place{start}}
	for r.Stopped == nil && !r.frontier.empty() {
		r.Stopped = r.visit(ctx, r.frontier.take())
	}
	r.Redacted = r.scrubber.count
	return &r.Recording
}

// visit fails only if the recording must end.
func (r *recorder) visit(ctx context.Context, p place) error {
	body, err := r.readPages(ctx, p.uri)
	if err != nil {
		refusal, ok := errors.AsType[*redfish.Error](err)
		switch {
		case ctx.Err() != nil:
			return errors.New("interrupted")
		// After a rejection, one more request could lock the account.
		case !ok, refusal.Class == redfish.ClassUnauthorized, refusal.Class == redfish.ClassPasswordChange,
			refusal.Class == redfish.ClassCertificate, r.silent >= maxSilent:
			return err
		case p.guessed && refusal.Status == http.StatusNotFound:
			return nil
		}
		r.Unreadable++
		code := "Base.1.0.InternalError" // A replay takes its status from the code.
		if refusal.Status/100 == 4 {
			code = "Base.1.0.ResourceMissingAtURI"
		}
		body = object{"error": object{"code": code, "message": refusal.Error()}}
	}
	r.frontier.follow(p.path, body)
	r.scrubber.object(body, false)
	r.Tree[r.scrubber.own.Replace(p.path)], err = json.Marshal(body)
	if r.OnResource != nil {
		r.OnResource(len(r.Tree))
	}
	return err
}

// readPages joins a collection's pages, since a capture has one body for a path.
func (r *recorder) readPages(ctx context.Context, uri string) (object, error) {
	body, err := r.read(ctx, uri)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{uri: true}
	for next := capture.TakeNextLink(body); next != "" && !seen[next] && len(seen) < maxPages; {
		seen[next] = true
		page, err := r.read(ctx, next)
		if refusal, ok := errors.AsType[*redfish.Error](err); ok && refusal.Class == redfish.ClassRedfish {
			break // the count still shows that some are missing
		}
		if err != nil {
			return nil, err
		}
		capture.JoinMembers(body, page)
		next = capture.TakeNextLink(page)
	}
	return body, nil
}

func (r *recorder) read(ctx context.Context, uri string) (body object, _ error) {
	data, err := r.fetch(ctx, uri)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(repairJSON(data)))
	decoder.UseNumber()
	if decoder.Decode(&body) != nil || body == nil {
		// It cannot be searched for secrets, so it cannot be kept.
		return nil, &redfish.Error{Class: redfish.ClassRedfish}
	}
	return body, nil
}

func (r *recorder) fetch(ctx context.Context, uri string) ([]byte, error) {
	for try, wait := 1, r.Pause; ; try++ {
		switch {
		case r.requests >= r.Limit:
			return nil, fmt.Errorf("the limit of %d requests is reached", r.Limit)
		case r.bytes >= maxBytes:
			return nil, fmt.Errorf("the limit of %d MiB is reached", maxBytes>>20)
		case wait > 0 && !pace.Sleep(ctx, wait):
			return nil, ctx.Err()
		}
		data, err := r.client.Read(ctx, uri)
		r.requests++
		r.bytes += len(data)
		refusal, ok := errors.AsType[*redfish.Error](err)
		switch {
		case !ok || refusal.Class == redfish.ClassRedfish || refusal.Class == redfish.ClassTooLarge:
			r.silent = 0
		case refusal.Class == redfish.ClassBusy && try < maxTries:
			wait = min(max(refusal.RetryAfter, time.Duration(try)*time.Second), maxWait)
			continue
		default:
			r.silent++
		}
		return data, err
	}
}

var (
	// token is a string, a comma before a closing bracket, or a bare word.
	token = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|,\s*[\]}]|[-+.0-9A-Za-z]+`)
	// special is an escape, sound or not, or a control character.
	special = regexp.MustCompile(`\\(?:u[0-9A-Fa-f]{4}|["\\/bfnrt])?|[\x00-\x1f]`)
)

// repairJSON makes valid JSON of what the Redfish client tolerates: a byte order mark, trailing commas,
// words such as NaN, and raw line ends or lone backslashes in strings.
func repairJSON(data []byte) []byte {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if json.Valid(data) {
		return data
	}
	return token.ReplaceAllFunc(data, func(t []byte) []byte {
		switch {
		case json.Valid(t):
			return t
		case t[0] == ',':
			return t[1:]
		case t[0] != '"':
			return []byte("null")
		}
		return special.ReplaceAllFunc(t, func(s []byte) []byte {
			if len(s) > 1 {
				return s
			}
			return fmt.Appendf(nil, `\u%04x`, s[0])
		})
	})
}

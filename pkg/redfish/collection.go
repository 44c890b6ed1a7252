package redfish

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
)

// shape says how to read one type of resource.
type shape[T any] struct {
	// needs are the keys without which an inlined member is read again by itself.
	needs  []string
	decode func(id string, n node) T
	// patient lifts the request timeout, for a caller with a deadline of its own.
	patient bool
}

// member is an entry of a collection, whose value may not have been read yet.
type member[T any] struct {
	link   link
	value  T
	loaded bool
}

// fetch reads one resource.
func (s shape[T]) fetch(ctx context.Context, c *Client, l link) (value T, _ error) {
	r, err := c.getObject(ctx, request{link: l, patient: s.patient})
	if err != nil {
		return value, err
	}
	defer r.release()
	return s.read(l, r.body()), nil
}

func (s shape[T]) read(l link, n node) T {
	id := n.get("Id").text()
	if id == "" {
		id = l.id()
	}
	return s.decode(id, n)
}

// load returns a member's value, which costs a request unless it came inline.
func (s shape[T]) load(ctx context.Context, c *Client, m member[T]) (T, error) {
	if m.loaded {
		return m.value, nil
	}
	return s.fetch(ctx, c, m.link)
}

// list returns a collection's members, each once and in a fixed order, inlined where
// the BMC can do that. With an error it still returns the members that it saw.
func (s shape[T]) list(ctx context.Context, c *Client, l link) ([]member[T], error) {
	if c.expand == "" {
		return s.listPlain(ctx, c, l)
	}
	members, expandErr := s.listPlain(ctx, c, l.withQuery(c.expand))
	if !hasClass(expandErr, ClassRedfish, ClassTooLarge, ClassTimeout, ClassUnreachable) || ctx.Err() != nil {
		return members, expandErr
	}
	members, err := s.listPlain(ctx, c, l)
	// A 500 more often means one broken member than a broken $expand.
	if err == nil && !hasStatus(expandErr, http.StatusInternalServerError) {
		c.expand = ""
	}
	return members, err
}

// listPlain is list without asking for $expand.
func (s shape[T]) listPlain(ctx context.Context, c *Client, first link) ([]member[T], error) {
	var members []member[T]
	var pages []link
	total := 0
	for next := first; next != ""; {
		if slices.Contains(pages, next) {
			return distinct(members), failure(ClassRedfish, "the pages of %s run in a circle", first)
		}
		if pages = append(pages, next); len(pages) > maxPages {
			return nil, failure(ClassTooLarge, "%s has more than %d pages", first, maxPages)
		}
		r, err := c.getObject(ctx, request{link: next, patient: s.patient})
		if err != nil {
			return distinct(members), err
		}
		page := r.body()
		count, _ := page.get("Members@odata.count").integer()
		total = max(total, count)
		next = cmp.Or(page.get("Members@odata.nextLink").link(), page.get("@odata.nextLink").link())
		members, err = s.appendMembers(members, first, page)
		r.release()
		if err != nil {
			return distinct(members), err
		}
	}
	if len(members) < total {
		return distinct(members), failure(ClassRedfish, "%s counts %d members but lists %d", first, total, len(members))
	}
	return distinct(members), nil
}

func (s shape[T]) appendMembers(members []member[T], collection link, page node) ([]member[T], error) {
	items := page.get("Members")
	if !items.isArray() {
		count, counted := page.get("Members@odata.count").integer()
		if items.isNull() || !items.exists() && counted && count == 0 {
			return members, nil
		}
		return members, failure(ClassRedfish, "%s has no list of members", collection)
	}
	var err error
	for item := range items.items() {
		if len(members) == maxMembers {
			return nil, failure(ClassTooLarge, "%s has more than %d members", collection, maxMembers)
		}
		m := member[T]{link: item.link()}
		if m.link == "" {
			err = failure(ClassRedfish, "%s has a member without a link", collection)
			continue
		}
		if len(s.needs) > 0 && !slices.ContainsFunc(s.needs, func(key string) bool { return !item.field(key).exists() }) {
			m.value, m.loaded = s.read(m.link, item), true
		}
		members = append(members, m)
	}
	return members, err
}

// distinct sorts members, since some BMCs shuffle them, and drops repeats.
func distinct[T any](members []member[T]) []member[T] {
	slices.SortStableFunc(members, func(a, b member[T]) int { return strings.Compare(a.link.path(), b.link.path()) })
	return slices.CompactFunc(members, func(a, b member[T]) bool { return a.link.path() == b.link.path() })
}

// all reads every member of a collection. A failure that concerns only the collection
// or one member goes to skipped; any other ends the reading.
func (s shape[T]) all(ctx context.Context, c *Client, l link, skipped func(error)) ([]T, error) {
	members, err := s.list(ctx, c, l)
	if isLocal(err) {
		skipped(err)
	} else if err != nil {
		return nil, err
	}
	return s.loadAll(ctx, c, members, skipped)
}

func (s shape[T]) loadAll(ctx context.Context, c *Client, members []member[T], skipped func(error)) ([]T, error) {
	values := make([]T, 0, len(members))
	for _, m := range members {
		switch value, err := s.load(ctx, c, m); {
		case err == nil:
			values = append(values, value)
		case isLocal(err):
			skipped(err)
		default:
			return values, err
		}
	}
	return values, nil
}

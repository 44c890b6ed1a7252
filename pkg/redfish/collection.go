package redfish

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// shape says how to read one type of resource: alone (fetch), or as the members of a collection (list, all).
type shape[T any] struct {
	// needs are the properties that decode relies on. A member that $expand inlined without them is read again.
	needs  []string
	decode func(id string, n node) T
	// patient lifts the request timeout, for a caller with a deadline of its own.
	patient bool
	// refusesBlank makes a reply that has no property an error, so that it cannot pass for an empty slot.
	refusesBlank bool
}

// property is the shape of a resource of which only one property matters.
func property[T any](name string, decode func(node) T) shape[T] {
	return shape[T]{needs: []string{name}, decode: func(_ string, n node) T { return decode(n.get(name)) }}
}

// member is an entry of a collection, whose value may not have been read yet.
type member[T any] struct {
	link   link
	value  T
	loaded bool
	// sample is set if the member was inlined without a needed property, and says whether to trust value.
	// properties is how many it was inlined with.
	sample     *sample
	properties int
}

func (s shape[T]) fetch(ctx context.Context, c *Client, l link) (value T, _ error) {
	r, err := c.getObject(ctx, request{link: l, patient: s.patient})
	if err != nil {
		return value, err
	}
	defer r.release()
	if s.refusesBlank && isBlank(r.body()) {
		return value, blankError(l)
	}
	return s.read(l, r.body()), nil
}

var errBlank = errors.New("the resource has no properties")

func blankError(l link) *Error {
	e := failure(ClassRedfish, "%s has no properties", l)
	e.cause = errBlank
	return e
}

// isBlank reports whether a resource has nothing but annotations, such as its own URI.
func isBlank(resource node) bool {
	for key := range resource.fields() {
		if !bytes.HasPrefix(key.bytes(), []byte(`"@`)) {
			return false
		}
	}
	return true
}

func (s shape[T]) read(l link, n node) T { return s.decode(cmp.Or(n.get("Id").text(), l.id()), n) }

// load returns a member's value, which costs a request unless it came inline.
func (s shape[T]) load(ctx context.Context, c *Client, m member[T]) (T, error) {
	if m.loaded || m.sample != nil && m.sample.vouchesFor(m.properties) {
		return m.value, nil
	}
	if m.sample != nil {
		decode := s.decode
		s.decode = func(id string, n node) T {
			m.sample.add(m.properties, countProperties(n))
			return decode(id, n)
		}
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
	if !mayBlameExpand(ctx, expandErr) {
		return members, expandErr
	}
	members, err := s.listPlain(ctx, c, l)
	// A 500 more often means one broken member than a broken $expand.
	if err == nil && !hasStatus(expandErr, http.StatusInternalServerError) {
		c.expand = ""
	}
	return members, err
}

// mayBlameExpand reports whether a request that failed with $expand may succeed without it.
func mayBlameExpand(ctx context.Context, err error) bool {
	return hasClass(err, ClassRedfish, ClassTooLarge, ClassTimeout, ClassUnreachable) && ctx.Err() == nil
}

// listPlain is list without asking for $expand.
func (s shape[T]) listPlain(ctx context.Context, c *Client, first link) ([]member[T], error) {
	l := listing[T]{shape: s, collection: first, samples: map[int]*sample{}}
	var pages []link
	wholeAtOnce := false
	for next := first; next != ""; {
		if slices.Contains(pages, next) {
			if wholeAtOnce {
				break // the BMC offers a next page that it does not need, and ignores the query for it
			}
			return distinct(l.members), failure(ClassRedfish, "the pages of %s run in a circle", first)
		}
		pages = append(pages, next)
		if len(pages) > maxPages {
			return nil, failure(ClassTooLarge, "%s has more than %d pages", first, maxPages)
		}
		r, err := c.getObject(ctx, request{link: next, patient: s.patient})
		if err != nil {
			return distinct(l.members), err
		}
		page := r.body()
		next = cmp.Or(page.get("Members@odata.nextLink").link(), page.get("@odata.nextLink").link())
		err = l.addPage(page)
		r.release()
		if err != nil {
			return distinct(l.members), err
		}
		if len(pages) == 1 {
			wholeAtOnce = l.total > 0 && len(l.members) == l.total
		}
	}
	if listed := len(l.members); listed < l.total {
		return distinct(l.members), failure(ClassRedfish, "%s counts %d members but lists %d", first, l.total, listed)
	}
	return distinct(l.members), nil
}

// listing gathers the pages of one collection.
type listing[T any] struct {
	shape      shape[T]
	collection link
	members    []member[T]
	// total is the highest count that any page states.
	total int
	// samples is keyed by the needed properties that members lack, as one bit for each.
	samples map[int]*sample
}

// addPage leaves out what earlier pages listed, so that pages which overlap cannot hide a missing member.
func (l *listing[T]) addPage(page node) error {
	count, counted := page.get("Members@odata.count").integer()
	l.total = max(l.total, count)
	items := page.get("Members")
	if !items.isArray() {
		if items.isNull() || !items.exists() && counted && count == 0 {
			return nil
		}
		if isBlank(page) {
			return blankError(l.collection)
		}
		return failure(ClassRedfish, "%s has no list of members", l.collection)
	}
	earlier := make(map[string]bool, len(l.members))
	for _, m := range l.members {
		earlier[m.link.path()] = true
	}
	l.members = slices.Grow(l.members, min(items.length(), maxMembers-len(l.members)))
	var err error
	for item := range items.items() {
		switch target := item.link(); {
		case target == "":
			err = failure(ClassRedfish, "%s has a member without a link", l.collection)
		case earlier[target.path()]:
		case len(l.members) == maxMembers:
			l.members = nil
			return failure(ClassTooLarge, "%s has more than %d members", l.collection, maxMembers)
		default:
			l.members = append(l.members, l.member(target, item))
		}
	}
	return err
}

// member keeps what was inlined of an entry.
func (l *listing[T]) member(target link, item node) member[T] {
	m := member[T]{link: target}
	if len(l.shape.needs) == 0 {
		return m
	}
	missing := 0
	for i, key := range l.shape.needs {
		if !item.field(key).exists() {
			missing |= 1 << i
		}
	}
	if missing == 0 {
		m.value, m.loaded = l.shape.read(target, item), true
		return m
	}
	if !item.field("Id").exists() {
		return m // only a link
	}
	if l.samples[missing] == nil {
		l.samples[missing] = &sample{}
	}
	m.value, m.sample, m.properties = l.shape.read(target, item), l.samples[missing], countProperties(item)
	return m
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

// An expanded member can lack a needed property for two reasons. Some BMCs thin out what they
// inline, and then the member must be read by itself. Others have no more to say: a DGX H100
// lists 134 PCIe devices, none with a maker or a serial. Reading a few tells the two apart.

// samplesToTrust is how many members must prove complete before similar members are trusted unread.
const samplesToTrust = 2

// sample is what single reads have shown of the members of one collection that lack the same needs.
type sample struct {
	// whole counts the members that were inlined with all their properties, and
	// fewest is the number of properties of the smallest of those.
	whole, fewest int
	// thinned is set once any member was inlined with less than it has.
	thinned bool
}

// add compares the number of properties of a member as it was inlined and as it was read by itself.
func (s *sample) add(inlined, alone int) {
	if alone > inlined {
		s.thinned = true
		return
	}
	if s.whole == 0 || inlined < s.fewest {
		s.fewest = inlined
	}
	s.whole++
}

// vouchesFor reports whether a member that was inlined with so many properties can be taken as whole.
func (s *sample) vouchesFor(inlined int) bool {
	return !s.thinned && s.whole >= samplesToTrust && inlined >= s.fewest
}

func countProperties(n node) (count int) {
	for range n.fields() {
		count++
	}
	return count
}

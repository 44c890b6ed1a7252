package tree

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Source is one BMC, as a body needs it.
type Source interface {
	// Resource returns what an expansion puts in place of a link, or nil to leave the link.
	Resource(path string) *Resource
	// AppendSlot appends a slot's value: escaped text, or JSON for a whole value.
	AppendSlot(buf []byte, s Slot) []byte
}

// Options shapes one answer.
type Options struct {
	Expand Expand
	// Levels is 0 without $expand.
	Levels int
	Skip   int
	// PageSize, if not 0, is the most members that a collection shows at once.
	PageSize int
	// Thin leaves expanded resources with nothing but their names.
	Thin bool
}

// maxAnswer imitates the limited memory that a BMC can spare for one expansion.
const maxAnswer = 8 << 20

var ErrTooLarge = errors.New("the expanded answer is too large")

func (r *Resource) Append(buf []byte, src Source, opts Options) ([]byte, error) {
	w := renderer{buf: buf, src: src, opts: opts}
	w.resource(r, r.parts)
	if len(w.buf) > maxAnswer {
		return buf, ErrTooLarge
	}
	return w.buf, nil
}

type renderer struct {
	buf  []byte
	src  Source
	opts Options
	// open holds the resources being rendered, outermost first.
	open []*Resource
}

func (w *renderer) resource(r *Resource, parts []part) {
	w.open = append(w.open, r)
	for _, p := range parts {
		switch p := p.(type) {
		case []byte:
			w.buf = append(w.buf, p...)
		case Slot:
			w.buf = w.src.AppendSlot(w.buf, p)
		case *link:
			w.link(p)
		case *memberList:
			w.members(p)
		}
	}
	w.open = w.open[:len(w.open)-1]
}

func (w *renderer) link(l *link) {
	var r *Resource
	if len(w.open) <= w.opts.Levels && l.target != "" && w.opts.Expand.covers(l.related) && len(w.buf) <= maxAnswer {
		r = w.src.Resource(l.target)
	}
	switch {
	case r == nil || r.Status != 0 || slices.Contains(w.open, r):
		w.buf = append(w.buf, l.text...)
	case w.opts.Thin:
		w.resource(r, r.stub)
	default:
		w.resource(r, r.parts)
	}
}

func (w *renderer) members(list *memberList) {
	outermost := len(w.open) == 1
	from, to := 0, len(list.links)
	if outermost {
		from = min(w.opts.Skip, to)
	}
	if w.opts.PageSize > 0 {
		to = min(to, from+w.opts.PageSize)
	}
	w.buf = append(w.buf, '[')
	for i := from; i < to; i++ {
		if i > from {
			w.buf = append(w.buf, ',')
		}
		w.link(&list.links[i])
	}
	w.buf = append(w.buf, ']')
	if to < len(list.links) {
		w.buf = AppendEscaped(append(w.buf, `,"Members@odata.nextLink":"`...), list.collection)
		w.buf = fmt.Appendf(w.buf, "?$skip=%d", to)
		if outermost && w.opts.Levels > 0 {
			w.buf = fmt.Appendf(w.buf, "&$expand=%c($levels=%d)", w.opts.Expand, w.opts.Levels)
		}
		w.buf = append(w.buf, '"')
	}
}

// Expand is the kind of link that $expand follows.
type Expand byte

const (
	ExpandAll         Expand = '*'
	ExpandSubordinate Expand = '.'
	ExpandRelated     Expand = '~'
)

func (e Expand) covers(related bool) bool { return e == ExpandAll || related == (e == ExpandRelated) }

// Support is what a service root's ExpandQuery advertises.
type Support struct {
	Offers map[Expand]bool
	// MaxLevels is 0 where $levels is not understood.
	MaxLevels int
}

var (
	ErrUnsupported = errors.New("the query is not supported")
	ErrBadQuery    = errors.New("the query is malformed or out of range")
)

// ParseQuery reads $expand and $skip. Like most BMCs, it ignores the other parameters.
func ParseQuery(raw string, s Support) (Options, error) {
	var opts Options
	for param := range strings.SplitSeq(raw, "&") {
		param, err := url.QueryUnescape(param)
		if err != nil {
			return opts, ErrBadQuery
		}
		switch key, value, _ := strings.Cut(param, "="); key {
		case "$skip":
			opts.Skip, err = strconv.Atoi(value)
			if err != nil || opts.Skip < 0 {
				return opts, ErrBadQuery
			}
		case "$expand":
			opts.Expand, opts.Levels, err = parseExpand(value, s)
			if err != nil {
				return opts, err
			}
		}
	}
	return opts, nil
}

func parseExpand(value string, s Support) (Expand, int, error) {
	if value == "" {
		return 0, 0, ErrBadQuery
	}
	kind, rest := Expand(value[0]), value[1:]
	switch {
	case !s.Offers[kind] || rest != "" && s.MaxLevels == 0:
		return 0, 0, ErrUnsupported
	case rest == "":
		return kind, 1, nil
	}
	rest, opened := strings.CutPrefix(rest, "($levels=")
	rest, closed := strings.CutSuffix(rest, ")")
	levels, err := strconv.Atoi(rest)
	if !opened || !closed || err != nil || levels < 1 || levels > s.MaxLevels {
		return 0, 0, ErrBadQuery
	}
	return kind, levels, nil
}

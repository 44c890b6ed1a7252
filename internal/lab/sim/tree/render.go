package tree

import (
	"errors"
	"fmt"
	"slices"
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
	Query
	// PageSize, if not 0, is the most members that a collection shows at once.
	PageSize int
	// Thin leaves expanded resources with nothing but their names.
	Thin bool
}

// maxAnswer imitates the limited memory that a BMC can spare for one expansion.
const maxAnswer = 8 << 20

// ErrTooLarge is returned for an expansion that outgrows the BMC.
var ErrTooLarge = errors.New("the expanded answer is too large")

// Append renders the resource.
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

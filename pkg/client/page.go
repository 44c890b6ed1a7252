package client

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"strings"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/util/column"
)

// Page is part of a list.
type Page[T any] struct {
	Items []T    `json:"items" nullable:"false"`
	Next  string `json:"next" doc:"Pass it back as ?cursor= for the rest. Empty on the last page."`
}

// Filter picks the BMCs that match all of its parts. The zero value picks every one.
type Filter struct {
	Reason Reason   `json:"reason,omitempty" doc:"Only those with this reason or alert."`
	Racks  []string `json:"racks,omitempty" maxItems:"1000" doc:"Only those in one of these racks. A DPU is in its host's."`
}

// IsZero reports whether the filter picks everything.
func (f Filter) IsZero() bool { return f.Reason == "" && len(f.Racks) == 0 }

// Check refuses a reason that does not exist.
func (f Filter) Check() error {
	if f.Reason == "" || f.Reason.Meaning() != "" {
		return nil
	}
	return fmt.Errorf("%.64q is not a reason; `muster status` shows those in use, of: %s",
		f.Reason, strings.Join(column.Strings(reason.All()), ", "))
}

func (f Filter) query() url.Values { return url.Values{"reason": {string(f.Reason)}, "rack": f.Racks} }

// pageSize is how many items a client asks for at once.
const pageSize = "2000"

// list yields the items of every page of a list. An error is the last thing that it yields.
func list[T any](ctx context.Context, c *Client, path string, filter url.Values) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		query := url.Values{"limit": {pageSize}}
		maps.Copy(query, filter)
		for {
			page, err := get[Page[T]](ctx, c, path, query)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			query.Set("cursor", page.Next)
		}
	}
}

// Collect reads a whole list. With an error, it returns the items that came before.
func Collect[T any](items iter.Seq2[T, error]) ([]T, error) {
	all := []T{}
	for item, err := range items {
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, nil
}

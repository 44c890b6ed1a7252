package site

import (
	"cmp"
	"strconv"
)

// PageOf returns one page of a list that is short enough to be read whole. Its cursor is an offset.
func PageOf[T any](all []T, cursor string, limit int) (Page[T], error) {
	offset, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || offset < 0 {
		return Page[T]{}, errCursor
	}
	offset = min(offset, len(all))
	end := min(offset+limit, len(all))
	p := Page[T]{Items: append([]T{}, all[offset:end]...)}
	if end < len(all) {
		p.Next = strconv.Itoa(end)
	}
	return p, nil
}

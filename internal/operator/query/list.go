package query

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// PageOf returns one page of a list that is short enough to be read whole. Its cursor is an offset.
func PageOf[T any](all []T, cursor string, limit int) (client.Page[T], error) {
	offset, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || offset < 0 {
		return client.Page[T]{}, errCursor
	}
	offset = min(offset, len(all))
	end := min(offset+limit, len(all))
	p := client.Page[T]{Items: append([]T{}, all[offset:end]...)}
	if end < len(all) {
		p.Next = strconv.Itoa(end)
	}
	return p, nil
}

var errCursor = refusal.Invalid.Errorf("the cursor is not one that this list gave")

// page makes a Page of items that were read with the given limit.
func page[T any](items []T, limit int, cursor func(T) string) client.Page[T] {
	p := client.Page[T]{Items: append([]T{}, items...)}
	if len(items) == limit {
		p.Next = cursor(items[limit-1])
	}
	return p
}

func macCursor(cursor string) (mac inventory.MAC, _ error) {
	if mac.UnmarshalText([]byte(cursor)) != nil {
		return mac, errCursor
	}
	return mac, nil
}

// NextCursor returns the cursor that follows MACs which were read with the given limit, or "" after the last page.
func NextCursor(macs []inventory.MAC, limit int) string {
	return page(macs, limit, inventory.MAC.String).Next
}

// eachItem visits the items of every page of a list.
func eachItem[T any](visit func(T), list func(cursor string) (client.Page[T], error)) error {
	for cursor := ""; ; {
		p, err := list(cursor)
		for _, item := range p.Items {
			visit(item)
		}
		if err != nil || p.Next == "" {
			return err
		}
		cursor = p.Next
	}
}

// DistinctMACs sorts MACs in place, and drops the repeats.
func DistinctMACs(macs []inventory.MAC) []inventory.MAC {
	slices.SortFunc(macs, inventory.MAC.Compare)
	return slices.Compact(macs)
}

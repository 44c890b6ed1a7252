package store

import (
	"encoding/json"
	"fmt"

	"github.com/muster/muster/pkg/inventory"
)

// JSON encodes one of Muster's own documents for a JSON column. Their types always encode.
func JSON[T any](doc T) []byte {
	data, err := json.Marshal(doc)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", doc, err))
	}
	return data
}

// Decode turns query rows into a map of the documents that they hold.
func Decode[Doc, Row any](rows []Row, split func(Row) (inventory.MAC, []byte)) (map[inventory.MAC]*Doc, error) {
	docs := make(map[inventory.MAC]*Doc, len(rows))
	for _, row := range rows {
		mac, data := split(row)
		doc := new(Doc)
		if err := json.Unmarshal(data, doc); err != nil {
			return nil, fmt.Errorf("stored %T of %s: %w", *doc, mac, err)
		}
		docs[mac] = doc
	}
	return docs, nil
}

// Index turns query rows into a map.
func Index[Key comparable, Row any](rows []Row, key func(*Row) Key) map[Key]*Row {
	index := make(map[Key]*Row, len(rows))
	for i := range rows {
		index[key(&rows[i])] = &rows[i]
	}
	return index
}

// Strings converts typed labels for an array parameter.
func Strings[T ~string](labels []T) []string {
	out := make([]string, len(labels))
	for i, label := range labels {
		out[i] = string(label)
	}
	return out
}

// Write is a statement that is worth sending only if it has rows.
type Write struct {
	Rows int
	Do   func() error
}

// WriteAll sends the writes that have rows, in order, up to the first that fails.
func WriteAll(writes ...Write) error {
	for _, w := range writes {
		if w.Rows > 0 {
			if err := w.Do(); err != nil {
				return err
			}
		}
	}
	return nil
}

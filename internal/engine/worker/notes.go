package worker

import (
	"slices"
	"sync"
)

// Notes holds what a replica has found wrong with its own machine or servers. Its status shows them.
// Any goroutine may use it. A nil Notes keeps nothing.
type Notes struct{ byTopic sync.Map }

// Set replaces the note on a topic. An empty text removes it.
func (n *Notes) Set(topic, text string) {
	switch {
	case n == nil:
	case text == "":
		n.byTopic.Delete(topic)
	default:
		n.byTopic.Store(topic, text)
	}
}

// All returns the notes, sorted.
func (n *Notes) All() (notes []string) {
	if n == nil {
		return nil
	}
	for _, text := range n.byTopic.Range {
		notes = append(notes, text.(string))
	}
	slices.Sort(notes)
	return notes
}

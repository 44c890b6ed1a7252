package worker

import (
	"maps"
	"slices"
	"sync"
)

// Notes holds what a replica has found wrong with its own machine or servers. Its status shows them.
// Any goroutine may use it. A nil Notes keeps nothing.
type Notes struct {
	mu      sync.Mutex
	byTopic map[string]string
}

// Set replaces the note on a topic. An empty text removes it.
func (n *Notes) Set(topic, text string) {
	if n == nil {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if text == "" {
		delete(n.byTopic, topic)
		return
	}
	if n.byTopic == nil {
		n.byTopic = map[string]string{}
	}
	n.byTopic[topic] = text
}

// All returns the notes, sorted.
func (n *Notes) All() []string {
	if n == nil {
		return nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Sorted(maps.Values(n.byTopic))
}

package worker

import (
	"maps"
	"slices"
	"sync"
)

// Notes holds what a replica has found wrong with its own machine or servers. Its status shows them.
// The zero value is ready for use, from any goroutine.
type Notes struct {
	mu      sync.Mutex
	byTopic map[string]string
}

// Set replaces the note on a topic. An empty text removes it.
func (n *Notes) Set(topic, text string) {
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
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Sorted(maps.Values(n.byTopic))
}

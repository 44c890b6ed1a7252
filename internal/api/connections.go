package api

import (
	"container/list"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"sync"
)

// connections bounds the open connections, and lets one address have a quarter of them.
// At either limit it closes the connection that has gone longest without a request,
// so that holding connections open keeps no one else out.
type connections struct {
	limit int

	mu      sync.Mutex
	open    map[net.Conn]*connection
	from    map[netip.Addr]int
	waiting list.List // of *connection
}

type connection struct {
	net.Conn

	origin netip.Addr
	// place is nil while a request is served.
	place *list.Element
}

func newConnections(limit int) *connections {
	return &connections{limit: max(limit, 4), open: map[net.Conn]*connection{}, from: map[netip.Addr]int{}}
}

func (cs *connections) track(conn net.Conn, state http.ConnState) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	switch c := cs.open[conn]; {
	case state == http.StateNew:
		cs.add(conn)
	case c == nil: // It was closed to make room.
	case state == http.StateActive:
		cs.dequeue(c)
	case state == http.StateIdle:
		cs.dequeue(c)
		c.place = cs.waiting.PushBack(c)
	default:
		cs.forget(c)
	}
}

func (cs *connections) add(conn net.Conn) {
	c := &connection{Conn: conn, origin: origin(conn.RemoteAddr().String())}
	cs.open[conn] = c
	c.place = cs.waiting.PushBack(c)
	cs.from[c.origin]++
	greedy := cs.from[c.origin] > cs.limit/4
	if !greedy && len(cs.open) <= cs.limit {
		return
	}
	place := cs.waiting.Front() // This is c itself, if all the others are serving requests.
	for greedy && place.Value.(*connection).origin != c.origin {
		place = place.Next()
	}
	oldest := place.Value.(*connection)
	cs.forget(oldest)
	if secure, ok := oldest.Conn.(*tls.Conn); ok {
		_ = secure.NetConn().Close() // TLS's closing alert could block.
	} else {
		_ = oldest.Close()
	}
}

func (cs *connections) dequeue(c *connection) {
	if c.place != nil {
		cs.waiting.Remove(c.place)
		c.place = nil
	}
}

func (cs *connections) forget(c *connection) {
	cs.dequeue(c)
	delete(cs.open, c.Conn)
	cs.from[c.origin]--
	if cs.from[c.origin] == 0 {
		delete(cs.from, c.origin)
	}
}

package api

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
)

// connections bounds the open connections, and lets one address have a quarter of them.
// At either limit it closes the connection that has gone longest without a request,
// so that holding connections open keeps no one else out.
type connections struct {
	limit int

	mu sync.Mutex
	// open is in the order in which the connections last changed state.
	open []connection
}

type connection struct {
	net.Conn

	origin  netip.Addr
	serving bool
}

func (cs *connections) track(conn net.Conn, state http.ConnState) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if state == http.StateNew {
		cs.add(conn)
		return
	}
	i := slices.IndexFunc(cs.open, func(c connection) bool { return c.Conn == conn })
	if i < 0 {
		return // It was closed to make room.
	}
	c := cs.open[i]
	cs.open = slices.Delete(cs.open, i, i+1)
	if state == http.StateActive || state == http.StateIdle {
		c.serving = state == http.StateActive
		cs.open = append(cs.open, c)
	}
}

func (cs *connections) add(conn net.Conn) {
	from, fromThere := origin(conn.RemoteAddr().String()), 0
	cs.open = append(cs.open, connection{Conn: conn, origin: from})
	for _, c := range cs.open {
		if c.origin == from {
			fromThere++
		}
	}
	greedy := fromThere > cs.limit/4
	if !greedy && len(cs.open) <= cs.limit {
		return
	}
	// This finds the new connection itself, if all the others are serving requests.
	i := slices.IndexFunc(cs.open, func(c connection) bool { return !c.serving && (!greedy || c.origin == from) })
	oldest := cs.open[i].Conn
	cs.open = slices.Delete(cs.open, i, i+1)
	_ = socketOf(oldest).Close() // TLS's closing alert could block.
}

// socketOf looks beneath TLS.
func socketOf(conn net.Conn) net.Conn {
	if wrapper, ok := conn.(interface{ NetConn() net.Conn }); ok {
		return wrapper.NetConn()
	}
	return conn
}

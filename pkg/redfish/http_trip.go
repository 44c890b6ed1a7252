package redfish

import (
	"context"
	"errors"
	"time"
)

// trip cuts one round trip off: at its deadline, when its caller gives up, or when its memory is taken away.
// The socket keeps the deadline, since a context for each request would cost more than decoding the reply.
type trip struct {
	ctx    context.Context
	conn   *conn
	memory *footprint
	// deadline is zero for a patient request.
	deadline time.Time
	// evictable is false for an upload, which is never cut off for the sake of memory.
	evictable bool
	// stopCaller and stopEviction end the two watches. The second begins once there is shared memory to lose.
	stopCaller, stopEviction func() bool
}

func (c *Client) beginTrip(ctx context.Context, req *request) *trip {
	t := &trip{ctx: ctx, conn: c.conn, memory: &c.memory, evictable: req.stream == nil}
	if !req.patient {
		t.deadline = time.Now().Add(c.config.RequestTimeout)
	}
	_ = t.conn.tls.SetDeadline(t.deadline) // fails only when closed, which the write reports
	t.stopCaller = context.AfterFunc(ctx, t.conn.close)
	t.watchEviction()
	return t
}

func (t *trip) watchEviction() {
	share := t.memory.share
	if t.evictable && t.stopEviction == nil && (share.charged > 0 || share.evicted()) {
		t.stopEviction = context.AfterFunc(share.lease, t.conn.close)
	}
}

// reserve is the trip's [reserver].
func (t *trip) reserve(size int) error {
	if t.memory.hasRoom(size) {
		return nil
	}
	ctx := t.ctx
	if !t.deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, t.deadline)
		defer cancel()
	}
	if err := t.memory.reserve(ctx, size); err != nil {
		return err
	}
	t.watchEviction()
	return nil
}

// end stops the watches, and reports whether the connection may have been cut off.
func (t *trip) end() (interrupted bool) {
	if t.stopEviction != nil {
		t.stopEviction()
	}
	return !t.stopCaller() || t.memory.share.evicted()
}

// overdue reports whether the request's time, or its caller's, has run out.
func (t *trip) overdue() bool {
	if err := t.ctx.Err(); err != nil {
		return errors.Is(err, context.DeadlineExceeded)
	}
	return !t.deadline.IsZero() && !time.Now().Before(t.deadline)
}

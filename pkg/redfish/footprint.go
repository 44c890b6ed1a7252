package redfish

import "context"

// footprint estimates the memory that a BMC's data takes in one client, and keeps the
// client's share of the pool at that size.
type footprint struct {
	share *memoryShare
	// connection is for the certificates of the open connection.
	connection int
	// replies is for the replies that have not been released.
	replies int
	// decoded is for the values that the current call has taken out of its replies.
	decoded int
}

func (f *footprint) total() int { return f.connection + f.replies + f.decoded }

// reserve waits until extra more bytes may be held.
func (f *footprint) reserve(ctx context.Context, extra int) error {
	return f.share.grow(ctx, f.total()+extra)
}

// settle gives back whatever was reserved and is not held.
func (f *footprint) settle() { f.share.shrink(f.total()) }

// hold counts a reply, for which room has been reserved.
func (f *footprint) hold(r *reply) {
	r.footprint = f
	f.replies += r.size
}

// release counts only what was decoded from a reply, in place of the reply itself.
func (f *footprint) release(r *reply) {
	f.replies = max(f.replies-r.size, 0) // a reply may outlive the call that counted it
	f.decoded += min(r.doc.copied, len(r.doc.data)) + r.members*bytesPerMember
	f.settle()
}

// restart begins a new call, which inherits only the kept reply, if there is one.
func (f *footprint) restart(kept *reply) {
	f.replies, f.decoded = 0, 0
	if kept != nil {
		f.replies = kept.size
	}
	f.settle()
	f.share.renew()
}

package redfish

import (
	"errors"
	"net/http"
	"sync"
	"testing"
	"time"
)

const mib = 1 << 20

func TestSharesThatEachHoldHalfDoNotDeadlock(t *testing.T) {
	t.Parallel()
	pool := newMemoryPool(8*mib, time.Hour) // so none is evicted
	var clients sync.WaitGroup
	for range 6 {
		share := pool.newShare()
		if err := share.grow(t.Context(), mib); err != nil {
			t.Fatal(err)
		}
		defer share.shrink(0)
		clients.Go(func() {
			if err := share.grow(t.Context(), 10*mib); err != nil {
				t.Error(err)
			}
			share.shrink(0)
		})
	}
	clients.Wait()
	if pool.used != 0 || pool.overdrawn != nil || len(pool.holders)+len(pool.waiters) != 0 {
		t.Errorf("%d bytes were never given back", pool.used)
	}
}

func TestTheLargestHolderIsEvictedAndASmallOneNever(t *testing.T) {
	t.Parallel()
	pool := newMemoryPool(8*mib, 10*time.Millisecond)
	grown := func(size int) *memoryShare {
		share := pool.newShare()
		if err := share.grow(t.Context(), size); err != nil {
			t.Fatal(err)
		}
		return share
	}
	small, large, overdrawn := grown(mib/8), grown(5*mib), grown(9*mib)
	grown(smallNeedBytes) // large needs have left it room
	go func() {
		<-large.lease.Done()
		large.shrink(0)
	}()
	grown(2 * mib)
	if small.evicted() || overdrawn.evicted() {
		t.Errorf("evicted: the small holder %t, the overdrawn one %t", small.evicted(), overdrawn.evicted())
	}
	small.evict()
	if err := small.grow(t.Context(), 7*mib); !errors.Is(err, errCrowded) {
		t.Errorf("an evicted share got %v", err)
	}
}

func FuzzReplyFraming(f *testing.F) {
	for _, seed := range []string{
		"HTTP/1.1 200", "HTTP/1.0 9999", `{"a":[1,{"b":2},],}`, `Digest a="b, c", basic`, "../x?y",
	} {
		f.Add([]byte(seed))
	}
	c := NewClient(Config{Address: "127.0.0.1:443"})
	f.Fuzz(func(t *testing.T, data []byte) {
		if status := statusOf(data); status != 0 && (status < 100 || status > 599) {
			t.Errorf("status %d", status)
		}
		offersBasic(http.Header{"Www-Authenticate": {string(data)}})
		if target, err := c.resolve(locate("127.0.0.1", "/a/b", false, string(data))); err == nil && target[0] != '/' {
			t.Errorf("unsafe target %q", target)
		}
		doc := &document{data: data}
		if doc.index() == nil && len(doc.spans) > doc.countValues() {
			t.Errorf("%d values, and room for %d", len(doc.spans), doc.countValues())
		}
	})
}

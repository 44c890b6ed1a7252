package redfish_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/pkg/redfish"
)

// These tests use up the memory that all clients share, so they do not run beside others.

var largeRoot = `{"RedfishVersion":"1.0","Padding":"` + strings.Repeat("x", 1400_000) + `"}`

func liveHeap() uint64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestStalledLargeRepliesAreBoundedInSumAndStarveNobody(t *testing.T) {
	const crowd, limit = 90, 80 << 20
	body := []byte(largeRoot)
	hostile := newHost(t)
	hostile.on("*", func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body[:len(body)-1])
		return hang(w, r)
	})
	healthy := newHost(t)
	healthy.set("/Systems/s", "Padding", strings.Repeat("x", 600_000))
	before := liveHeap()

	ctx, cancel := context.WithCancel(t.Context())
	var (
		clients sync.WaitGroup
		ended   atomic.Int64
	)
	defer clients.Wait()
	defer cancel()
	for range crowd {
		clients.Go(func() {
			c := redfish.NewClient(redfish.Config{Address: hostile.address()})
			defer c.Close()
			_, err := c.Root(ctx)
			ended.Add(1)
			if ctx.Err() == nil && !strings.Contains(fmt.Sprint(err), "put off") {
				t.Errorf("got %v, want it put off", err)
			}
		})
	}
	for ; ended.Load() == 0; time.Sleep(200 * time.Millisecond) {
		if held := int64(liveHeap()) - int64(before); held > limit {
			t.Fatalf("the clients hold %d MiB", held>>20)
		}
	}
	equal(t, "serial", healthy.explore().Serial, "HOST-0001")
}

func TestLargeRepliesOfUnknownLengthAllFinish(t *testing.T) {
	b := newHost(t)
	b.on("*", func(w http.ResponseWriter, _ *http.Request) bool {
		_, _ = io.WriteString(w, largeRoot)
		return true
	})
	var clients sync.WaitGroup
	for range 60 {
		clients.Go(func() {
			for {
				c := redfish.NewClient(redfish.Config{Address: b.address()})
				_, err := c.Root(t.Context())
				c.Close()
				if err == nil {
					return
				}
				if !strings.Contains(err.Error(), "put off") { // which the service retries
					t.Error(err)
					return
				}
			}
		})
	}
	clients.Wait()
}

func TestWhatAProbeKeepsIsBounded(t *testing.T) {
	b := newHost(t)
	b.with(func() { b.inline = nil })
	var members []string
	for i := range 1000 {
		members = append(members, `{"@odata.id":"/redfish/v1/Chassis/k`+strconv.Itoa(i)+`"}`)
	}
	b.on("GET /Chassis", answer(200, `{"Members":[`+strings.Join(members, ",")+`]}`))
	long := `{"@odata.id":"/` + strings.Repeat("x", 1000) + `"}`
	chassis := answer(200, `{"NetworkAdapters":`+long+`,"PCIeDevices":`+long+`,"Assembly":`+long+
		`,"PowerSubsystem":`+long+`,"Model":"`+strings.Repeat("m", 1000)+`"}`)
	b.on("*", func(w http.ResponseWriter, r *http.Request) bool {
		return strings.HasPrefix(r.URL.Path, v1+"/Chassis/k") && chassis(w, r)
	})
	_, err := b.tryExplore()
	if e := classed(t, err, redfish.ClassTooLarge); !strings.Contains(e.Error(), "to keep") {
		t.Errorf("got %v, want the limit on what is kept", e)
	}
}

package addresscheck

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestNeighbourLimitIsTheKernels(t *testing.T) {
	t.Parallel()
	sysctl, err := os.ReadFile("/proc/sys/net/ipv4/neigh/default/gc_thresh3")
	if err != nil {
		t.Skip("only the first network namespace shows the sysctl")
	}
	if got, want := strconv.Itoa(neighbourLimit()), strings.TrimSpace(string(sysctl)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

package labcmd

import (
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func TestPipedProgressDoesNotRepeatItself(t *testing.T) {
	var out strings.Builder
	p := newProgress(t.Context(), &out, 2)
	for _, done := range []int64{1, 1, 1, 2, 2} {
		p.printed = time.Time{} // a line is due
		p.update(&client.Status{Phases: map[inventory.Phase]client.PhaseCounts{inventory.PhaseInit: {Done: done}}})
	}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if len(lines) != 2 || !strings.HasSuffix(lines[0], "init 1") || !strings.HasSuffix(lines[1], "init 2") {
		t.Errorf("got %q, want one line for each count", lines)
	}
}

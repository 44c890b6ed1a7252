package labcmd

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// progress shows a bar per phase on a terminal, and elsewhere a line every two seconds if a count has changed.
type progress struct {
	out     io.Writer
	display *mpb.Progress
	bars    map[inventory.Phase]*mpb.Bar
	printed time.Time
	last    string
}

func newProgress(ctx context.Context, out io.Writer, total int64) *progress {
	p := &progress{out: out, printed: time.Now()}
	if !kit.IsTerminal(out) {
		return p
	}
	p.display = mpb.NewWithContext(ctx, mpb.WithOutput(out), mpb.WithWidth(50))
	p.bars = map[inventory.Phase]*mpb.Bar{}
	for _, phase := range inventory.Phases() {
		p.bars[phase] = p.display.AddBar(total,
			mpb.PrependDecorators(decor.Name(string(phase), decor.WCSyncSpaceR)),
			mpb.AppendDecorators(decor.CountersNoUnit("%d / %d", decor.WCSyncSpace)))
	}
	return p
}

func (p *progress) update(status *client.Status) {
	for phase, bar := range p.bars {
		bar.SetCurrent(status.Phases[phase].Done)
	}
	if p.display == nil && time.Since(p.printed) > 2*time.Second {
		var counts []string
		for _, phase := range inventory.Phases() {
			counts = append(counts, fmt.Sprintf("%s %d", phase, status.Phases[phase].Done))
		}
		if line := strings.Join(counts, ", "); line != p.last {
			_, _ = fmt.Fprintln(p.out, line)
			p.printed, p.last = time.Now(), line
		}
	}
}

func (p *progress) finish() {
	for _, bar := range p.bars {
		bar.Abort(false) // This has no effect on a complete bar.
	}
	if p.display != nil {
		p.display.Wait()
	}
	_, _ = fmt.Fprintln(p.out)
}

package statuscmd

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// watchStatus shows the status until it is interrupted. It keeps going while the service restarts.
func watchStatus(cmd *cobra.Command, c *client.Client, status *client.Status, interval time.Duration) error {
	out := cmd.OutOrStdout()
	screen, _ := out.(*os.File)
	redrawn := !kit.WantsJSON(cmd) && kit.IsTerminal(out) && os.Getenv("TERM") != "dumb"
	if redrawn {
		_, _ = io.WriteString(out, "\x1b[2J") // a failure shows at the next write
	}
	var before *client.Status
	var trouble error
	for {
		var err error
		switch {
		case redrawn:
			err = drawStatus(screen, status, trouble)
		case trouble != nil:
		case kit.WantsJSON(cmd):
			encoder := json.NewEncoder(text.Escaping(out))
			encoder.SetEscapeHTML(false)
			err = encoder.Encode(status)
		default:
			err = kit.PrintTo(out, func(p *kit.Printer) { describeChange(p, before, status, time.Now()) })
		}
		if err != nil || !pace.Sleep(cmd.Context(), interval) {
			return err
		}
		next, err := c.Status(cmd.Context())
		if cmd.Context().Err() != nil {
			return nil //nolint:nilerr // An interrupt is the normal way to end a watch.
		}
		if err == nil {
			before, status = status, next
		} else if trouble == nil && !redrawn {
			kit.Warn(cmd, "%v", err)
		}
		trouble = err
	}
}

// drawStatus writes over the last frame, which does not flicker as clearing would.
func drawStatus(screen *os.File, s *client.Status, trouble error) error {
	var frame strings.Builder
	_ = kit.PrintTo(&frame, func(p *kit.Printer) { // into memory, which cannot fail
		if trouble != nil {
			p.Paragraph("This is out of date: " + trouble.Error())
			p.Line("")
		}
		describeStatus(p, s)
	})
	width, height, err := term.GetSize(int(screen.Fd()))
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	const home, eraseLine, eraseBelow = "\x1b[H", "\x1b[K", "\x1b[J"
	lines := fitScreen(frame.String(), width, height)
	_, err = io.WriteString(screen, home+strings.Join(lines, eraseLine+"\n")+eraseLine+"\n"+eraseBelow)
	return err
}

// fitScreen cuts text so that it neither wraps nor scrolls, either of which would push the top away.
func fitScreen(frame string, width, height int) []string {
	lines := strings.Split(strings.TrimSuffix(frame, "\n"), "\n")
	if room := max(height-1, 2); len(lines) > room {
		lines = append(lines[:room-1], fmt.Sprintf("… and %d more lines, which `muster status` shows.", len(lines)-room+1))
	}
	for i, line := range lines {
		if runes := []rune(line); len(runes) >= width {
			lines[i] = string(runes[:max(width-2, 0)]) + "…"
		}
	}
	return lines
}

// describeChange is the watch for a pipe: the whole status once, and then only what is new.
func describeChange(p *kit.Printer, before, s *client.Status, now time.Time) {
	if before == nil {
		describeStatus(p, s)
		p.Line("")
		return
	}
	if !maps.Equal(before.Phases, s.Phases) {
		var parts []string
		var blocked int64
		for _, phase := range inventory.Phases() {
			c, pace := s.Phases[phase], s.Pace.Phases[phase]
			blocked += c.Blocked
			if c.Done < pace.Total || phase == inventory.PhaseInit {
				part := fmt.Sprintf("%s %d/%d %s", phase, c.Done, pace.Total, kit.PerTime(pace.PerSecond))
				parts = append(parts, strings.TrimSpace(part))
			}
		}
		line := fmt.Sprintf("%s %s; %d blocked", now.Format(time.DateTime), strings.Join(parts, ", "), blocked)
		if s.Pace.SecondsLeft != nil {
			line += "; about " + timeLeft(s.Pace.SecondsLeft) + " left"
		}
		p.Line("%s", line)
	}
	was, is := before.Pace.Limit, s.Pace.Limit
	if is != nil && (was == nil || was.Phase != is.Phase || was.Cause != is.Cause || was.Knob != is.Knob) {
		p.Prose("Limit", string(is.Phase)+": "+is.Detail)
	}
	for _, note := range s.Notes {
		if !slices.Contains(before.Notes, note) {
			p.Prose("Note", note+".")
		}
	}
	known := kit.Stragglers(kit.ByUrgency(before))
	for _, r := range kit.Stragglers(kit.ByUrgency(s)) {
		if !slices.ContainsFunc(known, func(k client.ReasonCount) bool { return k.Reason == r.Reason }) {
			describeStragglers(p, r)
			p.Line("")
		}
	}
}

package cli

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

	"github.com/muster/muster/internal/operator/site"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// watchStatus outlasts a restart of the service.
func watchStatus(cmd *cobra.Command, status *site.Status, interval time.Duration) error {
	out := cmd.OutOrStdout()
	screen, _ := out.(*os.File)
	redrawn := !wantsJSON(cmd) && isTerminal(out) && os.Getenv("TERM") != "dumb"
	if redrawn {
		_, _ = io.WriteString(out, "\x1b[2J") // a failure shows at the next write
	}
	var (
		before  *site.Status
		trouble error
	)
	for {
		var err error
		switch {
		case redrawn:
			err = drawStatus(screen, status, trouble)
		case trouble != nil:
		case wantsJSON(cmd):
			encoder := json.NewEncoder(text.Escaping(out))
			encoder.SetEscapeHTML(false)
			err = encoder.Encode(status)
		default:
			err = printTo(out, func(p *printer) { describeChange(p, before, status, time.Now()) })
		}
		if err != nil || !pace.Sleep(cmd.Context(), interval) {
			return err
		}
		next, err := get[*site.Status](cmd, "/status", nil)
		select {
		case <-cmd.Context().Done():
			return nil
		default:
		}
		if err == nil {
			before, status = status, next
		} else if trouble == nil && !redrawn {
			warn(cmd, "%v", err)
		}
		trouble = err
	}
}

// drawStatus writes over the last frame, which does not flicker as clearing would.
func drawStatus(screen *os.File, s *site.Status, trouble error) error {
	var frame strings.Builder
	_ = printTo(&frame, func(p *printer) { // into memory, which cannot fail
		if trouble != nil {
			p.paragraph("This is out of date: " + trouble.Error())
			p.line("")
		}
		describeStatus(p, s)
	})
	width, height, err := term.GetSize(int(screen.Fd()))
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	const home, eraseLine, eraseBelow = "\x1b[H", "\x1b[K", "\x1b[J"
	_, err = io.WriteString(screen, home+strings.Join(fitScreen(frame.String(), width, height), eraseLine+"\n")+eraseLine+"\n"+eraseBelow)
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

// describeChange is the watch for a log: the status once, and then only what is new.
func describeChange(p *printer, before, s *site.Status, now time.Time) {
	if before == nil {
		describeStatus(p, s)
		p.line("")
		return
	}
	if !maps.Equal(before.Phases, s.Phases) {
		var (
			parts   []string
			blocked int64
		)
		for _, phase := range inventory.Phases() {
			c, pace := s.Phases[phase], s.Pace.Phases[phase]
			if blocked += c.Blocked; c.Done < pace.Total || phase == inventory.PhaseInit {
				parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s %d/%d %s", phase, c.Done, pace.Total, perTime(pace.PerSecond))))
			}
		}
		line := fmt.Sprintf("%s %s; %d blocked", now.Format(time.DateTime), strings.Join(parts, ", "), blocked)
		if s.Pace.SecondsLeft != nil {
			line += "; about " + timeLeft(s.Pace.SecondsLeft) + " left"
		}
		p.line("%s", line)
	}
	if was, is := before.Pace.Limit, s.Pace.Limit; is != nil && (was == nil || was.Phase != is.Phase || was.Cause != is.Cause || was.Knob != is.Knob) {
		describeLimit(p, is)
	}
	for _, note := range s.Notes {
		if !slices.Contains(before.Notes, note) {
			p.prose("Note", note+".")
		}
	}
	known := stragglers(byUrgency(before))
	for _, r := range stragglers(byUrgency(s)) {
		if !slices.ContainsFunc(known, func(k site.ReasonCount) bool { return k.Reason == r.Reason }) {
			describeStragglers(p, r)
			p.line("")
		}
	}
}

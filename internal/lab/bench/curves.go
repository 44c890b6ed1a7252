package bench

import (
	"bytes"
	"fmt"

	"github.com/muster/muster/pkg/inventory"
)

// CSV returns, for each run and sample, the BMCs that were done with each phase.
func (r *Report) CSV() []byte {
	out := []byte("endpoints,seconds")
	for _, phase := range inventory.Phases() {
		out = fmt.Append(out, ",", phase)
	}
	for _, run := range r.Runs {
		for _, s := range run.Curve {
			out = fmt.Appendf(out, "\n%d,%.2f", run.Endpoints, s.Seconds)
			for _, phase := range inventory.Phases() {
				out = fmt.Appendf(out, ",%d", s.Phases[phase].Done)
			}
		}
	}
	return append(out, '\n')
}

// The chart has one panel per run. The colours can be told apart with any common colour blindness.
const panelWidth, panelHeight, plotLeft, plotTop, plotWidth, plotHeight = 760, 300, 70, 40, 540, 220

var phaseColours = []string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#000000"}

func (r *Report) SVG() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" `+
		`font-family="sans-serif" font-size="12">`+"\n", panelWidth, panelHeight*len(r.Runs))
	b.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	for i, run := range r.Runs {
		fmt.Fprintf(&b, `<g transform="translate(%d,%d)">`+"\n", plotLeft, plotTop+i*panelHeight)
		run.draw(&b)
		b.WriteString("</g>\n")
	}
	b.WriteString("</svg>\n")
	return b.Bytes()
}

func (r *Result) draw(b *bytes.Buffer) {
	const ticks = 4
	longest := max(r.Curve[len(r.Curve)-1].Seconds, r.FloorSeconds, pollInterval.Seconds())
	most := float64(r.Endpoints)
	var model string
	if r.Cycle != nil {
		model = " (cycle engine: a model, on its own clock)"
	}
	fmt.Fprintf(b, `<text y="-14" font-weight="bold">%d hosts: BMCs done with each phase%s</text>`+"\n", r.Hosts, model)
	for i := range ticks + 1 {
		share := float64(i) / ticks
		x, y := share*plotWidth, (1-share)*plotHeight
		fmt.Fprintf(b, `<path d="M0 %.0fH%d" stroke="#ddd"/><text x="-6" y="%.0f" text-anchor="end">%.0f</text>`,
			y, plotWidth, y+4, share*most)
		fmt.Fprintf(b, `<text x="%.0f" y="%d" text-anchor="middle">%.1f s</text>`+"\n", x, plotHeight+18, share*longest)
	}
	floor := r.FloorSeconds / longest * plotWidth
	fmt.Fprintf(b, `<path d="M%.0f 0V%d" stroke="#888" stroke-dasharray="4"/>`, floor, plotHeight)
	fmt.Fprintf(b, `<text x="%.0f" y="%d" fill="#666">wire floor</text>`+"\n", floor+4, plotHeight-6)
	for i, phase := range inventory.Phases() {
		fmt.Fprintf(b, `<path fill="none" stroke-width="1.5" stroke="%s" d="M0 %d`, phaseColours[i], plotHeight)
		for _, s := range r.Curve {
			done := min(float64(s.Phases[phase].Done)/most, 1)
			fmt.Fprintf(b, "L%.1f %.1f", s.Seconds/longest*plotWidth, (1-done)*plotHeight)
		}
		fmt.Fprintf(b, `"/><text x="%d" y="%d" fill="%s">%s</text>`+"\n", plotWidth+16, 12+18*i, phaseColours[i], phase)
	}
}

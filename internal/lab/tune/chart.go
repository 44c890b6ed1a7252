package tune

import (
	"cmp"
	"math"
)

const (
	chartWidth, chartHeight = 640, 270
	plotLeft, plotTop       = 64, 48
	plotWidth, plotHeight   = 556, 170
	ticks                   = 4
)

func (k KnobReport) chartFile() string { return k.Key + ".svg" }

// chart has a dot for each run, a line through the medians, and the baseline's spread as a band.
// Keys and values are in the engine's own spelling, so none needs escaping.
func (r *Report) chart(knob KnobReport) []byte {
	most := r.Baseline.Rate + r.Baseline.spread()
	for _, v := range knob.Values {
		for _, rate := range v.Rates {
			most = max(most, rate)
		}
	}
	most = ticks * roundUp(cmp.Or(most, 1)/ticks)
	x := func(i int) float64 { return (float64(i) + 0.5) * plotWidth / float64(len(knob.Values)) }
	y := func(rate float64) float64 { return (1 - max(rate, 0)/most) * plotHeight }

	var p page
	p.line(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`,
		chartWidth, chartHeight)
	p.line(`<rect width="100%%" height="100%%" fill="#fff"/><g transform="translate(%d,%d)">`, plotLeft, plotTop)
	p.line(`<text y="-30" font-weight="bold">%s, %s engine</text>`, knob.Key, r.Engine)
	p.line(`<text y="-13" fill="#555">BMCs %s a second. `+
		`A dot is a run, hollow if cut short. The band is the baseline's spread.</text>`, r.Goal)
	top, bottom := y(r.Baseline.Rate+r.Baseline.spread()), y(r.Baseline.Rate-r.Baseline.spread())
	p.line(`<rect y="%.1f" width="%d" height="%.1f" fill="#e8eef4"/>`, top, plotWidth, bottom-top)
	for i := range ticks + 1 {
		rate := most * float64(i) / ticks
		p.line(`<path d="M0 %.1fH%d" stroke="#ddd"/><text x="-6" y="%.1f" text-anchor="end">%.4g</text>`,
			y(rate), plotWidth, y(rate)+4, rate)
	}
	for i, v := range knob.Values {
		if i > 0 && v.Runs > 0 && knob.Values[i-1].Runs > 0 {
			p.line(`<path d="M%.1f %.1fL%.1f %.1f" stroke="#0072b2" stroke-width="1.5"/>`,
				x(i-1), y(knob.Values[i-1].Rate), x(i), y(v.Rate))
		}
	}
	for i, v := range knob.Values {
		for _, run := range v.runs {
			fill := "#0072b2"
			if run.seconds(r.Goal) == 0 {
				fill = "#fff"
			}
			p.line(`<circle cx="%.1f" cy="%.1f" r="3" stroke="#0072b2" fill="%s"/>`, x(i), y(run.rate(r.Goal)), fill)
		}
		weight := "normal"
		if v.Value == knob.Recommended {
			weight = "bold"
		}
		p.line(`<text x="%.1f" y="%d" text-anchor="middle" font-weight="%s">%s</text>`,
			x(i), plotHeight+20, weight, knob.Label(v.Value))
		p.line(`<text x="%.1f" y="%d" text-anchor="middle" fill="#555">%s</text>`, x(i), plotHeight+36, v.Effect)
	}
	p.line("</g></svg>")
	return p.Bytes()
}

// roundUp returns a number that makes a readable step on an axis.
func roundUp(x float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(x)))
	for _, step := range []float64{1, 1.5, 2, 2.5, 3, 4, 5} {
		if step*unit >= x {
			return step * unit
		}
	}
	return 10 * unit
}

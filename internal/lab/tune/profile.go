package tune

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/lab/bench"
)

// profile is a file that the configuration's `profile` key can name.
func (r *Report) profile() []byte {
	var p page
	p.line("# What `muster tune` recommends. A knob that is not here is best left at its default.")
	if r.Engine == bench.EngineCycle {
		p.line("# These are knobs of the cycle engine, which is a model: do not give them to `muster serve`.")
	}
	if r.RunsOwed > 0 {
		p.line("# The campaign is not complete, so this is provisional.")
	}
	var current string
	for _, key := range slices.Sorted(maps.Keys(r.Profile)) {
		table, name, _ := strings.Cut(key, ".")
		if table != current {
			current = table
			p.line("\n[%s]", table)
		}
		if key == firmwareLimit && r.Engine == bench.EngineEvent {
			p.line("# A safety choice too: once an image has worked on one BMC, this many can be flashed at once.")
		}
		value := r.Profile[key]
		if _, err := strconv.Atoi(value); err != nil {
			value = strconv.Quote(value)
		}
		p.line("%s = %s", name, value)
	}
	return p.Bytes()
}

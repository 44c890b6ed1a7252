package export

import (
	"io"
	"maps"
	"regexp"
	"slices"
)

// TargetGroup is one BMC in Prometheus's HTTP service discovery.
type TargetGroup struct {
	Targets []string          `json:"targets" nullable:"false"`
	Labels  map[string]string `json:"labels"`
}

const metaPrefix = "__meta_muster_"

var notInIdentifier = regexp.MustCompile(`[^A-Za-z0-9_]`)

// WriteTargets writes a group for each machine whose BMC has an address.
func WriteTargets(w io.Writer, h *Handoff) error {
	return writeList(w, nil, func(yield func(TargetGroup) bool) {
		for i := range h.Items {
			if a := &h.Items[i]; a.BMCIP.IsValid() && !yield(targetGroup(a)) {
				return
			}
		}
	}, nil)
}

func targetGroup(a *Asset) TargetGroup {
	labels := make(map[string]string, len(fields)+len(a.Labels))
	for _, f := range fields {
		if value := f.of(a); value != "" {
			labels[metaPrefix+f.key] = value
		}
	}
	// In order, so that of two keys that become one, the same always wins.
	for _, key := range slices.Sorted(maps.Keys(a.Labels)) {
		labels[metaPrefix+"label_"+notInIdentifier.ReplaceAllString(key, "_")] = a.Labels[key]
	}
	return TargetGroup{[]string{a.BMCAddress()}, labels}
}

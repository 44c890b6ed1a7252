package export

import (
	"io"
	"maps"
	"regexp"
	"slices"

	"github.com/muster/muster/pkg/client"
)

const metaPrefix = "__meta_muster_"

var notInIdentifier = regexp.MustCompile(`[^A-Za-z0-9_]`)

// WriteTargets writes a group for each machine whose BMC has an address.
func WriteTargets(w io.Writer, h *client.Handoff) error {
	return writeList(w, nil, func(yield func(client.TargetGroup) bool) {
		for i := range h.Items {
			if a := &h.Items[i]; a.BMCIP.IsValid() && !yield(targetGroup(a)) {
				return
			}
		}
	}, nil)
}

func targetGroup(a *client.Asset) client.TargetGroup {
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
	return client.TargetGroup{Targets: []string{a.BMCAddress()}, Labels: labels}
}

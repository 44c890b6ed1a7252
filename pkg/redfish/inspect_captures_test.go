package redfish_test

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/pkg/inventory"
)

// inspect reads the parts on a client of its own. Afterwards the log has only the inspection's requests.
func (b *bmc) inspect(report *inventory.Report) *inventory.Inspection {
	b.t.Helper()
	c := b.loggedIn()
	defer c.Close()
	b.with(func() { b.log = nil })
	found, err := c.Inspect(b.t.Context(), report)
	must(b.t, err)
	return found
}

func (b *bmc) allRequests() []seen { return b.requests(func(seen) bool { return true }) }

func ofKind(found *inventory.Inspection, kind inventory.PartKind) []inventory.Part {
	return slices.DeleteFunc(slices.Clone(found.Components), func(p inventory.Part) bool { return p.Kind != kind })
}

func TestCapturesGiveTheLabelledParts(t *testing.T) {
	for name, want := range labels(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := serveCapture(t, name)
			report := b.explore()
			found := b.inspect(report)
			expanded := len(b.allRequests())
			equal(t, "changes", len(b.changes()), 0)
			b.with(func() { equal(t, "connections, with the probe's", b.connections, 2) })

			var memory int64
			for _, module := range ofKind(found, inventory.PartMemory) {
				memory += module.CapacityBytes
			}
			count := func(kind inventory.PartKind) float64 { return float64(len(ofKind(found, kind))) }
			got := object{
				"cpus": count(inventory.PartCPU), "gpus": count(inventory.PartGPU), "drives": count(inventory.PartDrive),
				"memory_gib": math.Round(float64(memory) / (1 << 30)), "health": string(found.Health),
			}
			components, _ := want["components"].(object)
			for key, value := range components {
				equal(t, key, got[key], value)
			}
			places := map[string]bool{}
			for _, p := range found.Components {
				place := string(p.Kind) + " " + p.Location
				if places[place] || p.Location == "" || p.Serial != "" && strings.Contains(p.Location, p.Serial) {
					t.Errorf("bad location: %+v", p)
				}
				places[place] = true
			}

			c := b.loggedIn()
			before := c.Requests()
			digest, err := c.CheckHealth(t.Context(), found.Watch)
			must(t, err)
			if digest == "" || digest != found.Watch.Digest {
				t.Errorf("the digest is %q, and the inspection's %q", digest, found.Watch.Digest)
			}
			check := c.Requests() - before
			leaks, err := c.Leaks(t.Context(), report)
			must(t, err)
			equal(t, "detectors", leaks.Detectors, ofKind(found, inventory.PartLeakDetector))
			leakRequests := c.Requests() - before - check

			b.with(func() { b.inline = func(m object) any { return object{"@odata.id": m["@odata.id"], "Id": m["Id"]} } })
			equal(t, "parts when $expand thins out members", b.inspect(report), found)
			b.edit("", func(root object) { delete(root, "ProtocolFeaturesSupported") })
			equal(t, "parts without $expand", b.inspect(report), found)
			t.Logf("%d parts in %d requests, %d without $expand; leaks in %d, health in %d; warnings %q",
				len(found.Components), expanded, len(b.allRequests()), leakRequests, check, found.Warnings)
		})
	}
}

// Each resource that an inspection reads is broken in turn. Of those that differ only in a number, one is.
func TestNoSingleFailureLooksLikeAMissingPartOrGoodHealth(t *testing.T) {
	numbers := regexp.MustCompile(`[0-9][0-9A-F_]*`)
	mayDangle := regexp.MustCompile(`/(Sensors|Alarms|Storage)$`)
	failures := []route{answer(404, ""), answer(500, ""), answer(200, "<html>")}
	for name := range labels(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := serveCapture(t, name)
			b.edit("", func(root object) { delete(root, "ProtocolFeaturesSupported") })
			report := b.explore()
			whole := b.inspect(report)
			tried := map[string]bool{}
			for i, request := range b.allRequests() {
				pattern := numbers.ReplaceAllString(request.path, "#")
				if tried[pattern] {
					continue
				}
				tried[pattern] = true
				failure := failures[i%len(failures)]
				// A 404 is no failure where a BMC may link to what it does not serve.
				if mayDangle.MatchString(request.path) && (b.tree[v1+request.path] == nil || strings.Contains(pattern, "Oem")) {
					failure = failures[1]
				}
				b.on("GET "+request.path, failure)
				found := b.inspect(report)
				b.on("GET "+request.path, nil)
				if len(found.Unread) == 0 || found.Health == inventory.HealthOK {
					t.Errorf("without %s the health is %s, and %v are unread", request.path, found.Health, found.Unread)
				}
				for _, kind := range inventory.PartKinds() {
					if diff := cmp.Diff(ofKind(whole, kind), ofKind(found, kind)); diff != "" && found.Whole(kind) {
						t.Errorf("without %s, nothing says that %s is unread:\n%s", request.path, kind, diff)
					}
				}
			}
		})
	}
}
